"""The full step of docs/format/mixer.md, one decision at a time."""

from functools import cache

from tests.methods.legacy.plain_mixer import AGAIN, ANOTHER, top

V = [0, 4, 2, 6, 1, 3, 8, 9, 10, 1, 1, 3, 5, 7, 2, 12]
Y = [16, 10, 6, 6, 4, 4, 4, 3, 2, 0, 0, 0, 0, 0, 1, 0]
BOOSTED = ["state_rate", "gate_rate", "vote_rate", "node_rate", "upper_rate", "final_rate", "curve_rate"]
EMPTY = (0, 0, 0, (0,) * 32)  # a slot's tag, history, last symbol and logits


def short(x):
    return (x + 32768) % 65536 - 32768


def clamp(x, low, high):
    return low if x < low else high if x > high else x


def plus(a, b):
    return clamp(a + b, -32768, 32767)


def mul(a, b):
    return short((a * b + 2**14) >> 15)


def fine(x):
    return clamp(short(x), -4095, 4095) * 8


def squash(x):
    s = max(x, -1 - x)
    q = (16384 - 4 * (s & 2047)) >> (s >> 11)
    return q if x < 0 else 32767 - q


@cache
def sign(path, d):
    below = 6 - d.bit_length()
    return 0 if not path or (32 + path[0]) >> below != d else 1 if path[0] >> (below - 1) & 1 else -1


