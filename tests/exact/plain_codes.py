"""Slow decoders for the bodies of methods 4 to 7 and 14, written from docs/format/exact.md."""

import io
import math
import struct
from collections import defaultdict
from fractions import Fraction
from functools import cache, reduce
from itertools import accumulate
from operator import add

import numpy as np

from tests.coding.reference import range_decoder
from tests.exact.plain_decoder import U, decode_estimator, decode_symbol, read_alphabet, read_integer, read_varint

FLOOR = 2.0**-900


def decode_body(method, body, size):
    source = io.BytesIO(body)
    if method == 14:
        return (decode_estimator, decode_runs, decode_weighted_coins)[read_integer(source, 1)](source, size)
    return {1: decode_estimator, 4: decode_nml, 5: decode_two_part, 6: decode_coins, 7: decode_ctw}[method](
        source, size
    )


def open_payload(source):
    return range_decoder(source.read())


def in_order(terms):
    """Python's own `sum` of floats rounds otherwise from 3.12 on."""
    return reduce(add, terms, 0.0)


def bit(decoder, p):
    return decode_symbol(decoder, [0, 1 + math.floor(p * (U - 2)), U])


def draws(decoder, counts, n, *, replaced):
    symbols = []
    for _ in range(n):
        scale = (U - len(counts)) / sum(counts)
        starts = [a + math.floor(below * scale) for a, below in enumerate(accumulate(counts, initial=0))]
        symbols.append(decode_symbol(decoder, starts))
        counts[symbols[-1]] -= not replaced
    return symbols


def is_rare(decoder, p, q):
    while p < 2**-20:
        if decode_symbol(decoder, [0, 16, U]):
            return False
        p *= 2**20
        q = 1 - p
    return bit(decoder, q) == 1


def choice(decoder, weights):
    start, stop = 0, len(weights)
    while stop - start > 1:
        middle = (start + stop) // 2
        lower, upper = in_order(weights[start:middle]), in_order(weights[middle:stop])
        rare = is_rare(decoder, min(lower, upper) / (lower + upper), max(lower, upper) / (lower + upper))
        start, stop = (middle, stop) if rare == (upper < lower) else (start, middle)
    return start


def rescale(v, level):
    if v >= 2.0**200 or (level < 0 and v >= 2.0**-100):
        return v / 2.0**100, level + 1
    if v <= 2.0**-200 or (level > 0 and v <= 2.0**100):
        return v * 2.0**100, level - 1
    return v, level


def mixture(decoder, coins, prior, n):
    weights, bits = [(w, 0) for w in prior], []
    for _ in range(n):
        pairs = list(zip(weights, coins, strict=True))
        zero, one = in_order(w * (1 - t) for (w, _), t in pairs), in_order(w * t for (w, _), t in pairs)
        bits.append(bit(decoder, zero / (zero + one)))
        weights = [rescale(w * (t / one if bits[-1] else (1 - t) / zero), level) for (w, level), t in pairs]
    return bits


@cache
def scaled_sums(r):
    """`B(j, r)` at index `j`, up to 128."""
    i = 1 / r if r else math.inf
    root = math.sqrt(i * (2 / math.pi))
    if r < 128:
        first = float(r**r / (math.factorial(r) * Fraction(math.e) ** r))
    else:
        first = root / (2 * (1 + i * (1 / 12 + i * (1 / 288 - i * (139 / 51840 + i * (571 / 2488320))))))
    if r < 1000:
        c = 1 + in_order(accumulate(range(1, 320), lambda u, h: u * (max(r - h, 0) / r), initial=1.0)) if r else 1
    else:
        c = (1 + i * (1 / 12 + i / 288)) / root + (2 / 3 - i * (4 / 135))
    sums = [None, first, first * c]
    for j in range(1, 127):
        sums.append(sums[j + 1] + r * (1 / j) * sums[j])
    return sums


def nml_counts(decoder, m, r):
    if m == 1:
        return [r]
    j, k = m // 2, m - m // 2
    c = choice(decoder, [scaled_sums(c)[j] * (1 / scaled_sums(r)[j]) * scaled_sums(r - c)[k] for c in range(r + 1)])
    return nml_counts(decoder, j, c) + nml_counts(decoder, k, r - c)


def uniform_counts(decoder, m, n):
    return [len(run) for run in bytes(draws(decoder, [n, m - 1], n + m - 1, replaced=False)).split(b"\1")]


