"""A slow decoder of the mixer's body, written from docs/format/mixer.md. It trusts the body."""

import io
from collections import defaultdict
from functools import cache
from itertools import accumulate

from tests.methods.legacy.plain_mixer import Intervals, masked, top
from tests.methods.mixer.plain_network import Network, clamp, short
from tests.methods.mixer.plain_recipe import Node, list_recipe, paths_of, read_recipe, read_strings, traits
from tests.methods.plain_features import K1, K2, LETTERS, Features, wrap

BYTES = [bytes([byte]) for byte in range(256)]
ODDS = accumulate(range(1023), lambda odds, _: odds * 66971 >> 16, initial=2**32)
CHANCES = [clamp(odds * 2**16 // (odds + 2**48), 1, 65535) for odds in ODDS]
LENGTHS = (1, 2, 4, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64, 128, 255)


class Payload(Intervals):
    def __init__(self, payload):
        whole = len(payload) // 4 * 4
        super().__init__(payload[:whole] + bytes(-len(payload) % 4) + payload[whole:])

    def narrow(self, low, high):
        self.start, self.width = self.start + low, high - low
        self.end_step()

    def symbol(self, chance_of_one, _):
        d, edge, share = 1, 0, 32736
        for symbols in 16, 8, 4, 2, 1:
            ones = share * chance_of_one(d) >> 15
            middle = edge + share - ones + symbols
            is_one = self.unit() >= self.start + (self.width * middle >> 15)
            d, edge, share = (2 * d + 1, middle, ones) if is_one else (2 * d, edge, share - ones)
        self.narrow(self.width * edge >> 15, self.width * (edge + share + 1) >> 15)
        return d - 32

    def is_right(self, chance, _):
        cut = 1 + ((self.width - 2) * chance >> 16)
        is_right = self.unit() < self.start + cut
        self.narrow(*(0, cut) if is_right else (cut, self.width))
        return is_right

    def end_run(self):
        self.code_interval()


class Primer:
    """Stands in for a payload, and takes each outcome from its bytes."""

    def __init__(self, data, paths):
        self.data, self.paths, self.path = data, paths, ()

    def symbol(self, chance_of_one, c):
        symbol, *self.path = self.path or self.paths[self.data[c.position - 64]]
        for below in 5, 4, 3, 2, 1:
            chance_of_one((32 + symbol) >> below)
        return symbol

    def is_right(self, _, c):
        return self.data[c.position - 64] == c.guess

    def end_run(self):
        pass


class TokenFeatures(Features):
    def __init__(self, recipe, history):
        super().__init__(recipe, history, (None, None), 0)
        self.first, self.is_first_over = 0, False

    def first_word(self):
        return self.first

    def add_token(self, token, shown, value, position, recent):
        if value & 1:
            self[6] = wrap((self[6] + value) * K2)
        if self[6] and value & 3 != 1:
            self[8], self[7], self[6] = wrap(self[7] * K2), wrap(self[6] * K1), 0
        if shown in LETTERS and not self.is_first_over:
            self.first = top((self.first + (value or 32)) * K1, 48)
        self.is_first_over |= bool(self.first) and shown not in LETTERS
        self.add_to_line(shown, position)
        if shown == ord("\n"):
            self.first, self.is_first_over = 0, False
            self.set(12, 0)
        self.add_to_syntax(shown)
        if self.structure == 4:
            k = 8 * (position & 3)
            begun, earlier = recent % 2**k, recent >> k
            self.set(19, begun >> max(k - 8, 0) << 8 | k, begun << 8 | k, earlier & 0xFFC0001F, earlier & 0xFFFFFFFF)
        elif self.structure:
            byte = token & 255 if self.structure == 3 else shown
            self.set(19, *(self.record, self.fields, self.x86)[self.structure - 1](byte, position))


@cache
def constants(index, mask):
    return masked(2**64 - 1, mask), pow(0x5851F42D4C957F2D, index + 1, 2**63)


class Cursor:
    def __init__(self, number, recipe, history):
        self.number, self.features, self.keys = number, TokenFeatures(recipe, history), [0] * len(recipe.contexts)
        self.position = self.stop = self.recent = self.node = self.guess = self.grade = self.is_sure = 0
        self.match = self.length = self.misses = self.bucket = self.second = self.second_length = 0
        self.candidate, self.expected, self.second_expected = 64, (), ()

    def hash(self, index, context, salt):
        mask, multiplier = constants(index, context[0])
        return ((self.recent & mask) + self.features[context[1]] + self.features[context[2]] + salt * K2) * multiplier


class PlainMixer:
    def __init__(self, recipe, capacity, primer=None, strings=None):
        self.recipe, self.paths, self.traits = recipe, paths_of(recipe.nodes), [*map(traits, strings or BYTES)]
        self.t, self.deep = 2 if strings else 1, bool(recipe.selectors)
        B = recipe.T + 1 if recipe.is_primed else max((capacity - 1).bit_length(), 1)
        self.bucket_bits = min(B, recipe.T + 1) + 2 * self.deep
        self.cell_bits, self.follower_bits = min(B + 1, 22 if self.deep else 16), min(B + 2, 16)
        self.network, self.H, self.end = Network(recipe, recipe.nodes, clamp(B - 5, 4, 10)), bytearray(128), 64
        self.buckets, self.followers, self.trusts = defaultdict(lambda: 64), defaultdict(int), {}
        self.cursors = [Cursor(number, recipe, self.H) for number in range(recipe.cursors)]
        if recipe.is_primed:
            primer = primer[-16 * 2**recipe.T :]
            self.run(Primer(primer, self.paths), len(primer))

    def run(self, coder, size):
        self.coder, claimed, self.end = coder, self.end, self.end + size
        self.H += bytes(size)
        while claimed < self.end or any(c.position < c.stop for c in self.cursors):
            for c in self.cursors:
                if c.position == c.stop and claimed < self.end:
                    c.position, c.stop = claimed, min(claimed + (16384 if self.cursors[1:] else size), self.end)
                    c.features.jump(claimed - 64)
                    claimed = c.stop
                if c.position < c.stop:
                    self.move(c, self.full_step(c))
        coder.end_run()
        return bytes(self.H[self.end - size : self.end])

    def full_step(self, c):
        if not c.node:
            c.expected = self.paths[c.guess] if c.grade else ()
        self.network.begin(c)
        symbol = self.coder.symbol(lambda d: self.network.chance_of_one(c, d), c)
        self.network.learn(c, symbol)
        c.expected, c.second_expected = (p[1:] if p[:1] == (symbol,) else () for p in (c.expected, c.second_expected))
        return [*self.recipe.nodes[c.node], *[0] * 32][symbol]

    def move(self, c, child):
        while not isinstance(child, Node):
            self.pass_token(c, child)
            child = Node(0)
            if c.is_sure and c.position < c.stop and c.position % 512:
                if self.coder.is_right(c.chance, c):
                    child = c.guess
                else:
                    self.learn_trust(c, False)
                    c.grade = 1
        c.node, r = child.number, self.recipe
        c.features.set(1, c.guess, c.grade >> 1, c.position & 3, c.recent & 0xF0F0F0F0, self.back(c, 16, True) >> 16)
        salts = (c.node + 1 + 65536 * c.number * is_local for is_local in r.is_local)
        c.keys = [top(c.hash(i, context, next(salts)), r.T + 7) for i, context in enumerate(r.contexts)]

    def pass_token(self, c, token):
        t = self.t
        self.learn_trust(c, token == c.guess)
        self.H[c.position : c.position + t] = token.to_bytes(t, "big")
        c.position, c.recent = c.position + t, wrap(c.recent << 8 * t | token)
        self.follow(c, token)
        if self.deep:
            self.follow_second(c, token)
        c.features.add_token(token, *self.traits[token], c.position, c.recent)
        for k in 1, 2:
            before, newest = (
                top((2 * (x % 256 ** (t * k)) + k + 2**40 * c.number) * K1, 16) % 2**self.follower_bits
                for x in (c.recent >> 8 * t, c.recent)
            )
            self.followers[before] = (self.followers[before] << 16 | token) % 2**32
            c.features.set(16 + k, self.followers[newest])
        self.judge(c)

    def token_at(self, position):
        return int.from_bytes(self.H[position : position + self.t], "big")

    def back(self, c, count, signed=False):
        return int.from_bytes(self.H[c.position - count : c.position - count + 8], "little", signed=signed)

    def shared(self, c, a, most):
        past = self.H[c.position - most : c.position - 8] + c.recent.to_bytes(8, "big")
        return next((n for n in range(most) if self.H[a - 1 - n] != past[-1 - n]), most) // self.t * self.t

    def consider(self, c, a, most):
        if (count := self.shared(c, a, most)) > c.length and count >= self.recipe.match_length:
            c.match, c.length, c.misses = a, count, 0

    def swap(self, c, bucket):
        old, self.buckets[bucket] = self.buckets[bucket], c.position
        return old

    def follow(self, c, token):
        r, is_right = self.recipe, token == c.guess
        c.length, c.misses = (c.length + self.t) * is_right, wrap(c.misses << 1 | (not is_right))
        c.match = 0 if not 0 < c.match < self.end or ~c.misses % 2**r.patience == 0 else c.match + self.t
        dropped = 8 * (16 - r.match_length)
        h = (c.recent % 256**r.match_length + (self.back(c, 16) >> dropped << dropped) * K1) * K2
        if self.deep:
            g = wrap((c.recent * K2 + self.back(c, 16)) * K1 + self.back(c, 24))
            for each in h, (g ^ g >> 32) * K2:
                self.consider(c, self.swap(c, top(each, self.bucket_bits)), 32)
        elif c.length < r.firm_length:
            self.consider(c, c.candidate + self.t, 16)
            c.candidate, c.bucket = self.swap(c, c.bucket), top(h, self.bucket_bits)

    def follow_second(self, c, token):
        c.second_length = (c.second_length + self.t) * (self.token_at(c.second) == token)
        c.second = c.second + self.t if 0 < c.second < self.end - self.t else 0
        a = self.swap(c, top((c.recent % 256**self.recipe.recent_length + 1) * K1, self.bucket_bits))
        if (count := self.shared(c, a, 16)) > 1:
            c.second, c.second_length = a, count
        c.second_expected = self.paths[self.token_at(c.second)]
        c.features.set(23, min(c.second_length >> 2, 2) << 16 | self.token_at(c.second))

    def judge(self, c):
        c.guess, c.grade, c.is_sure = self.token_at(c.match), 0, False
        if c.match:
            reached = sum(c.length >= length for length in LENGTHS)
            bits = c.misses & 15 | 16 * bool(c.misses & 0xFF0) | 32 * bool(c.misses & 0xFFFFF000)
            contexts = enumerate(self.recipe.trust_contexts[: 1 + self.deep], 40)
            c.record, c.cells = (reached, bits), [top(c.hash(*each, c.guess), self.cell_bits) for each in contexts]
            total = self.trusts.setdefault(c.record, 600 * reached - 1000 - 500 * bits.bit_count())
            trust = clamp((total + sum(self.trusts.setdefault(cell, 0) for cell in c.cells)) >> 3, -4095, 4095)
            c.grade, c.is_sure = clamp(((trust + 4095) >> 8) - 10, 2, 15), trust > self.recipe.sure
            c.chance = CHANCES[(trust + 4095) >> 3]

    def learn_trust(self, c, is_right):
        if c.grade > 1:
            x, r = 65536 * is_right - c.chance, self.recipe
            for name, rate in (c.record, r.record_rate), *((cell, r.cell_rate) for cell in c.cells):
                self.trusts[name] = short(self.trusts[name] + ((x * rate + 2**15) >> 16))


def live_decoder(capacity, primer):
    """A function that takes each frame's body and size in turn."""
    mixer = None

    def decode(body, size):
        nonlocal mixer
        source = io.BytesIO(body)
        mixer = mixer or PlainMixer(read_recipe(source), capacity, primer)
        return mixer.run(Payload(source.read()), size)

    return decode


def decode_mixer(body, size, primer=None):
    recipe, payload = read_recipe(source := io.BytesIO(body)), Payload(source.read())
    if recipe.outline is None:
        return PlainMixer(recipe, size, primer).run(payload, size)
    count, list_size, is_spaced, *_ = recipe.outline
    strings = read_strings(PlainMixer(list_recipe(recipe, list_size), list_size).run(payload, list_size))
    (mixer := PlainMixer(recipe, 2 * count, strings=strings)).run(payload, 2 * count)
    block, was_word = bytearray(), False
    for token in map(mixer.token_at, range(64, mixer.end, 2)):
        is_word = is_spaced and mixer.traits[token][1] & 2
        block += b" " * bool(was_word and is_word) + strings[token]
        was_word = is_word
    return bytes(block[:size])
