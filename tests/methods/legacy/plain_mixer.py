"""A slow decoder of the mixer's payload, following docs/format/old-mixer.md. Only the parsed recipe is shared."""

from collections import defaultdict
from functools import cache, partial

import numpy as np

from nmlzip.methods.legacy.mixer import weights
from tests.methods.plain_features import K1, K2, Features, next_stage, wrap

f32 = np.float32
U = 2**24 - 2
AGAIN = [1, 3, 5, 6, 11, 12, 7, 8, 15, 11, 11, 12, 13, 13, 11, 15]
ANOTHER = [1, 2, 4, 4, 9, 10, 10, 14, 14, 9, 9, 10, 10, 14, 9, 14]


@cache
def sign(symbol, ways=16):
    lanes, decision = np.zeros(ways, f32), 1
    for bit in f"{ways + symbol:b}"[1:] if symbol < ways else "":
        lanes[decision], decision = 2 * int(bit) - 1, 2 * decision + int(bit)
    return lanes


def squash(x):
    power = (np.clip(x, f32(-12), f32(12)) * f32(-12102203)).astype(np.int32) + np.int32(0x3F800000)
    return f32(1) / (f32(1) + power.view(f32))


def stretch(counters):
    ones, zeros = ((f32(32800) + side * counters.astype(f32)).view(np.int32) for side in (1, -1))
    return (ones - zeros).astype(f32) * f32(1 / 12102203)


def top(value, bits):
    return wrap(value) >> 64 - bits


def vectors(*shape):
    return np.zeros((*shape, 16), f32)


def masked(recent, bytes_back):
    return sum(recent & 255 << 8 * back for back in range(8) if bytes_back >> back & 1)


def symbol_of(nodes, ways, node, byte):
    leads = [
        symbol
        for symbol, child in enumerate(nodes[node])
        if (child == byte if child < 256 else symbol_of(nodes, ways, child - 256, byte) < ways)
    ]
    return leads[-1] if leads else ways


def take_turns(model, cursors, end):
    claimed = 64
    while claimed < end or any(c.position < c.stop for c in cursors):
        for c in cursors:
            if c.position == c.stop and claimed < end:
                c.position, c.stop = claimed, min(claimed + 16384, end)
                claimed = c.stop
                model.begin(c)
            while c.position < c.stop:
                model.sure_step(c) if c.is_sure else model.full_step(c)
                model.coder.end_step()
                if not c.is_sure:
                    break


class Intervals:
    """A range decoder in Python's integers; tests/coding shows that constriction reads words the same way."""

    def __init__(self, payload):
        self.words = iter([*np.frombuffer(payload, "<u4").tolist(), 0, 0, 0])
        self.range, self.point = 2**64 - 1, next(self.words) << 32 | next(self.words)
        self.start, self.width = 0, U

    def unit(self):
        return self.point // (self.range >> 24) - 1

    def decide(self, p, reserve):
        cut = reserve + ((self.width - 2 * reserve) * int(p * f32(2**24)) >> 24)
        bit = self.unit() >= self.start + cut
        self.start, self.width = (self.start + cut, self.width - cut) if bit else (self.start, cut)
        return bit

    def end_step(self):
        if self.width < 2**15:
            self.code_interval()

    def code_interval(self):
        scale = self.range >> 24
        self.point, self.range = self.point - scale * (self.start + 1), scale * self.width
        if self.range < 2**32:
            self.point, self.range = self.point << 32 | next(self.words), self.range << 32
        self.start, self.width = 0, U


class Cursor:
    def __init__(self, features):
        self.features, self.keys, self.guess, self.trust = features, defaultdict(int), 256, f32(0)
        self.position = self.stop = self.recent = self.node = self.grade = self.is_sure = 0
        self.match = self.length = self.misses = self.candidate = self.bucket = self.check = 0
        self.second = self.second_length = 0
        self.expected = self.second_expected = 16


