"""A slow decoder for waves and arrays, written from docs/format/samples.md. It shares no code with nmlzip."""

import io
import math
from bisect import bisect_right
from collections import defaultdict
from itertools import accumulate, product

import numpy as np

from tests.exact.plain_decoder import U, read_integer, read_varint
from tests.methods.samples.plain_predictor import Predictor, bits_of, clamp

FULL = (2**24 - 64) * 64
WIDTHS = [1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 4, 4, 8, 16, 64]
SHARES = [940, 840, 720, 600, 480, 380, 510, 290, 160, 85, 65, 18, 8, 3, 1]
KNOTS = [0, *accumulate(width << 24 for width in WIDTHS[::-1] + WIDTHS)]
LEVELS = [FULL * below // (2 * sum(SHARES) + 10) for below in (0, *accumulate(SHARES[::-1] + SHARES))]


def unfold(folded):
    return folded >> 1 ^ -(folded & 1)


def wrap(number):
    return (number + 2**63) % 2**64 - 2**63


def read_signed(source):
    low = read_integer(source, 1)
    return unfold(low if low < 128 else low - 128 + 128 * read_varint(source))


def mark(key):
    return (key ^ key >> 32) & 0xFFFFFFFF


class RangeDecoder:
    def __init__(self, payload):
        self.words = iter(np.frombuffer(payload, "<u4").tolist())
        self.range, self.point = 2**64 - 1, next(self.words, 0) << 32 | next(self.words, 0)

    def unit(self):
        return self.point // (self.range >> 24) - 1

    def take(self, start, stop):
        scale = self.range >> 24
        self.point, self.range = self.point - scale * (start + 1), scale * (stop - start)
        if self.range < 2**32:
            self.point, self.range = self.point << 32 | next(self.words, 0), self.range << 32

    def bit(self, p):
        cut = 1 + int(p * (U - 2))
        bit = self.unit() >= cut
        self.take(*((cut, U) if bit else (0, cut)))
        return bit

    def uniform(self, largest):
        if not largest:
            return 0
        rest = max(largest.bit_length() - 18, 0)
        count = (largest >> rest) + 1
        digit = bisect_right(range(count), self.unit(), key=lambda digit: digit * U // count) - 1
        self.take(digit * U // count, (digit + 1) * U // count)
        return digit << rest | self.uniform(2**rest - 1)


def neighbours(grid, others):
    channels, columns, rows = grid
    spans = (range(3 if rows else 1), range(-6, 7), range(-6, 7)) if columns else ([0], [0], range(65))
    ranked = []
    for z, y, x, o in product(*spans, others):
        q = 4 * (x * x + y * y + z * z)
        ranked.append(
            (q * (channels if o and not columns else 1) + abs(o), ((z * rows + y) * columns + x) * channels + o)
        )
    distances = [distance for _, distance in sorted(ranked)] + [channels * step for step in range(1, 65)]
    return list(dict.fromkeys(distance for distance in distances if 1 <= distance <= 2**21))


class Series:
    """One series of keys, of at most one piece."""

    def __init__(self, source, grid, phase):
        form, has_fill = divmod(read_varint(source), 2)
        self.mantissa, self.extent, self.start = form - 1 if form else None, read_varint(source), read_signed(source)
        self.fill = read_signed(source) if has_fill else None
        self.predictor = Predictor(source.read(14), None if form else self.extent, is_wave=not grid[1])
        self.grid, self.phase, self.peers = grid, phase, neighbours(grid, [0])[:11]
        self.near = [neighbours(grid, range(channel, channel - grid[0], -1)) for channel in range(grid[0])]
        self.past = []  # key, value, error
        self.flags, self.tables = defaultdict(lambda: (0.5, 0)), defaultdict(lambda: (LEVELS, 0))
        self.next = 0

    def value(self, key):
        if self.mantissa is None:
            return float(key)
        exponent, fraction = divmod(key if key >= 0 else ~key, 2**self.mantissa)
        size = math.ldexp(1 + fraction / 2**self.mantissa, clamp(exponent - self.extent, -100, 40))
        return size if key >= 0 else -size

    def back(self, distance):
        return self.past[-distance] if distance <= len(self.past) else (self.start, self.value(self.start), 0.0)

    def pattern(self, key):
        return tuple(mark(self.back(peer)[0]) == mark(key) for peer in self.peers)

    def is_level(self, distance):
        marks = [[mark(self.back(distance + more - at)[0]) for at in range(16)] for more in (0, self.grid[0])]
        return marks[0] == marks[1]

    def flag(self, coder, *context):
        chance, uses = self.flags[context]
        bit = coder.bit(1 - chance)
        chance += (0.00001 + 0.99998 * bit - chance) / (min(uses, 1023) + 1.5)
        self.flags[context] = float(np.float32(chance)), uses + 1
        return bit

    def repeats(self, coder, count):
        (channels, columns, rows), done = self.grid, len(self.past)
        row = channels * columns
        if self.is_level(max(row, 16)) and max(self.next, channels) <= done <= count - 16:
            context, self.next = (done == self.next, self.is_level(max(row * rows or 2 * row, 32))), done + 16
            if self.flag(coder, "run", context):
                return 16
        return int(self.flag(coder, "flat", self.pattern(self.back(self.peers[0])[0])))

    def pass_over(self, key):
        (_, value, error), (_, other, other_error) = map(self.back, self.peers[:2])
        is_fill = key == self.fill
        self.past.append((key, (value + other) / 2, max(abs(error), abs(other_error))) if is_fill else (key, value, 0))

    def first(self, cell, b):
        if self.mantissa is None:
            return cell << b
        magnitude = max(bits_of(abs(cell) * 2.0**b) - (1023 - self.extent << 52), 0) >> 52 - self.mantissa
        return 0 if not cell else magnitude if cell > 0 else ~magnitude

    def key(self, coder, mean, scale, situation, is_lesson):
        k = 0 if self.mantissa is None else max((bits_of(abs(mean)) >> 52) - 1023, -100) - self.mantissa
        f = math.frexp(scale)[1] - 1
        b = k if f - k <= 10 else f - 6
        centre, w = (mean + 2.0 ** (k - 1)) * 2.0**-b, max(scale * 2.0**-b, 1 / 16)
        home, stride = math.floor(centre), int(2**26 / w)
        table = situation, min((bits_of(w) >> 51) - (bits_of(1 / 16) >> 51), 19)
        levels, lessons = self.tables[table]
        units = [(level >> 6) + knot for knot, level in enumerate(levels)]
        lowest, highest = (
            end >> max(b, 0) for end in ((0, self.extent) if self.mantissa is None else (-(2**63), 2**63 - 1))
        )

        def below(cell):
            if not lowest < cell <= highest:
                return 0 if cell <= lowest else units[30]
            place = clamp(KNOTS[15] + (cell - home) * stride - int((centre - home) * stride), 0, KNOTS[30])
            j = min(bisect_right(KNOTS, place) - 1, 29)
            return units[j] + (units[j + 1] - units[j]) * (place - KNOTS[j]) // (KNOTS[j + 1] - KNOTS[j])

        if coder.unit() >= units[30]:
            coder.take(*(interval := (units[30], U)))
            n = coder.uniform(63)
            key = wrap(self.first(home, b) + unfold(2**n + coder.uniform(2**n - 1) if n else coder.uniform(1)))
        else:
            cells = range(home - 2**20, home + 2**20)
            cell = cells[bisect_right(cells, coder.unit(), key=below) - 1]
            coder.take(*(interval := (below(cell), below(cell + 1))))
            key = self.first(cell, b) + coder.uniform(self.first(cell + 1, b) - self.first(cell, b) - 1)
        if is_lesson:
            slope = np.float32(FULL) / np.float32(interval[1] - interval[0])
            targets = ((np.array(units) - interval[0]).astype("f4") * slope).clip(0, FULL).astype(int)
            levels += (targets - levels) >> min((lessons + 48).bit_length(), 11)
            self.tables[table] = levels.tolist(), lessons + 1
        return key

    def predicted(self, coder, situation):
        channels, columns, _ = self.grid
        column, channel = divmod(len(self.past) + self.phase * channels, channels)
        edge = column % columns if columns >= 4 and not 2 <= column % columns < columns - 2 else None
        taps = [distance for distance in self.near[channel] if distance != channels][: self.predictor.taps - 1]
        values = np.array([self.back(distance)[1] for distance in [*taps, channels]])
        errors = np.array([self.back(distance)[2] for distance in self.near[channel][:16]], "f4")
        steps = self.predictor.sample(channel, edge, situation, values, errors)
        mean, scale, is_lesson = next(steps)
        key = self.key(coder, mean, scale, situation, is_lesson)
        self.past.append((key, self.value(key), steps.send((key, self.value(key)))))

    def decode(self, coder, count):
        channels = self.grid[0]
        while len(self.past) < count:
            is_flat = all(self.pattern(self.back(self.peers[0])[0])[:4])
            was_fill = self.back(channels)[0] == self.fill
            if is_flat and (repeats := self.repeats(coder, count)):
                for _ in range(repeats):
                    self.pass_over(self.back(channels)[0])
            elif self.fill is not None and not (is_flat and was_fill) and self.flag(coder, self.pattern(self.fill)):
                self.pass_over(self.fill)
            else:
                self.predicted(coder, int(is_flat or was_fill))
        return [key for key, _, _ in self.past]


def read_mapping(source, grid, width):
    """A function that decodes a count of numbers."""
    kind, has_corrections = divmod(read_integer(source, 1), 2)
    parameter = read_varint(source) if kind else None
    if kind in (0, 2):
        base, (step, has_fill) = read_signed(source), divmod(read_varint(source), 2)
        fill = read_signed(source) if has_fill else None
    read_entries = read_mapping(source, (1, 0, 0), width) if kind == 3 else None
    phase = read_varint(source)
    series = [Series(source, grid, phase) for _ in range(1 + has_corrections)]

    def number(key, entries):
        if kind == 1:
            return key << parameter if key >= 0 else ~(~key << parameter)
        if kind == 3:
            return entries[key]
        if key == -1 and fill is not None:
            return fill
        if kind == 0:
            return wrap(base + key * step)
        magnitude = int(np.array(abs(base + key * step) / parameter, f"f{width}").view(f"i{width}"))
        return magnitude if base + key * step >= 0 else ~magnitude

    def decode(coder, count):
        entries = read_entries and read_entries(coder, parameter + 1)
        keys, corrections, *_ = *(each.decode(coder, count) for each in series), [64] * count
        return [wrap(number(key, entries) + more - 64) for key, more in zip(keys, corrections, strict=True)]

    return decode


def decode_signal(body, size):
    source = io.BytesIO(body)
    code = read_integer(source, 1)
    width, order, grid = code % 8 + 1, "big" if code & 8 else "little", [read_varint(source) for _ in range(3)]
    tail = source.read(size % width)
    numbers = read_mapping(source, grid, width)(RangeDecoder(source.read()), size // width)
    if code // 16 == 2:
        numbers = [number if number >= 0 else ~number + 2 ** (8 * width - 1) for number in numbers]
    return b"".join((number % 256**width).to_bytes(width, order) for number in numbers) + tail