def decode_counted(source, size, read_counts, replaced):
    values, is_bits = read_alphabet(source)
    n, decoder = 8 * size if is_bits else size, open_payload(source)
    if len(values) == 1:
        return bytes(values) * size
    symbols = draws(decoder, read_counts(decoder, len(values), n), n, replaced=replaced)
    return np.packbits(symbols).tobytes() if is_bits else bytes(values[symbol] for symbol in symbols)


def decode_nml(source, size):
    return decode_counted(source, size, nml_counts, replaced=False)


def decode_two_part(source, size):
    return decode_counted(source, size, uniform_counts, replaced=True)


def chances(t, n):
    """`g(j) / G`, by `j`."""
    z, reach = math.floor(n * t), 18 * (math.isqrt(n) + 1) if 0 < t < 1 else 0
    g = {z: 1.0}
    for j in range(z, min(z + reach, n)):
        g[j + 1] = g[j] * ((n - j) / (j + 1) * (t / (1 - t)))
    for j in reversed(range(max(z - reach, 0), z)):
        g[j] = g[j + 1] * (1 / ((n - j) / (j + 1) * (t / (1 - t))))
    total = in_order(g[j] for j in sorted(g))
    return defaultdict(float, {j: value / total for j, value in g.items()})


def grid(kind, n):
    size = math.ceil(math.sqrt(n))
    for i in range(size):
        u, y = (i + 1 / 2) / size, 1
        x = u * (math.pi / 2)
        for h in range(12, 0, -1):
            y = 1 - y * (x * x) / (2 * h * (2 * h + 1))
        yield u if kind == 3 else (x * y) * (x * y)


def read_doubles(source, count):
    return struct.unpack(f"<{count}d", source.read(8 * count))


def decode_coins(source, size):
    kind = read_integer(source, 1)
    coins = list(grid(kind, 8 * size)) if kind > 2 else read_doubles(source, read_integer(source, 1) + 1)
    return tosses(open_payload(source), kind, coins, [1.0] * len(coins), 8 * size)


def decode_weighted_coins(source, size):
    kind, count = read_integer(source, 1), read_integer(source, 1) + 1
    coins = read_doubles(source, count)
    prior = read_doubles(source, count) if read_integer(source, 1) else [1.0] * count
    return tosses(open_payload(source), kind, coins, prior, 8 * size)


def tosses(decoder, kind, coins, prior, n):
    if kind == 2 or (kind == 1 and {0, 1} & set(coins)):
        members = [(w / in_order(prior), chances(t, n)) for w, t in zip(prior, coins, strict=True)]
        if kind == 2:
            weights = [max(g[j] for _, g in members) for j in range(n + 1)]
        else:
            weights = [in_order(share * g[j] for share, g in members) for j in range(n + 1)]
        ones = choice(decoder, [max(weight, FLOOR) for weight in weights])
        bits = draws(decoder, [n - ones, ones], n, replaced=False)
    elif kind == 1:
        bits = mixture(decoder, coins, prior, n)
    else:
        t = coins[choice(decoder, prior)]
        bits = mixture(decoder, [t], [1.0], n) if 0 < t < 1 else [int(t)] * n
    return np.packbits(bits).tobytes()


def decode_ctw(source, size):
    depth, decoder = read_integer(source, 1), open_payload(source)
    nodes, output = defaultdict(lambda: {0: 0, 1: 0, "beta": (1.0, 0)}), bytearray(depth)
    for _ in range(size):
        prefix = 1
        while prefix < 256:
            path = [nodes[prefix, bytes(output[len(output) - d :])] for d in range(depth + 1)]
            own = [[(node[b] + 1 / 2) * (1 / (node[0] + node[1] + 1)) for b in (0, 1)] for node in path]
            p = own[:]
            for d in reversed(range(depth)):
                beta = path[d]["beta"][0]
                p[d] = [(beta * own[d][b] + p[d + 1][b]) * (1 / (beta + 1)) for b in (0, 1)]
            b = bit(decoder, p[0][0])
            for d, node in enumerate(path):
                node[b] += 1
                if d < depth:
                    node["beta"] = rescale(node["beta"][0] * (own[d][b] / p[d + 1][b]), node["beta"][1])
            prefix = 2 * prefix + b
        output.append(prefix - 256)
    return bytes(output[depth:])


def decode_runs(source, size):
    read_varint(source)  # the memory
    directory = []
    for _ in range(read_varint(source)):
        method, length = read_integer(source, 1), read_varint(source)
        payload_length, recipe = (read_varint(source), source.read(read_varint(source))) if method else (length, b"")
        directory.append((method, length, payload_length, recipe))
    bodies = [(method, recipe + source.read(count), length) for method, length, count, recipe in directory]
    return b"".join(decode_body(method, body, length) if method else body for method, body, length in bodies)
