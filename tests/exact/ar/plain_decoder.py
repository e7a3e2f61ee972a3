"""A slow decoder for methods 8 and 13, written from docs/format/samples.md. It shares no code with nmlzip."""

import io
import math
from types import SimpleNamespace

import numpy as np

from tests.coding.reference import range_decoder
from tests.exact.plain_decoder import U, decode_symbol, read_integer, read_varint
from tests.methods.samples.plain_predictor import clamp

LN2, SQRT2 = math.log(2), math.sqrt(2)


def exp(x):
    x = max(x, -600)
    n = math.floor(x * (1 / LN2) + 0.5)
    r, y = x - n * LN2, 1
    for i in range(13, 0, -1):
        y = 1 + y * (r * (1 / i))
    return math.ldexp(y, n)


def series(r):
    y = 0
    for i in range(21, 0, -2):
        y = 1 / i + y * (r * r)
    return 2 * r * y


def log(x):
    n = math.frexp(x * SQRT2)[1] - 1
    w = math.ldexp(x, -n)
    return n * LN2 + series((w - 1) / (w + 1))


def log_tail(t, nu, norm):
    q = t * t
    y, x = q / (nu + q), q / nu
    height = -nu / 2 * (series(x / (2 + x)) if x < 0.4 else log(1 + x))
    if q < min(9, nu):
        terms = [1]
        while terms[-1] > 2**-54:
            i = len(terms) - 1
            terms.append(terms[-1] * (y * (nu + 1 + 2 * i) / (3 + 2 * i)))
        middle = norm * math.sqrt(y) * exp(height) * upwards(terms)
        return log(0.5 - middle if t > 0 else 0.5 + middle)
    above, below, z, a = 1, 1, nu / q, nu / 2
    for i in range(18, 0, -1):
        n = a + 2 * i
        below = above + z * i * (a + i - 0.5) / ((n - 1) * n) * below
        above = below + z * (i - 0.5) * (a + i - 1) / ((n - 2) * (n - 1)) * above
    result = height + log(norm / (nu * math.sqrt(y)) * (below / above))
    return result if t > 0 else log(1 - exp(result))


def upwards(terms):
    """Python's own `sum` of floats rounds otherwise from 3.12 on."""
    return np.cumsum([np.zeros(np.shape(terms)[1:]), *terms], axis=0)[-1]


def is_far(decoder, d, w):
    near, far = max(1 - exp(d), 2**-60), exp(d) * max(w, 2**-60)
    return decode_symbol(decoder, [0, 1 + math.floor(near / (near + far) * (U - 2)), U]) == 1


def decode_sample(decoder, limit, mu, s, nu, norm):
    m = math.floor(clamp(mu, -limit, limit - 2)) + 1
    g = m - 0.5 - mu
    is_upper = is_far(decoder, log_tail(abs(g) / s, nu, norm), 1) == (g > 0)
    g, lo, hi = (g, 0, limit - m) if is_upper else (-g, 0, m + limit)
    tail_lo, tail_hi, r = log_tail(g / s, nu, norm), -1e300, math.floor(clamp(s, 1, limit))
    while hi - lo > 1:
        j = min(lo + r, (lo + hi) >> 1)
        tail = log_tail((g + j) / s, nu, norm)
        if is_far(decoder, min(tail - tail_lo, 0), 1 - exp(min(tail_hi - tail, 0))):
            lo, tail_lo, r = j, tail, 2 * r
        else:
            hi, tail_hi = j, tail
    return m + lo if is_upper else m - 1 - lo


def decode_autoregression(method, body, size):
    source = io.BytesIO(body)
    k, code, channels = read_varint(source), read_integer(source, 1), read_varint(source) + 1
    width, order, is_signed = code % 8 + 1, "big" if code & 8 else "little", code // 16 == 1
    fits, terms = [], k + (method == 13)
    for _ in range(channels):
        o, a = 0, 1.0
        if method == 13:
            o, a = int.from_bytes(source.read(width), "little", signed=True), float(read_varint(source) + 1)
        start = {"b": np.zeros(terms), "V": np.eye(terms) * (1 / (a * a)), "S": a * a, "nu": 1, "N": 1 / math.pi}
        fits.append(SimpleNamespace(o=o, constant=[8 * a] * (method == 13), **start))
    before, after = (source.read(read_varint(source)) for _ in range(2))
    decoder = range_decoder(source.read())
    limit, last, output = 2 ** (8 * width - 1), np.zeros(k), before
    for index in range((size - len(before) - len(after)) // width):
        fit = fits[index % channels]
        u = np.append(fit.constant, last)
        mu, v = clamp(upwards(fit.b * u), -(2.0**100), 2.0**100), upwards(fit.V * u[:, None])
        c = clamp(upwards(v * u), 0, 2.0**100)
        x = decode_sample(decoder, limit, fit.o + mu, math.sqrt(fit.S * (1 + c) / fit.nu), fit.nu, fit.N)
        e, h = (x - fit.o) - mu, 1 / (1 + c)
        fit.b, fit.V, fit.S = fit.b + v * (e * h), fit.V - np.outer(v, v) * h, fit.S + e * e * h
        fit.N, fit.nu, last = fit.nu / (2 * math.pi * fit.N), fit.nu + 1, np.append(x - fit.o, last)[:k]
        output += (x if is_signed else x + limit).to_bytes(width, order, signed=is_signed)
    return output + after