class Network:
    """A weight's name is a tuple: its kind, the decision, and what picks it."""

    def __init__(self, recipe, nodes, selector_bits):
        self.recipe, self.nodes, self.W = recipe, nodes, selector_bits
        self.N, self.S = len(recipe.contexts), len(recipe.selectors)
        self.weights, self.table, self.steps = {}, {}, 0

    def first_value(self, kind, d, *by):
        if kind == "match_vote":
            grade, _, goes_on = by
            return 500 * (grade - 1) if grade > 1 else -2500 * (grade == 1 and not goes_on)
        if kind == "by_node":
            return -24000 * all(sign((symbol,), d) < 1 for symbol in range(len(self.nodes[by[0]])))
        if kind == "vote" or (kind == "by_state" and not self.S):
            vote = V[by[2]] * self.recipe.first_vote // self.N
            return short(vote if self.S else vote * sign(by[3:], d))
        if kind == "gate":
            return self.recipe.first_gate // self.N
        return 4096 // self.S if kind == "final" else 0

    def weight(self, *name):
        if name not in self.weights:
            self.weights[name] = self.first_value(*name)
        return self.weights[name]

    def add(self, name, x):
        self.weights[name] = plus(self.weights[name], x)

    def nudge(self, name, e, rate, sign=1):
        self.add(name, (short(mul(e, rate) + self.dither) >> 4) * sign)

    def descend(self, name, value, x):
        self.add(name, short(mul(value, x) + (self.dither >> 2)) >> 2)

    def look_up(self, key):
        """The slot to write, or None to spare it, and what the context sees."""
        slot, tag = key >> 7, key & 127
        own, other = self.table.get(slot, EMPTY), self.table.get(slot ^ 1, EMPTY)
        if self.S and own[0] != tag and (other[0] == tag or other[1:3] < own[1:3]):
            slot, own = slot ^ 1, other
        if own[0] == tag:
            return slot, *own
        return None if own[1] >= 2 and self.steps % 2**self.recipe.tenure else slot, tag, *EMPTY[1:]

    def begin(self, c):
        r = self.recipe
        if self.steps % 256 == 0:
            factor = 256 + 16 * r.boost * r.half_life // (r.half_life + self.steps)
            self.rates = {name: min(getattr(r, name) * factor >> 8, 32767) for name in BOOSTED}
        self.steps += 1
        self.dither, self.inner = 7 * self.steps % 16, c.node > 0
        self.u, self.slots = (c.grade, self.inner, len(c.expected) > 1), [*map(self.look_up, c.keys)]
        if self.S:
            c.features.set(24, sum(history > 0 for _, _, history, _, _ in self.slots))
            hashes = [c.hash(32 + j, selector, min(c.node, 32) + 1) for j, selector in enumerate(r.selectors)]
            self.sets, self.curve = [top(each, self.W) for each in hashes[:-1]], top(hashes[-1], self.W + 4)
        self.seen = {}

    def chance_of_one(self, c, d):
        w, inputs, outputs, terms = self.weight, [], [], []
        of_match = short(sign(c.expected, d) * w("match_vote", d, *self.u))
        total = plus(of_match, w("by_node", d, c.node)) >> 3
        for i, (_, _, history, last, logits) in enumerate(self.slots):
            of_state = w("by_state", d, i, self.inner, history, last)
            if self.S:
                of_state = plus(of_state, short(sign((last,), d) * w("vote", d, i, self.inner, history)))
            share = mul(logits[d], w("gate", d, i, self.inner, history)) + (of_state >> 3)
            inputs.append(plus(fine(4 * share), logits[d] >> 1))
            total = short(total + share)
        if self.S:
            inputs += [of_match, sign(c.second_expected, d) * 700 * (min(c.second_length, 8) + 2), fine(total), 6000]
            for j, chosen in enumerate(self.sets):
                added = 0
                for k, value in enumerate(inputs):
                    added = plus(added, mul(value, w("upper", d, j, k, chosen)))
                outputs.append(fine(plus(total, added)))
            outputs.append(fine(total))
            total = sum(mul(output, w("final", d, j, *self.u)) for j, output in enumerate(outputs))
            terms = [(1, fine(total) >> 2), (2, clamp(fine(total), -3000, 3000))]
            total += (w("curve", d, 0, self.curve) >> 3) + sum(mul(x, w("curve", d, k, self.curve)) for k, x in terms)
        self.seen[d] = squash(fine(total)), inputs, outputs, terms
        return self.seen[d][0]

    def learn_upper(self, targets, errors):
        """Returns the errors for the base layer."""
        sharing, rates = self.recipe.sharing, self.rates

        def own(d, j):
            return plus(mul(targets[d] - squash(self.seen[d][2][j]), 32767 - sharing), mul(errors[d], sharing))

        for d, (_, _, outputs, terms) in self.seen.items():
            self.nudge(("curve", d, 0, self.curve), errors[d], rates["curve_rate"] >> 5)
            for k, term in terms:
                self.descend(("curve", d, k, self.curve), term, mul(errors[d], rates["curve_rate"]))
            for j, output in enumerate(outputs):
                self.descend(("final", d, j, *self.u), output, mul(errors[d], rates["final_rate"]))
        for j, chosen in enumerate(self.sets):
            changes = {d: mul(own(d, j), rates["upper_rate"]) for d in self.seen}
            if max(map(abs, changes.values())) > 40:
                for d, x in changes.items():
                    for k, value in enumerate(self.seen[d][1]):
                        self.descend(("upper", d, j, k, chosen), value, x)
        return {d: own(d, -1) for d in self.seen}

    def learn(self, c, symbol):
        r, rates = self.recipe, self.rates
        targets = {d: 32767 * (sign((symbol,), d) > 0) for d in self.seen}
        errors = {d: targets[d] - self.seen[d][0] for d in self.seen}
        errors = self.learn_upper(targets, errors) if self.S else errors
        for d, e in errors.items():
            self.nudge(("match_vote", d, *self.u), e, rates["vote_rate"], sign(c.expected, d))
            self.nudge(("by_node", d, c.node), e, rates["node_rate"])
        for i, (slot, tag, history, last, logits) in enumerate(self.slots):
            new, floor, by = list(logits), r.floors[i], (i, self.inner, history)
            for d, e in errors.items():
                self.descend(("gate", d, *by), logits[d], mul(e, rates["gate_rate"]))
                self.nudge(("by_state", d, *by, last), e, rates["state_rate"])
                push = plus(mul(e, r.slot_rate), mul(targets[d] - squash(logits[d]), r.own_rate))
                if self.S:
                    self.nudge(("vote", d, *by), e, rates["vote_rate"], sign((last,), d))
                    count = logits[d] & 7
                    change = plus(mul(push, r.youth) >> count, mul(push, floor))
                    new[d] = plus(logits[d] - count + (self.dither >> 1), change) & ~7 | min(count + 1, 7)
                else:
                    new[d] = plus(logits[d], mul(push, min(floor + r.youth * Y[history] // 16, 32767)))
            if slot is not None:
                self.table[slot] = tag, (AGAIN if symbol == last else ANOTHER)[history], symbol, new
