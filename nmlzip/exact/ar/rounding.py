"""Turn floats and 64-bit integers into integers that `ar` can code, so that a report can choose their order."""

import math
from typing import Final

import numpy as np

from nmlzip.methods.base import Bytes
from nmlzip.methods.shared.geometry import SampleType
from nmlzip.methods.shared.samples import Samples, float_values
from nmlzip.theory.special import Floats

ROUNDED: Final = SampleType("i", 4)
ROUNDING_BYTES: Final = 24  # for each byte of a block: several doubles a sample
_MOST_STEPS: Final = 1 << 30  # between an origin and any sample
_FINE_STEPS: Final = 1 << 26  # to the farthest sample, where the numbers have no step of their own
_MOST_DECIMALS: Final = 15
_LOOKED_AT_FIRST: Final = 64


def round_samples(samples: Samples, channels: int) -> tuple[Bytes, float, bool]:
    """The bytes of whole steps from each channel's first sample, the step, and whether that loses nothing.

    Numbers that were written with a few decimals keep exactly those. Others get a step in proportion to their spread.
    """
    numbers, sample = samples.at(slice(None)), samples.type
    firsts = np.arange(len(numbers)) % channels
    if sample.kind == "f":
        values = float_values(numbers, sample.width)
        if not (is_finite := np.isfinite(values)).all():
            raise ValueError(f"ar needs finite numbers, and one is {values[is_finite.argmin()]}; drop it or fill it in")
        with np.errstate(over="ignore", invalid="ignore"):
            offsets = values - values[firsts]
            own_step = _decimal_step(values, float(np.finfo(f"f{sample.width}").eps))
    else:
        whole = numbers.view(np.uint64) if sample.kind == "u" else numbers
        origins = whole[firsts]  # the distance is taken in integers, since doubles lose the last digits of a timestamp
        distances = (np.maximum(whole, origins) - np.minimum(whole, origins)).view(np.uint64)
        offsets, own_step = np.where(whole < origins, -1.0, 1.0) * distances, float(np.gcd.reduce(distances)) or 1.0
    reach = float(np.abs(offsets).max())
    if reach == math.inf:
        raise ValueError("ar needs numbers whose differences are finite")
    step = own_step if own_step and reach / own_step < _MOST_STEPS else reach / _FINE_STEPS or 1.0
    return np.rint(offsets / step).astype("<i4").view(np.uint8), step, step == own_step


def _decimal_step(values: Floats, epsilon: float) -> float | None:
    def is_whole(scaled: Floats) -> bool:
        slack = 2 * epsilon * np.abs(scaled)  # once that nears a step, any number would pass
        return bool(((np.abs(scaled - np.rint(scaled)) <= slack) & (slack < 1 / 8)).all())

    for decimals in range(_MOST_DECIMALS + 1):
        if is_whole(values[:_LOOKED_AT_FIRST] * 10**decimals) and is_whole(values * 10**decimals):
            return 1 / 10**decimals
    return None