class PlainMixer:
    def __init__(self, recipe, payload, size):
        self.recipe, self.coder, self.nodes = recipe, Intervals(payload), recipe.tree.nodes()
        self.symbol_of = cache(partial(symbol_of, self.nodes, 16))
        self.contexts, self.selectors, rates, self.limits = recipe.network
        self.rates = type(rates)(*map(f32, rates))
        self.deep, self.end, self.history = len(self.selectors) > 1, 64 + size, bytearray(size + 128)
        B, T, N = max((size - 1).bit_length(), 1), recipe.table_bits, len(self.contexts)
        self.B, self.W, self.steps = B, min(max(B - 4, 4), 10), 0
        self.bucket_bits = min(B, T) + 1 if self.deep else min(B, T, 20)
        self.cell_bits = min(B + 1, 20 if self.deep else 16)
        start = weights.start_of(recipe)
        self.by_history, self.by_match, self.final = (
            part[..., None] + vectors() for part in (start.by_history, start.by_match, start.final)
        )
        self.by_state = (start.by_last[..., None, None] * np.array([*map(sign, range(16))])).reshape(N, 2, 256, 16)
        self.records, self.cells, self.buckets = start.trust.copy(), defaultdict(f32), defaultdict(int)
        self.sets, self.curves = defaultdict(lambda: vectors(N + 4)), defaultdict(lambda: vectors(3))
        self.table = np.zeros((2**T, 16), np.uint16)

    def decode(self):
        followers = defaultdict(int), defaultdict(int)
        cursors = [
            Cursor(Features(self.recipe, self.history, followers, min(self.B + 3, 16)))
            for _ in range(1 + self.recipe.takes_turns)
        ]
        take_turns(self, cursors, self.end)
        data = self.history[64 : self.end]
        return bytes(unfilter(data) if self.recipe.structure == 3 else data)

    def begin(self, c):
        c.features.jump(c.position - 64)

    def hash(self, c, index, context):
        kept = masked(c.recent, context.bytes_back)
        total = kept + c.features[context.first] + c.features[context.second] + c.node * K2
        return total * pow(0x5851F42D4C957F2D, index + 1, 2**63)

    def select(self, c, number, bits):
        return number, top(self.hash(c, 24 + number, self.selectors[number]), bits)

    def sure_step(self, c):
        is_miss = self.coder.decide(squash(c.trust), 1)
        self.learn_trust(c, not is_miss)
        if is_miss:
            c.is_sure, c.grade = False, 1
        self.move(c, 256 if is_miss else c.guess)

    def look_up(self, key):
        for slot in key >> 8, key >> 8 ^ 1:
            if self.table[slot, 0] & 255 == key & 255:
                return slot, key & 255, int(self.table[slot, 0]) >> 8, self.table[slot].view(np.int16).astype(int)
        return min(key >> 8, key >> 8 ^ 1, key=lambda slot: self.table[slot, 0]), key & 255, 0, np.zeros(16, int)

    def full_step(self, c):
        r, N = self.rates, len(self.contexts)
        if self.steps % 256 == 0:
            self.R = r.rate * (f32(1) + r.boost / (f32(1) + f32(self.steps) * r.decay))
        self.steps += 1
        slots = [self.look_up(c.keys[i]) for i in range(N)]
        inner, vote, trust = int(c.node > 0), sign(c.expected), c.trust
        u, chosen, x = 2 * c.grade + inner, self.sets[self.select(c, 0, self.W)], [stretch(s[3]) for s in slots]
        weighted = vote * (self.by_match[u, 0] + self.by_match[u, 1] * trust + chosen[N])
        offsets = self.by_match[u, 2] + chosen[N + 1]
        for i, (_, _, state, _) in enumerate(slots):
            weighted += x[i] * (self.by_history[i, inner, state >> 4] + chosen[i])
            offsets += self.by_state[i, inner, state]
        logit, learn_upper = weighted + offsets, None
        if self.deep:
            c.features.set(24, sum(state > 15 for _, _, state, _ in slots))
            second = sign(c.second_expected) * (f32(min(c.second_length, 8) + 2) * f32(0.25))
            logit, learn_upper = self.upper_layers(c, [*x, vote, second, logit, f32(2)], logit, self.final[u])

        q, decision = squash(logit), 1
        for reserve in 8, 4, 2, 1:
            decision = 2 * decision + self.coder.decide(f32(1) - q[decision], reserve)
        symbol = decision - 16
        child = [*self.nodes[c.node], *[0] * 16][symbol]
        if child < 256 and c.grade > 1:
            self.learn_trust(c, child == c.guess)
        self.move(c, child)

        y, rates = (sign(symbol) > 0).astype(f32), abs(sign(symbol)) * self.R
        e = learn_upper(y, rates, (y - q) * rates) if self.deep else (y - q) * rates
        self.by_match[u] += [vote * e * r.match_rate, vote * e * trust, e]
        chosen[N : N + 2] += [vote * e * r.match_rate, e * r.bias_rate]
        for i, (slot, tag, state, counters) in enumerate(slots):
            self.by_history[i, inner, state >> 4] += x[i] * e
            chosen[i] += x[i] * e
            self.by_state[i, inner, state] += e * r.row_rate
            for lane in np.flatnonzero(sign(symbol)):
                count, distance = counters[lane] & 15, 32750 * int(sign(symbol)[lane]) - counters[lane]
                counters[lane] += int(f32(distance) / (f32(count) + r.count_offset)) + 8 & -16
                counters[lane] += count < self.limits.count_limit
            counters[0] = (AGAIN if state & 15 == symbol else ANOTHER)[state >> 4] << 12 | symbol << 8 | tag
            self.table[slot] = counters & 0xFFFF

    def upper_layers(self, c, inputs, base, final):
        r, last = self.rates, len(self.selectors) - 1
        sets = [self.sets[self.select(c, j, self.W)] for j in range(1, last)]
        outputs = [base, *(sum((a * w for a, w in zip(inputs, chosen, strict=True)), base) for chosen in sets)]
        z = sum(output * weight for output, weight in zip(outputs, final, strict=False))
        curve, terms = self.curves[self.select(c, last, self.W + 4)], [f32(1), z * f32(0.25), np.clip(z, -1, 1)]

        def learn(y, rates, e):
            own = [o + (e - o) * r.sharing for o in ((y - squash(output)) * rates for output in outputs)]
            curve[:] += [term * (e * r.curve_rate) for term in terms]
            final[:last] += [output * e * r.final_rate for output in outputs]
            for chosen, error in zip(sets, own[1:], strict=True):
                chosen += [value * (error * r.upper_rate) for value in inputs]
            return own[0]

        return sum((term * weight for term, weight in zip(terms, curve, strict=True)), z), learn

    def move(self, c, child):
        c.node = max(child - 256, 0)
        if child < 256:
            self.history[c.position] = child
            c.position, c.recent = c.position + 1, wrap(c.recent << 8 | child)
            self.follow(c, child)
            if self.deep:
                self.follow_second(c, child)
            c.features.add(child, c.position, c.recent)
            self.judge(c)
        if not c.is_sure:
            far = int.from_bytes(self.history[c.position - 16 : c.position - 8], "little", signed=True) // 2**16
            for number, value in enumerate([c.guess, c.grade, c.position & 3, c.recent & 0xF0F0F0F0, far], 1):
                c.features.set(number, value)
            c.expected, c.second_expected = (self.symbol_of(c.node, b) for b in (c.guess, self.history[c.second]))
            c.keys = [top(self.hash(c, *pair), self.recipe.table_bits + 8) for pair in enumerate(self.contexts)]

    def shared(self, c, a):
        if not 64 <= a < self.end:
            return 0
        past = self.history[c.position - 24 : c.position - 8] + c.recent.to_bytes(8, "big")
        return next((n for n in range(24) if self.history[a - 1 - n] != past[-1 - n]), 24)

    def follow(self, c, byte):
        c.length, c.misses = (c.length + 1, c.misses << 1) if c.guess == byte else (0, c.misses << 1 | 1)
        is_lost = c.match in (0, self.end - 1) or ~c.misses % 2**self.limits.patience == 0
        c.match = 0 if is_lost else c.match + 1
        found = self.shared(c, c.candidate + 2)
        if found > c.length and found >= self.limits.match_length:
            c.match, c.length, c.misses = c.candidate + 2, found, 0
        c.guess = self.history[c.match] if c.match else 256
        c.candidate, self.buckets[c.bucket] = self.buckets[c.bucket] ^ c.check, c.position - 1 ^ c.check
        far = bytes(self.history[c.position - max(self.limits.match_length, 8) : c.position - 8]).rjust(8, b"\0")
        h = wrap((c.recent % 256**self.limits.match_length + int.from_bytes(far, "little") * K1) * K2)
        c.bucket, c.check = top(h, self.bucket_bits), (h >> 32 << max(self.B, 7) + 1) % 2**32

    def follow_second(self, c, byte):
        c.second_length = c.second_length + 1 if self.history[c.second] == byte else 0
        c.second = 0 if c.second in (0, self.end) else c.second + 1
        bucket = top((c.recent % 256**self.limits.recent_length + 1) * K1, self.bucket_bits)
        a, self.buckets[bucket] = self.buckets[bucket], c.position
        if self.shared(c, a) > 1:
            c.second, c.second_length = a, self.shared(c, a)
        c.features.set(23, min(c.second_length >> 2, 2) << 8 | self.history[c.second])

    def judge(self, c):
        c.trust, c.grade, c.is_sure = f32(0), 0, False
        if c.guess < 256:
            reached = sum(c.length >= step for step in (1, 2, 4, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64, 128, 255))
            c.record = 64 * reached + (c.misses & 15) + 16 * bool(c.misses & 0xFF0) + 32 * bool(c.misses & 0xFFFFF000)
            c.near = top(((c.recent & 0xFF) << 8 | c.guess) * K2, self.cell_bits)
            c.far = top(((c.recent & 0xFFFFFFFF) << 8 | c.guess) * K1, self.cell_bits)
            c.trust = np.clip(self.records[c.record] + self.cells[c.near] + self.cells[c.far], f32(-12), f32(12))
            c.grade, c.is_sure = min(max(int(c.trust + f32(4)), 2), 7), c.trust > self.rates.sure

    def learn_trust(self, c, is_hit):
        error = f32(is_hit) - squash(c.trust)
        self.records[c.record] += error * self.rates.record_rate
        self.cells[c.near] += error * self.rates.cell_rate
        self.cells[c.far] += error * self.rates.cell_rate


def unfilter(data, address=0):
    stage = 0
    for at in range(1, len(data) - 3):
        byte = data[at - 1]
        if (stage, byte) == (0, 0xE8) or (stage & 7, byte & 0xC7) == (2, 5):
            value = int.from_bytes(data[at : at + 4], "big", signed=True)
            if -(2**24) <= value < 2**24:
                value = (value - address - at + 2**24) % 2**25 - 2**24
            data[at : at + 4] = value.to_bytes(4, "little", signed=True)
        stage = next_stage(stage, byte)
    return data
