"""A slow decoder of the additive coder's payload, following docs/format/additive.md."""

from collections import defaultdict
from functools import cache, partial
from itertools import accumulate
from types import SimpleNamespace

import numpy as np

from tests.methods.legacy.plain_mixer import Intervals, masked, sign, symbol_of, take_turns, top, unfilter
from tests.methods.plain_features import K1, K2, LETTERS, wrap

SLOWNESS = [10, 13, 16, 16, 19, 25, 34, 34]
AGAIN = [1, 3, 5, 4, 4, 7, 5, 7]
ANOTHER = [1, 2, 6, 2, 6, 6, 6, 6]
ZEROS = np.zeros(32, int)
FIELDS = "position stop recent word node guess trust grade is_sure match length bucket candidate key short_key"


def plus(left, right):
    return np.minimum(np.maximum(left + right, -32768), 32767)


def edges_of(p):
    shares = [0, 32736]
    for decision in range(1, 32):
        one = shares[decision] * p[decision] >> 15
        shares += shares[decision] - one, one
    return [0, *accumulate(share + 1 for share in shares[32:])]


class PlainAdder:
    def __init__(self, recipe, payload, size):
        self.settings, self.coder, self.nodes = recipe.settings, Intervals(payload), recipe.tree.nodes()
        self.symbol_of = cache(partial(symbol_of, self.nodes, 32))
        self.size, self.history = size, bytearray(size + 20_000)
        self.rows, self.slots, self.cells, self.buckets = {}, {}, {}, defaultdict(int)

    def decode(self):
        cursors = [SimpleNamespace(**dict.fromkeys(FIELDS.split(), 0), cell=(0, 0)) for _ in range(2)]
        take_turns(self, cursors, 64 + self.size)
        data = self.history[64 : 64 + self.size]
        return bytes(unfilter(data) if self.settings.is_x86 else data)

    def begin(self, c):
        c.match = c.length = 0
        self.boost = 256 + 2**26 // (2**16 + c.position)

    def choose(self, edges):
        coder = self.coder
        units = [coder.start + (coder.width * edge >> 15) for edge in edges]
        outcome = sum(unit <= coder.unit() for unit in units) - 1
        coder.start, coder.width = units[outcome], units[outcome + 1] - units[outcome]
        return outcome

    def sure_step(self, c):
        is_miss = self.choose([0, c.trust >> 1 | 1, 2**15])
        self.learn_trust(c, not is_miss)
        if is_miss:
            c.is_sure, c.grade = False, 0
        self.move(c, 256 if is_miss else c.guess)

    def full_step(self, c):
        s, inner, expected = self.settings, c.node > 0, self.symbol_of(c.node, c.guess)
        tag, old_state, old_row = self.slots.get(c.key >> 8, (0, 0, ZEROS))
        state, own = (old_state, old_row) if tag == c.key & 255 else (0, ZEROS)
        names = ("match", c.grade, inner, expected), ("short", c.short_key), ("state", inner, state)
        vote = sign(expected, 32).astype(int) * (240 * c.grade - 120 if c.grade else -500)
        rows = [self.rows.get(name, start) for name, start in zip(names, (vote, ZEROS, ZEROS), strict=True)]
        x = plus(plus(rows[0], rows[1]), plus(own, rows[2]))
        size = np.where(x < 0, -1 - x, x)
        q = 16384 - 4 * (size & 2047) >> (size >> 11)
        p = np.where(x < 0, q, 32767 - q)

        symbol = self.choose(edges_of(p.tolist()))

        error = (32767 * (sign(symbol, 32) > 0) - p) * (sign(symbol, 32) != 0)
        for name, row, rate in zip(names, rows, (s.shared_rate, s.short_rate, s.shared_rate), strict=True):
            self.rows[name] = plus(row, (error * (16 * rate * self.boost >> 8) >> 16) + 1 >> 1)
        history, last = divmod(state, 32)
        if tag == c.key & 255 or old_state // 32 < 2 or not c.position & s.tenure:
            own = plus(own, (error * (1280 * s.slot_rate // SLOWNESS[history]) >> 16) + 1 >> 1)
            self.slots[c.key >> 8] = c.key & 255, 32 * (AGAIN if symbol == last else ANOTHER)[history] + symbol, own
        child = self.nodes[c.node][symbol]
        if child < 256 and c.grade:
            self.learn_trust(c, child == c.guess)
        self.move(c, child)

    def learn_trust(self, c, is_hit):
        self.cells[c.cell] = c.trust + (65535 * is_hit - c.trust >> self.settings.trust_shift)

    def move(self, c, child):
        s = self.settings
        c.node = max(child - 256, 0)
        if child < 256:
            self.history[c.position] = child
            c.position, c.recent = c.position + 1, wrap(c.recent << 8 | child)
            c.word = wrap((c.word + bytes([child]).lower()[0]) * K2) if child in LETTERS else 0
            c.match, c.length = c.match + 1, min(c.length + 1, 20) if child == c.guess else 0
            if c.length < s.firm_length:
                self.search(c)
            c.guess, reached = self.history[c.match], sum(c.length >= step for step in (1, 8, 20))
            c.cell = top((masked(c.recent, s.trust_context) << 8 | c.guess) * K2, 16), reached
            c.trust = self.cells.get(c.cell, (20_000, 40_000, 52_000, 62_000)[reached])
            c.grade, c.is_sure = (c.trust >> 13) + 1, c.trust > 256 * s.sure
        if not c.is_sure:
            salt = (c.node + 1) * K2
            c.short_key = top((masked(c.recent, s.short_context) + c.word * s.has_word + salt) * K1, s.short_bits)
            c.key = top((masked(c.recent, s.long_context) + salt) * K1, s.table_bits + 8)

    def search(self, c):
        theirs, ours = self.history[c.candidate : c.candidate + 8], c.recent.to_bytes(8, "big")
        if theirs[3:] == ours[3:]:
            c.match, c.length = c.candidate + 8, 8 if theirs == ours else 5
        c.candidate, self.buckets[c.bucket] = self.buckets[c.bucket], c.position - 7
        c.bucket = top(masked(c.recent, self.settings.match_context) * K1, self.settings.bucket_bits)
