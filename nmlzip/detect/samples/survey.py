"""Look the samples over, and choose the mapping that gives the densest keys."""

from collections.abc import Iterable
from math import gcd
from typing import Final, NamedTuple

import numpy as np

from nmlzip.coding import watch
from nmlzip.methods.samples.mappings import (
    FILL_KEY,
    MANTISSA_BITS,
    MAX_PALETTE,
    NO_CORRECTION,
    Floats,
    Fractions,
    Mapping,
    Multiples,
    Palette,
    nearest_multiples,
)
from nmlzip.methods.samples.recipe import MAX_EXPONENT, MAX_EXTENT, Series
from nmlzip.methods.shared.samples import Numbers, Samples, float_numbers, float_values

_PROBES: Final = 1 << 14
_DIVISORS: Final = np.array(sorted({*(1 << bits for bits in range(32)), *(10**digits for digits in range(13)), 32767}))
_NEAR: Final = 2  # floats, between a sample and the fraction that it stands for
_CORRECTIONS: Final = Series(None, 2 * NO_CORRECTION, NO_CORRECTION, NO_CORRECTION)


class Keying(NamedTuple):
    mapping: Mapping
    series: list[Series]


def _find_fill(probes: Numbers, samples: Samples) -> int | None:
    """The commonest value, if it is common and lies well away from the rest."""
    values, counts = np.unique(probes, return_counts=True)
    fill = int(values[counts.argmax()])
    rest = np.sort(probes[probes != fill])
    if counts.max() < 2 + len(probes) // 500 or not len(rest):
        return None
    ends = np.array([rest[len(rest) // 500], rest[-1 - len(rest) // 500], fill])
    low, high, value = (float_values(ends, samples.type.width) if samples.type.kind == "f" else ends).tolist()
    return None if low - (high - low) / 4 - 1 <= value <= high + (high - low) / 4 + 1 else fill


def _span(batches: Iterable[Numbers]) -> tuple[int, int, int]:
    """The lowest number, the step that all keep to, and how many steps up the highest is."""
    bounds: list[int] = []
    step = 0
    for batch in batches:
        watch.current().check()
        if len(batch):
            bounds += int(batch.min()), int(batch.max())
            for part in batch[:64], batch:  # the first few usually settle it
                step = step if step == 1 else gcd(step, int(np.gcd.reduce(part - bounds[0])))
    low, high = min(bounds, default=0), max(bounds, default=0)
    if high - low >= MAX_EXTENT:  # differences wrap around, so steps mean nothing
        return low, 1, MAX_EXTENT
    return low, step or 1, (high - low) // (step or 1)


def _integer_keying(mapping: Mapping, highest: int, first: Numbers, fill: int | None) -> Keying:
    return Keying(mapping, [Series(None, highest, int(mapping.split(first)[0][0]), fill)])


def _as_multiples(samples: Samples, first: Numbers, fill: int | None) -> Keying:
    low, step, highest = _span(batch if fill is None else batch[batch != fill] for batch in samples)
    if highest == MAX_EXTENT:  # a sample's key might be the fill's
        fill = None
    return _integer_keying(Multiples(low, step, fill), highest, first, None if fill is None else FILL_KEY)


def _as_floats(samples: Samples, probes: Numbers, fill: int | None) -> Keying:
    mantissa_bits = MANTISSA_BITS[samples.type.width]
    used = 1 << mantissa_bits
    for batch in samples:
        used |= int(np.bitwise_or.reduce(batch ^ batch >> 63))
    unused_bits = (used & -used).bit_length() - 1
    if fill is None and np.count_nonzero(probes == 0) > len(probes) // 200:
        fill = 0  # among floats, zero is far from everything
    exponents = np.sort(np.append((probes ^ probes >> 63)[probes != 0] >> mantissa_bits, 1))
    series = Series(
        mantissa_bits - unused_bits,
        min(int(exponents[len(exponents) * 3 // 4]), MAX_EXPONENT),
        int(probes[0]) >> unused_bits,
        None if fill is None else fill >> unused_bits,
    )
    return Keying(Floats(unused_bits), [series])


def _misses(numbers: Numbers, width: int, divisor: int | Numbers) -> tuple[Numbers, Numbers]:
    """The nearest numerators, and by how many floats their fractions miss."""
    multiples = nearest_multiples(numbers, width, divisor)
    return multiples, abs(float_numbers(multiples / divisor, width) - numbers).view(np.uint64).clip(0, 255).astype(
        np.int64
    )


def _find_divisor(probes: Numbers, width: int, tolerance: int) -> int | None:
    """The smallest divisor that nearly all probes fit, and that is too small for them to fit by chance."""
    probes = np.unique(probes)
    probes = probes[:: 1 + len(probes) // 256]
    multiples, misses = _misses(probes, width, _DIVISORS[:, None])
    fits = np.count_nonzero(misses <= tolerance, axis=1) >= 0.95 * len(probes)
    is_coarse = abs(multiples) < 1 << MANTISSA_BITS[width] - 1 - 2 * tolerance
    usable = fits & (2 * np.count_nonzero(is_coarse, axis=1) > len(probes))
    return int(_DIVISORS[usable.argmax()]) if usable.any() else None


def _as_fractions(samples: Samples, probes: Numbers, fill: int | None, tolerance: int) -> Keying | None:
    width = samples.type.width
    divisor = _find_divisor(probes, width, tolerance)
    if divisor is None:
        return None
    largest = 16 * int(abs(nearest_multiples(probes, width, divisor)).max()) + 16
    is_exact = True

    def numerators(batch: Numbers) -> Numbers:
        nonlocal is_exact
        multiples, misses = _misses(batch if fill is None else batch[batch != fill], width, divisor)
        is_usual = (misses <= _NEAR) & (abs(multiples) <= largest)
        is_exact = is_exact and bool(is_usual.all()) and not misses.any()
        return multiples[is_usual]

    low, step, highest = _span(map(numerators, samples))
    mapping = Fractions(width, divisor, Multiples(low, step, None), highest, fill)
    keying = _integer_keying(mapping, highest, probes[:1], None if fill is None else FILL_KEY)
    return keying if is_exact else Keying(mapping, [*keying.series, _CORRECTIONS])


def _has_gaps(keys: Numbers) -> bool:
    """Whether most keys are common ones, and the common ones often have no neighbour."""
    values, counts = np.unique(keys, return_counts=True)
    counts[counts.argmax()] = 0  # a background says nothing about the rest
    common = np.where(counts[:-1] >= 4, counts[:-1], 0)
    return bool(2 * common.sum() > counts[:-1].sum() and 8 * common[np.diff(values) > 1].sum() > common.sum())


def _as_palette(samples: Samples, probes: Numbers, fill: int | None) -> Keying | None:
    values = probes[:1]
    for batch in samples:
        watch.current().check()
        values = np.sort(np.concatenate([values, batch]))
        values = values[np.append(True, values[1:] != values[:-1])]
        if len(values) > min(samples.count // 3, MAX_PALETTE):
            return None
    fill_key = None if fill is None else int(np.searchsorted(values, fill))
    return _integer_keying(Palette(values), len(values) - 1, probes[:1], fill_key)


def plain_keying(samples: Samples) -> Keying:
    probes = samples.scattered(_PROBES)
    return _as_floats(samples, probes, None) if samples.type.kind == "f" else _as_multiples(samples, probes[:1], None)


def best_keying(samples: Samples) -> Keying:
    probes = samples.scattered(_PROBES)
    fill = _find_fill(probes, samples)
    if fill is not None:
        probes = probes[probes != fill]
    is_float = samples.type.kind == "f"
    keying = _as_fractions(samples, probes, fill, 0) if is_float else _as_multiples(samples, probes[:1], fill)
    if keying is None or _has_gaps(keying.mapping.split(probes)[0]):
        keying = _as_palette(samples, probes, fill) or keying
    return keying or _as_fractions(samples, probes, fill, _NEAR) or _as_floats(samples, probes, fill)
