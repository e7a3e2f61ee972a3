"""The sections Prediction and Learning of docs/format/samples.md, in plain NumPy."""

import math
import struct
from collections import defaultdict
from types import SimpleNamespace

import numpy as np

single = np.float32


def bits_of(double):
    return struct.unpack("<q", struct.pack("<d", double))[0]


def double_of(bits):
    return struct.unpack("<d", struct.pack("<q", bits))[0]


def clamp(value, low, high):
    return min(value, high) if value > low else low


def rate(code):
    return (8 - code % 4) / (8 << code // 4)


def dot(left, right):
    lanes = sum((left * right).reshape(-1, 16))
    while len(lanes) > 1:
        lanes = lanes[: len(lanes) // 2] + lanes[len(lanes) // 2 :]
    return float(lanes[0])


class Fit:
    def __init__(self, taps, period, forgetting, ridge):
        self.period, self.keep, self.ridge = period, 1 - rate(forgetting), 256 * rate(ridge)
        self.weights, self.matrix, self.rows = np.zeros(taps), np.zeros((taps, taps)), []
        self.skip = self.next_solve = 0

    def learn(self, row):
        self.rows.append(row)
        count = len(self.rows)
        if count % 8 == 0:
            self.matrix = sum((np.outer(row, row) for row in self.rows[-8:]), self.matrix * self.keep)
            if count >= self.next_solve:
                self.next_solve = count + min(count >> 2, 8 * self.period)
                self.solve()

    def solve(self):
        x, y, last = [], [], len(self.weights) - 1
        for j, row in enumerate(self.matrix[:last]):
            halves = [row, 0]
            for k in range(j):
                halves[k % 2] = halves[k % 2] - x[k] * y[k][j]
            x.append(np.where(np.arange(last + 1) >= j, halves[0] + halves[1], 0))
            y.append(x[j] * (1 / (abs(x[j][j]) + (self.ridge + row[j] * 2.0**-44))))
        for j in reversed(range(last)):
            self.weights[j] = y[j][last]
            for k in range(last - 1, j, -1):
                self.weights[j] -= y[j][k] * self.weights[k]


class Filter:
    def __init__(self, length, code):
        self.weights, self.history = np.zeros((2, length), single)
        self.rate, self.tap_rates = rate(code), np.sqrt(length / 4 / np.arange(length, 0, -1)).astype(single)
        self.gain, self.energy = 1.0, 0.0

    def learn(self, target, output, error, s):
        m = 3 * s
        step = single(self.rate * clamp(target - output, -m, m) / (self.energy + 0.25 * m * m))
        self.weights += self.history * (step * self.tap_rates)
        oldest, newest = float(self.history[0]), float(single(clamp(target, -4 * m, 4 * m)))
        self.history, self.energy = (
            np.append(self.history[1:], single(newest)),
            abs(self.energy + newest * newest - oldest * oldest),
        )
        self.gain += 2.0**-7 * clamp(error * (1 / s), -2, 2) * clamp(output * (1 / s), -1, 1)
        self.gain = clamp(self.gain, 0, 1.5)
        return target - output * self.gain


class Network:
    def __init__(self, units, inputs, code):
        mixed = [n * 0x9E3779B1 % 2**32 for n in range(1, units * inputs + 1)]
        noise = [(((g ^ g >> 15) * 0x85EBCA6B % 2**32 >> 16) / 32768 - 1) / 8 for g in mixed]
        self.weights = np.hstack(np.array(noise, single).reshape(-1, inputs, 32))
        self.a, self.b = np.zeros((2, units), single)
        self.rate, self.steps, self.usual = rate(code), 0, 0.0

    def run(self, inputs):
        self.inputs = inputs[: len(self.weights), None]
        self.activities = np.maximum(sum(self.weights * self.inputs), 0)
        return clamp(dot(self.activities, self.a), -64, 64), clamp(dot(self.activities, self.b), -4, 4)

    def learn(self, z, stretch, narrowing):
        self.steps += 1
        r = self.rate * (1 + 1600000 / (100000 + self.steps))
        r /= 1 + 8 * r * dot(self.activities, self.activities)
        p = z / math.sqrt(1 + 0.25 * z * z)
        q = min(p * z, 5) - 1
        big_p, big_q = single(r * p * min(narrowing, 1)), single(r * 0.7 * (0 if stretch == math.copysign(4, q) else q))
        self.weights += np.where(self.activities > 0, self.a * big_p + self.b * big_q, 0) * self.inputs
        self.a, self.b = (self.a + self.activities * big_p).clip(-2, 2), (self.b + self.activities * big_q).clip(-2, 2)


class Predictor:
    """`extent` is None for floats."""

    def __init__(self, tuning, extent, is_wave):
        sixteens, self.stride, *fit, spread_rate = tuning[:6]
        self.taps, self.spread_rate, self.extent = 16 * sixteens, rate(spread_rate), extent
        lengths = [*tuning[6:12:2], 0]
        stages = [(16 * tuning[6 + 2 * stage], tuning[7 + 2 * stage]) for stage in range(lengths.index(0))]
        share, first = 0.1 if is_wave else 0.9, 1 / 16 if extent is None else 1 + math.isqrt(extent) // 8
        self.fits = defaultdict(lambda: Fit(self.taps, *fit))
        self.blends = defaultdict(lambda: np.repeat([share / 16, (1 - share) / 16], 16).astype(single))
        self.channels = defaultdict(
            lambda: SimpleNamespace(means=np.full(16, first, single), filters=[Filter(*stage) for stage in stages])
        )
        self.network = tuning[12] and Network(32 * tuning[12], self.taps + (32 if is_wave else 24), tuning[13])
        self.range, self.least = ((-(2.0**41), 2.0**41), 2.0**-56) if extent is None else ((0.0, float(extent)), 1 / 16)

    def inputs(self, channel, errors, offsets, plain, outputs, s):
        i, loudness = 1 / s, bits_of(s) * 2.0**-52 - 1023 - self.network.usual
        self.network.usual += loudness * 2.0**-12
        t = (offsets * (i * 0.3)).astype(single).clip(-1e6, 1e6)
        level = plain / 4 if self.extent is None else (plain - self.extent / 2) * (4 / (self.extent + 1))
        last = (self.channels[channel].means * i - 1).clip(-2, 2) * 0.5
        last[:8:2], last[8 : 8 + len(outputs)] = (1, loudness * 0.5, level, min(channel, 2)), np.array(outputs) * i
        return np.concatenate([(errors * (i * 0.375)).clip(-2, 2), t / (abs(t) * 0.5 + 1), last.clip(-3, 3)])

    def sample(self, channel, edge, situation, values, errors):
        """Yields the mean, the scale and whether it is a lesson; is sent the key and value; yields the error."""
        fit, blend, own = self.fits[channel, edge], self.blends[channel, edge, situation], self.channels[channel]
        fit.skip -= 1
        is_lesson, sizes = fit.skip < 0 or situation, np.append(abs(errors), own.means)
        scale = s = clamp(dot(blend, sizes) + self.least, self.least, 2.0**56)
        anchor = float(values[-1])
        features = values - anchor
        linear = clamp(anchor + dot(features, fit.weights), -(2.0**62), 2.0**62)
        outputs, correction = [dot(each.weights, each.history) for each in own.filters], 0.0
        for output, each in zip(outputs, own.filters, strict=True):
            correction += output * each.gain
        mean = plain = clamp(linear + correction, *self.range)
        if self.network:
            shift, stretch = self.network.run(
                self.inputs(channel, errors, features - (plain - anchor), plain, outputs, s)
            )
            mean, scale = clamp(plain + shift * s, *self.range), s * double_of(int((stretch + 1023) * 2.0**52))

        key, value = yield mean, scale, is_lesson

        error, target = value - plain, value - linear
        is_beyond = self.extent is not None and ((key == 0 and value >= mean) or (key == self.extent and value <= mean))
        if self.network and not is_beyond:
            self.network.learn((value - mean) * (1 / scale), stretch, s * (1 / scale))
        for output, each in zip(outputs, own.filters, strict=True):
            target = each.learn(target, output, error, s)
        if is_lesson:
            step = self.spread_rate * (min(abs(error) * (1 / s), 6) - 1)
            blend[:] = np.maximum(blend + np.minimum(sizes * (1 / s), 8) * step * (blend + 0.01), 2.0**-14)
            variance = max(scale * scale, error * error / 16) + dot(features, features) * 2.0**-30
            fit.learn(np.append(features[:-1], value - anchor) * (1 / math.sqrt(variance)))
            fit.skip = 0 if len(fit.rows) < 256 else self.stride - 1
        own.means = np.minimum(own.means, 16 * own.means[4])
        own.means += (abs(error) - own.means) * np.array([rate(4 + 2 * n) for n in range(16)], single)
        yield error
