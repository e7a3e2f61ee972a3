"""A slow way back for a layer of deflate spans, written from docs/format/packed.md. It shares no code with nmlzip."""

from collections import Counter, defaultdict
from types import SimpleNamespace

from tests.methods.legacy.plain_mixer import Intervals
from tests.methods.packed.bits import DISTANCES, FIXED, LENGTHS, ORDER, RUNS, Bits, Header, length_symbol, symbol_in

SETTINGS = "kind bits reach first depth nice lazy good shortest too_far inserts tail forgets foresight"
NONE, LITERAL = (0, 0), (1, 0)


def clamp(value, low, high):
    return min(max(value, low), high)


def length_class(n):
    return max(n - 2, 0) if n <= 5 else min((n - 1).bit_length() + 1, 7)


class Decisions(Intervals):
    def __init__(self, notes):
        super().__init__(notes)
        self.cells = defaultdict(lambda: [2**23, 0])

    def decide(self, p):
        zeros = 1 + (self.width - 2) * (2**24 - p) // 2**24
        y = int(self.unit() >= self.start + zeros)
        self.start, self.width = (self.start + zeros, self.width - zeros) if y else (self.start, zeros)
        self.end_step()
        return y

    def learn(self, name, y):
        p, c = self.cells[name]
        self.cells[name] = [p + (y * (2**24 - 1) - p) * (2**17 // (2 * c + 3)) // 2**16, min(c + 1, 255)]

    def flag(self, *name):
        self.learn(name, y := self.decide(self.cells[name][0]))
        return y

    def refined(self, name, more):
        if name + more not in self.cells:
            self.cells[name + more] = [self.cells[name][0], 3]
        self.learn(name, y := self.flag(*name, *more))
        return y

    def tree(self, name, k):
        bits = ""
        for _ in range(k):
            bits += str(self.flag(name, bits))
        return int(bits, 2)

    def expect(self, name, k, x):
        return self.tree(name, k) if self.flag(name) else x

    def number(self, *name):
        size = 0
        while size < 31 and self.flag(name, size):
            size += 1
        value = min(size, 1)
        for place in range(size - 1):
            value = 2 * value + (self.flag(name, size, value) if place < 2 else self.decide(2**23))
        return value


def predicted_lengths(counts, limit):
    heap = [None, *((counts[symbol], 0, symbol) for symbol in sorted(counts))]
    while len(heap) < 3:
        highest = max([-1, *(entry[2] for entry in heap[1:])])
        heap.append((1, 0, highest + 1 if highest < 2 else 0))

    def sift(at):
        while (child := 2 * at) < len(heap):
            child += child + 1 < len(heap) and heap[child + 1][:2] <= heap[child][:2]
            if heap[at][:2] <= heap[child][:2]:
                break
            heap[at], heap[child], at = heap[child], heap[at], child

    for at in range((len(heap) - 1) // 2, 0, -1):
        sift(at)
    removed, parent = [], 1000
    while len(heap) > 2:
        first, heap[1] = heap[1], heap[-1]
        heap.pop()
        sift(1)
        second, parent = heap[1], parent + 1
        removed += (first[2], parent), (second[2], parent)
        heap[1] = first[0] + second[0], max(first[1], second[1]) + 1, parent
        sift(1)
    lengths, shortened = {parent: 0}, 0
    for node, above in reversed(removed):
        lengths[node], shortened = min(lengths[above] + 1, limit), shortened + (lengths[above] == limit)
    symbols = [node for node, _ in removed if node < 1000]
    if shortened:
        of_length = Counter(lengths[symbol] for symbol in symbols)
        for _ in range((shortened + 1) // 2):
            length = max(length for length in range(limit) if of_length[length])
            of_length.subtract([length, limit])
            of_length[length + 1] += 2
        lengths = dict(zip(symbols, sorted(of_length.elements(), reverse=True), strict=True))
    return Counter({symbol: lengths[symbol] for symbol in symbols})


class PlainDeflate:
    def __init__(self, notes):
        self.notes = Decisions(notes)
        self.extent, self.declined, self.usage, self.streak, self.recent = [0] * 3, [0] * 8, Counter(), 1024, 0

    def hash(self, p):
        kind, b, x = self.s.kind, self.s.bits, self.contents[p : p + 4].ljust(4, b"\0")
        if kind == 0:
            return (x[0] << 2 * ((b + 2) // 3) ^ x[1] << (b + 2) // 3 ^ x[2]) % 2**b
        v = int.from_bytes(x, "big" if kind == 4 else "little")
        if kind == 1:
            return ((v + 1) * 66521 % 2**32 >> 16) % 2**b
        return v * (2654435761 if kind == 2 else 0x1E35A7BD) % 2**32 >> 32 - b

    def candidates(self, p, depth):
        """Their lengths and distances."""
        chain = [q for q in reversed(self.by_hash[self.hash(p)]) if q < p and q not in self.left_out][:depth]
        for q in chain:
            n = 0
            while n < min(258, self.stop - p) and self.contents[q + n] == self.contents[p + n]:
                n += 1
            yield n * (n >= 3 + (self.s.kind > 0)), p - q

    def search(self, p, need, depth):
        found = NONE
        for rank, (n, d) in enumerate(self.candidates(p, depth)):
            if n >= max(need, found[0] + 1) and p - d >= self.horizon and d <= min(32768, self.s.reach - (rank > 0)):
                found = n, d
                if n >= self.s.nice:
                    break
        return found

    def outlook(self, p, n):
        f, distance = self.search(p + n, 3, self.s.depth) if self.s.foresight and n else NONE
        if not f:
            return -1, 0, 0
        overlap, after = 0, p + n - 1
        while overlap < min(n, p + n - distance) and (
            self.contents[after - overlap] == self.contents[after - overlap - distance]
        ):
            overlap += 1

        def both(c):
            first, second = (length_symbol(min(length, 258)) for length in (n - c, f + c))
            return (32 * (self.usage[first] + 1) >> LENGTHS[first][1]) * (
                32 * (self.usage[second] + 1) >> LENGTHS[second][1]
            )

        cut = max(range(min(overlap, n - 3), 0, -1), key=both, default=0)
        return overlap, cut, cut and 1 + clamp(((16 * both(cut) // both(0)) ** 2).bit_length() - 6, 0, 6)

    def choice(self, p, best, rival, e):
        notes, (n, d) = self.notes, best
        size, far = length_class(n), min(d.bit_length(), 15)
        gain = 4 * (rival[0] - n) + d.bit_length() - rival[1].bit_length()
        situation = far if rival == NONE else 16 + clamp(gain + 4, 0, 15)
        overlap, cut, margin = self.outlook(p, n)
        outlook = overlap + 1 if overlap < 1 else 2 + clamp(n - overlap - 1, 0, 2)
        is_literal = e != notes.refined(("kind", situation, e, self.declined[size]), (size, outlook, self.recent))
        if rival == NONE:
            self.declined[size] = is_literal
        if is_literal:
            return LITERAL
        if n and not notes.refined(("match", margin, outlook), (size, self.recent // 2, far // 2)):
            return best
        if not n or notes.flag("longer", size):
            length = max(n + 1, 3) + notes.number("excess", size)
        elif cut and notes.flag("cut", margin, min(overlap, 7)):
            length = n - cut
        else:
            length = n - notes.number("shorter", min(n, 15), clamp(overlap, 0, 3))
        sources = [d for most, d in self.candidates(p, 4096) if most >= length >= 3 + (self.s.kind > 0) and d <= 32768]
        for i, distance in enumerate(sources[:32]):
            if not notes.flag("rank", (length >= n) + (length > n), length_class(length), i):
                return length, distance
        return length, 1 + notes.number("distance", length > 3)

    def token(self, p):
        """The symbol, the length and the distance."""
        s, rival = self.s, NONE
        n, d = best = self.held if self.held != NONE else self.search(p, 3, s.depth)
        takes = n > s.shortest or (n == s.shortest and d <= s.too_far)
        if takes and n < s.lazy:
            rival = self.search(p + 1, n + 1 - s.foresight, s.depth // 4 if n >= s.good else s.depth)
        token = expected = best if takes and rival[0] <= n else LITERAL
        if self.streak < 64 or self.notes.decide(2**24 >> self.streak.bit_length()):
            token = self.choice(p, best, rival, expected == LITERAL)
        self.streak = min(self.streak + 1, 2**18) if token == expected else self.streak // 16
        self.recent, self.held = 2 * (token != expected) + (token == LITERAL), rival if token == LITERAL else NONE
        if token == LITERAL:
            return self.contents[p], *token
        symbol = length_symbol(token[0])
        self.usage[symbol] += s.foresight
        if self.usage[symbol] == 1024:
            self.usage = Counter({other: count // 2 for other, count in self.usage.items()})
        if 0 < s.inserts < token[0]:
            self.left_out.update(range(p + 1, p + token[0] - s.tail))
        return symbol - (token[0] == 258 and self.notes.flag("odd")), *token

    def header(self, tokens):
        notes = self.notes
        first = predicted_lengths(Counter([256, *(symbol for symbol, _, _ in tokens)]), 15)
        second = predicted_lengths(Counter(symbol_in(DISTANCES, d) for _, _, d in tokens if d), 15)
        literals = 257 + notes.expect(("count", 0), 5, max(first) - 256)
        distances = 1 + notes.expect(("count", 1), 5, max(second))
        lengths = [first[symbol] for symbol in range(literals)] + [second[symbol] for symbol in range(distances)]
        for at, x in enumerate(lengths * notes.flag("lengths")):
            before = lengths[at - 1] if at else 0
            lengths[at] = notes.expect(("length", x, before and 1 + (before >= x) + (before > x)), 4, x)
        runs, at = [], 0
        while at < len(lengths):
            x, r = lengths[at], 1
            while r < (6 if x else 138) and at + r not in (literals, len(lengths)) and lengths[at + r] == x:
                r += 1
            if r >= 3 and (x == 0 or (at not in (0, literals) and lengths[at - 1] == x)):
                x = 16 if x else 17 if r <= 10 else 18
            symbol = notes.expect(("run", max(x - 15, 0)), 5, x)
            least, k = RUNS.get(symbol, (1, 0))
            runs.append((symbol, k and notes.expect(("extra", symbol), k, clamp(r - least, 0, 2**k - 1))))
            at += least + runs[-1][1]
        likely = predicted_lengths(Counter(symbol for symbol, _ in runs), 7)
        precode = {symbol: notes.expect(("precode", likely[symbol]), 3, likely[symbol]) for symbol in ORDER}
        h = max([4, *(place for place, symbol in enumerate(ORDER, 1) if precode[symbol])])
        return Header(lengths[:literals], lengths[literals:], runs, precode, 4 + notes.expect(("count", 2), 4, h - 4))

    def span(self, contents, history, unwritten, *settings):
        notes, out = self.notes, Bits()
        self.s = SimpleNamespace(**dict(zip(SETTINGS.split(), settings, strict=True)))
        if self.s.inserts:
            self.s.lazy = self.s.foresight = 0
        self.contents, self.horizon, self.held = contents, self.s.first, NONE
        self.by_hash, self.left_out = defaultdict(list), set()
        for p in range(len(contents)):
            self.by_hash[self.hash(p)].append(p)
        out.put(0, -unwritten % 8)
        p, kind, closes, is_last = history, 2, True, False
        while not is_last:
            if opens := closes:
                kind, final = divmod(notes.tree(("block", kind), 3), 2)
                out.put(final + 2 * kind, 3)
            closes, way = not notes.flag("open"), notes.tree(("way", kind, final), 2)
            s = way if kind else 0
            if way and notes.flag("new", s):
                self.extent[s] = notes.number("extent", s)
            self.stop = p + self.extent[s] if way == 2 else len(contents)
            if kind == 0 or p + self.held[0] > self.stop:
                self.held = NONE
            if kind == 0:
                if opens:
                    padding = notes.expect("padding", 7, 0)
                    out.stored_header(padding, self.stop - p + (0 if closes else notes.number("missing")))
                if self.s.forgets and p == self.stop:
                    self.horizon = p + self.s.first
                out.put(int.from_bytes(contents[p : self.stop], "little"), 8 * (self.stop - p))
                p = self.stop
            else:
                tokens = []
                while p < self.stop and len(tokens) < (self.extent[s] if way == 1 else 65535):
                    tokens.append(self.token(p))
                    p += tokens[-1][1]
                if opens:
                    out.use(self.header(tokens) if kind == 2 else FIXED)
                out.tokens(tokens + [(256, 0, 0)] * closes)
            is_last = (final and closes) or (p == len(contents) and notes.flag("last", closes))
        out.align(notes.expect("padding", 7, 0))
        return bytes(out)[(unwritten + 7) // 8 :]
