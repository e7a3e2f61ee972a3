"""The predictors and the coding of docs/format/lm.md, for blocks of under 16,384 symbols."""

from collections import Counter, defaultdict
from importlib.resources import files

import numpy as np

from tests.coding.reference import decode_widths, range_decoder
from tests.lm.plain_network import F, PlainNetwork, exp2, in_order, lane_sum

UNITS = (1 << 24) - 2


def bucket(symbols):
    h = 0
    for symbol in symbols:
        h = (h + symbol + 1) * 0x2545F4914F6CDD1D % (1 << 64)
    return h >> 46


def spellings_of(tokenizer, count):
    hidden = dict(enumerate([*range(33), *range(127, 161), 173], 256))
    found = {n: text.translate(hidden).encode("latin-1") for text, n in tokenizer["model"]["vocab"].items()}
    found |= {token["id"]: token["content"].encode() for token in tokenizer["added_tokens"]}
    return [found.get(n) or b"\0" for n in range(count)] + [bytes([byte]) for byte in range(256)]


class PlainDecoder:
    def __init__(self, body, config, tensors, tokenizer):
        """The footprint must take one byte."""
        self.network = PlainNetwork(config, tensors, pages=body[0])
        self.spellings = spellings_of(tokenizer, config["vocab_size"])
        assert self.network.digest(self.spellings) == body[2:10]
        payload = body[11 + body[10] :]
        whole = len(payload) & ~3
        self.coder = range_decoder(payload[:whole] + bytes(-len(payload) % 4) + payload[whole:])
        self.symbols, self.states, self.favourites, self.lines = [config["bos_token_id"]], [], [], [0]
        self.chains, self.last = defaultdict(list), Counter()
        self.counts = np.zeros(len(self.spellings), int)
        self.expected, self.pairs, self.expected_pairs = (defaultdict(F) for _ in range(3))
        self.column, self.regularity, self.confidence = 0, F(0), F(0)
        self.weights = np.full(3, 1 / 3)
        self.refiner = np.frombuffer(files("nmlzip.lm").joinpath("refiner.bin").read_bytes(), "<f2").astype(F)
        self.refiner = self.refiner.reshape(33, 64)

    def decode(self, size):
        data = b""
        while len(data) < size:
            data += self.spellings[self.next_symbol()]
        return data[:size]

    def choose(self, weights):
        sums = np.r_[0, np.cumsum(weights)]
        starts = np.arange(len(sums)) + np.floor(sums * ((UNITS - len(weights)) / sums[-1]))
        return decode_widths(self.coder, np.diff([-1, *starts, UNITS + 1])) - 1

    def matches(self, t):
        found, before = [], 65
        for order in 12, 4, 2, 1:
            if order <= t:
                chain = self.chains[order, bucket(self.symbols[::-1][:order])]
                for place in chain[::-1][:6]:
                    length = 0
                    while length < min(place, 64) and self.symbols[place - length] == self.symbols[t - length]:
                        length += 1
                    found += [(place, length)] * (order <= length < before)
                chain.append(t)
            before = order
        return found

    def neighbours(self, state):
        inverse = F(1) / np.sqrt(F(1 + state @ state))
        cosines = [(place, F(other @ state) * scale * inverse) for place, (other, scale) in enumerate(self.states)]
        self.states.append((state, inverse))
        return sorted((pair for pair in cosines if pair[1] > 0), key=lambda pair: -pair[1])[:32]

    def votes(self, slots, voters):
        hits, hopes = np.zeros((2, 64), F)
        for place, weight in voters:
            hits[slots[self.symbols[place + 1]]] += weight
            for symbol, hope in self.favourites[place]:
                hopes[slots[symbol]] += weight * hope
        return hits.astype(float), hopes.astype(float)

    def features(self, slot, symbol, f0, f1, views, matches, cosines, highest):
        t, margin, spelling = len(self.symbols) - 1, max(self.lines[-8:]), self.spellings[symbol] if slot else b""
        pair = bucket([self.symbols[t], symbol]) if slot else None
        count, last, first = self.counts[symbol] if slot else 0, self.last[symbol], spelling[:1]
        place, length = max(matches, key=lambda match: match[1], default=(0, 0))
        hits, hopes = np.array(views)[:, :, slot].T
        logged = [
            *(16 * f0[slot] + 2**-20, 1.001 - f0[slot], 1.001 - f0[1], 16 * f0[0] + 2**-8, 256 * f1[slot]),
            *(count + 0.5, (count + 0.5) / (float(self.expected[symbol]) + 0.5), (t + 1 - last) / 256 if last else 256),
            *(length + 0.5, (t - place) / 256 if length else 1, 1.002 - float(max(cosines, default=0))),
            *(8 * (1.002 - float(highest)), min(t + 16, 16384) / 2048, float(self.confidence) + 2**-6),
            (float(self.pairs[pair]) + 0.25) / (float(self.expected_pairs[pair]) + 0.25),
            *(min(self.column + 1, 256) / 32, min(margin + 1, 256) / 64, *(128 * hits + 1)),
            (hits[1] + 2**-5) / (hopes[1] + 2**-5),
        ]
        plain = [
            *(*(2 * hits - 2 * hopes), 1, slot == 0, first in (b"\n", b"\r"), first == b" ", first.isalpha()),
            *(first.isdigit(), f0[slot], self.regularity, self.column + len(spelling) > margin, self.column == 0),
        ]
        return np.r_[(np.array(logged, F).view(np.int32) - (127 << 23)).astype(F) * F(2**-25), np.array(plain, F)]

    def next_symbol(self):
        t, n, symbols = len(self.symbols) - 1, len(self.spellings), self.symbols
        logits, state = self.network.step(symbols[t] if symbols[t] < n - 256 else self.spellings.index(b"?"))
        chances = np.r_[exp2(np.minimum((logits - logits.max()) * F(1.442695), 0)), np.full(256, 2**-24, F)]
        matches, neighbours = self.matches(t), self.neighbours(state)
        ranked = np.argsort(-chances * np.where(self.counts, 8, 1), kind="stable").tolist()
        followers = [symbols[place + 1] for place, _ in matches + neighbours]
        candidates = list(dict.fromkeys(ranked[:39] + followers + ranked[39:63]))[:63]
        slots = np.zeros(n, int)
        slots[candidates] = range(1, 64)
        groups = [slice(first, first + 256) for first in range(0, n, 256)]
        others = np.pad(chances * (slots == 0), (0, -n % 256))
        group_chances = np.array([lane_sum(others[group]) for group in groups], float)
        f0 = np.r_[in_order(group_chances), chances[candidates]]
        f0 *= (a := 1 / in_order(f0))
        w, c = 8 + sum(length**3 for _, length in matches), 256 / n
        b = 8 / (w * (t + 256))
        f1 = np.r_[self.counts[slots == 0].sum() + (n - 63) * c, self.counts[candidates] + c] * b
        for place, length in matches:
            f1[slots[symbols[place + 1]]] += length**3 / w
        highest = neighbours[0][1] if neighbours else 0
        likeness = [exp2((cosine - highest) * F(16)) for _, cosine in neighbours]
        whole = in_order(np.array([0, *likeness], F))
        views = (
            self.votes(slots, [(place, F(length**3 / w)) for place, length in matches]),
            self.votes(slots, [(place, each / whole) for (place, _), each in zip(neighbours, likeness, strict=True)]),
        )
        features = []
        for slot, symbol in enumerate([None, *candidates]):
            own, near = ([each for each in all if slots[symbols[each[0] + 1]] == slot] for all in (matches, neighbours))
            features.append(self.features(slot, symbol, f0, f1, views, own, [cosine for _, cosine in near], highest))
        hidden = [np.maximum(in_order(each[:, None] * self.refiner[:32]), 0) for each in features]
        scores = exp2(np.array([lane_sum(each * self.refiner[32]) for each in hidden]).clip(-30, 30))
        f2 = f0 * scores / in_order(f0 * scores)

        w0, w1, w2 = self.weights
        if slot := self.choose(w0 * f0 + w1 * f1 + w2 * f2):
            symbol, outcomes = candidates[slot - 1], [f0[slot], f1[slot], f2[slot]]
        else:
            x, y, is_other = (w0 + w2 * f2[0] / f0[0]) * a, w1 * b, slots == 0
            counts = np.array([(self.counts * is_other)[each].sum() + is_other[each].sum() * c for each in groups])
            group = groups[self.choose(x * group_chances + y * counts)]
            symbol = group.start + self.choose(((x * chances.astype(float) + y * (self.counts + c)) * is_other)[group])
            chance = float(chances[symbol]) * a
            outcomes = [chance, (self.counts[symbol] + c) * b, f2[0] * (chance / f0[0])]

        weights, shared = self.weights * outcomes, 1 / (t + 2) ** 2
        self.weights = weights / in_order(weights) * (1 - shared) + shared / 3
        for error, inputs, units in zip((np.arange(64) == slot) - f2, features, hidden, strict=True):
            if abs(error) > 1 / 256:
                step = F(error) * F(2**-9)
                self.refiner[:32] += self.refiner[32] * step * (units > 0) * inputs[:, None]
                self.refiner[32] += units * step
        self.remember(symbol, F(outcomes[0]), list(zip(candidates, f0[1:].astype(F), strict=True)))
        return symbol

    def remember(self, symbol, chance, hopes):
        for candidate, hope in hopes:
            self.expected[candidate] += hope
            self.expected_pairs[bucket([self.symbols[-1], candidate])] += hope
        self.pairs[bucket([self.symbols[-1], symbol])] += 1
        self.favourites.append([(symbol, chance), *((each, hope * (each != symbol)) for each, hope in hopes[:4])])
        self.confidence += (chance - self.confidence) / F(16)
        self.counts[symbol], self.last[symbol] = self.counts[symbol] + 1, len(self.symbols)
        self.symbols.append(symbol)
        for byte in self.spellings[symbol]:
            if byte == 10 and self.column:
                self.regularity += (F(abs(max(self.lines[-8:]) - self.column) < 12) - self.regularity) / F(8)
                self.lines.append(self.column)
            self.column = 0 if byte == 10 else self.column + (byte != 13 and byte >> 6 != 2)
