"""The outcomes of docs/format/records.md: raw bits, trusts and steps."""

from collections import defaultdict
from itertools import accumulate
from types import SimpleNamespace

import numpy as np

from tests.methods.legacy.plain_mixer import top
from tests.methods.mixer.plain_decoder import Payload
from tests.methods.plain_features import K1, K2, wrap

f32 = np.float32
SIGNS = np.zeros((32, 32), f32)
for _symbol in range(32):
    for _height in range(5):
        SIGNS[_symbol, 32 + _symbol >> _height + 1] = 2 * (_symbol >> _height & 1) - 1
DEPTHS = np.array([(d.bit_length() - 3) / 2 for d in range(32)], f32)
FIRST_ONES = np.array([0, *((2 * d + 1 << 5 - d.bit_length()) - 32 for d in range(1, 32))])


def lane_sum(lanes):
    while len(lanes) > 1:
        lanes = lanes[: len(lanes) // 2] + lanes[len(lanes) // 2 :]
    return lanes[0]


def first_weight(name):
    if name[0] == "change":
        return 0.625 if name[1] else 0.875
    return 0.125 if name[0] == "surprise" else 0.5 * (name[0] == "vote" and name[1] < 16)


def new_slot(tag=0):
    return SimpleNamespace(tag=tag, last=0, agreed=0, zeros=np.zeros(32, int), ones=np.zeros(32, int))


def visits(slot):
    return int(slot.zeros[1] + slot.ones[1])


class Steps(Payload):
    def __init__(self, payload, table_bits, doubt):
        super().__init__(payload)
        self.table_bits, self.sure = table_bits, 2**22 - (2**22 >> doubt)
        self.slots, self.own, self.shared = defaultdict(new_slot), defaultdict(f32), {}
        self.trusts = defaultdict(lambda: (2**21, 0))

    def choose(self, edges, bits):
        units = [self.width * edge >> bits for edge in edges]
        outcome = sum(self.start + unit <= self.unit() for unit in units) - 1
        self.narrow(units[outcome], units[outcome + 1])
        return outcome

    def is_sure(self, trust):
        return self.trusts[trust][0] >= self.sure

    def ask(self, trust):
        cut = 1 + ((self.width - 2) * self.trusts[trust][0] >> 22)
        is_hit = self.unit() < self.start + cut
        self.narrow(*(0, cut) if is_hit else (cut, self.width))
        return is_hit

    def learn_trust(self, trust, is_hit):
        chance, count = self.trusts[trust]
        self.trusts[trust] = chance + ((2**22 - 1) * is_hit - chance >> (count + 1).bit_length()), min(count + 1, 511)

    def aim(self, column, keys, stage, situation, is_expected):
        self.column, self.keys, self.node, self.stage = column, keys, 0, stage
        self.situation, self.is_expected = situation, is_expected

    def find(self, key):
        h = wrap((wrap(key) ^ self.node) * K2)
        tag, first = max(h >> 30 & 1023, 1), top(h, self.table_bits)
        for number in first, first ^ 1:
            if self.slots[number].tag == tag:
                return number
        number = min(first, first ^ 1, key=lambda number: visits(self.slots[number]))
        self.slots[number] = new_slot(tag)
        return number

    def weight(self, *name):
        return self.own[self.column, self.stage, name] + self.shared.setdefault(
            (self.stage, name), f32(first_weight(name))
        )

    def move(self, gradient, rate, *name):
        self.own[self.column, self.stage, name] += gradient * rate
        self.shared[self.stage, name] += gradient * f32(3 / 1024)

    def step(self, expected, limit):
        slots = [self.slots[number] for number in [self.find(key) for key in self.keys]]
        vote = SIGNS[expected & 31] * bool(self.is_expected)
        total = vote * (self.weight("vote", self.situation) + DEPTHS * self.weight("slope", self.situation))
        p, logit, inputs, lasts = np.full(32, 0.5, f32), f32(0), [], []
        for i, slot in enumerate(slots):
            lasts.append(slot.last if visits(slot) else None)
            if visits(slot):
                state = 2 * min(visits(slot).bit_length() + 2 >> 1, 4) - 2 + slot.agreed
                one, zero = slot.ones.astype(f32) + p + f32(1 / 512), slot.zeros.astype(f32) + (1 - p) + f32(1 / 512)
                refined, p = (one.view("i4") - zero.view("i4")).astype(f32) * f32(2**-23), one / (one + zero)
                change, logit = refined - logit, refined
                surprise = (SIGNS[slot.last] + SIGNS[slot.last] ** 2 * (1 - 2 * p)) * 2
                inputs += [(change, "change", i, state), (surprise, "surprise", i, state)]
                total = total + (
                    change * self.weight("change", i, state) + surprise * self.weight("surprise", i, state)
                )
        x = (total.clip(-16, 16) * f32(2**23)).astype("i4")
        chance = 1 / (1 + (127 * 2**23 - x).view(f32)) * (limit > FIRST_ONES)
        shares = [0, 32736]
        for d, q in enumerate((chance * f32(32767.5)).astype(int).tolist()[1:], 1):
            shares += shares[d] - (shares[d] * q >> 15), shares[d] * q >> 15
        symbol = self.choose([0, *accumulate(share + 1 for share in shares[32:])], 15)
        self.learn((SIGNS[symbol] + SIGNS[symbol] ** 2 * (1 - 2 * chance)) * f32(0.5), vote, inputs)
        for slot, last in zip(slots, lasts, strict=True):
            is_full = slot.zeros + slot.ones >= 255
            slot.zeros += (SIGNS[symbol] < 0) - (slot.zeros >> 2) * is_full
            slot.ones += (SIGNS[symbol] > 0) - (slot.ones >> 2) * is_full
            slot.agreed, slot.last = last == symbol, symbol
        self.node, self.is_expected = wrap((self.node + symbol + 1) * K1), self.is_expected and symbol == expected
        self.stage += self.stage not in (2, 4)
        return min(symbol, limit - 1)

    def learn(self, error, vote, inputs):
        self.own[self.column, self.stage] += 1
        rate = f32(1 / 256) + f32(0.5) / (self.own[self.column, self.stage] + 32)
        if self.is_expected:
            self.move(lane_sum(vote * error * 8), rate, "vote", self.situation)
            self.move(lane_sum(vote * error * 8 * DEPTHS), rate, "slope", self.situation)
        for lanes, *name in inputs:
            self.move(lane_sum(lanes * error), rate, *name)

    def digits(self, bits, steps, guess, last=None):
        value = 0
        while bits:
            count = min(bits, 5 if steps > 0 else 10)
            bits, value = bits - count, value << count
            if steps > 0:
                limit = 2**count if last is None else min((last >> bits) - value + 1, 2**count)
                value += self.step(wrap(guess) >> bits & 2**count - 1, limit)
            else:
                value += self.choose(range(2**count + 1), count)
            steps -= 1
        return value
