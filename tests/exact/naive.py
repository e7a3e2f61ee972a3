"""The definitions of the codes, written the slow and obvious way. Each returns bits."""

import math
from collections import Counter, defaultdict
from fractions import Fraction


def bits(probability):
    return math.log2(probability.denominator) - math.log2(probability.numerator)


def weight(name, count, unseen):
    if name == "snml":
        return (count + 1) * (1 + 1 / max(count, 1)) ** count
    if name == "plugin":
        return count or 1 / unseen
    return count + {"kt": 0.5, "laplace": 1}[name]


def contexts(symbols, order):
    padded = (0,) * order + tuple(symbols)
    return [padded[position : position + order] for position in range(len(symbols))]


def estimator_costs(name, symbols, m, order):
    tables, costs = defaultdict(Counter), []
    for context, symbol in zip(contexts(symbols, order), symbols, strict=True):
        seen = tables[context]
        unseen = m - len(seen)
        total = sum(weight(name, count, unseen) for count in seen.values()) + (
            unseen and unseen * weight(name, 0, unseen)
        )
        costs.append(math.log2(total / weight(name, seen[symbol], unseen)))
        seen[symbol] += 1
    return costs


def counts(symbols, order):
    labels = contexts(symbols, order)
    return sorted(Counter(labels).values()), sorted(Counter(zip(labels, symbols, strict=True)).values())


def kt_probability(tosses):
    numerator = math.prod(range(1, 2 * tosses.count(0), 2)) * math.prod(range(1, 2 * tosses.count(1), 2))
    return Fraction(numerator, 2 ** len(tosses) * math.factorial(len(tosses)))


def weighted_probability(events, depth):
    """`events` are pairs of a context, latest symbol last, and the bit that followed it."""
    own = kt_probability([bit for _, bit in events])
    if depth == 0:
        return own
    children = defaultdict(list)
    for context, bit in events:
        children[context[-1]].append((context[:-1], bit))
    return (own + math.prod(weighted_probability(child, depth - 1) for child in children.values())) / 2


def ctw(symbols, depth, width=8):
    trees = defaultdict(list)
    for context, symbol in zip(contexts(symbols, depth), symbols, strict=True):
        digits = f"{symbol:0{width}b}"
        for place in range(width):
            trees[digits[:place]].append((context, int(digits[place])))
    return sum(bits(weighted_probability(events, depth)) for events in trees.values())


def member_probabilities(coins, n, ones):
    return [Fraction(coin) ** ones * (1 - Fraction(coin)) ** (n - ones) for coin in coins]


def finite_class(name, coins, n, ones, prior=None):
    members = member_probabilities(coins, n, ones)
    if name == "nml":
        return bits(max(members) / sum(math.comb(n, j) * max(member_probabilities(coins, n, j)) for j in range(n + 1)))
    prior = prior or [1] * len(coins)
    weighted = [member * Fraction(weight, sum(prior)) for member, weight in zip(members, prior, strict=True)]
    return bits(sum(weighted) if name == "bayes" else max(weighted))
