"""What samples cost `ar` once it has regressed on others. No file holds this code, so only its lengths are kept."""

import math

import numpy as np

from nmlzip.coding.meter import Meter
from nmlzip.detect.samples.finding import find_samples, stated_samples
from nmlzip.exact.ar.method import MAX_ORDER, encode_autoregression, has_code
from nmlzip.exact.ar.model import fitted_recipe, integer_samples
from nmlzip.exact.ar.orders import Regression, regressions
from nmlzip.exact.ar.rounding import ROUNDED, round_samples
from nmlzip.exact.common import within_coder_bound
from nmlzip.methods.base import Bytes
from nmlzip.methods.shared.geometry import SampleRange
from nmlzip.methods.shared.samples import Samples
from nmlzip.models.base import Details
from nmlzip.models.cutting import Block
from nmlzip.models.options import Options
from nmlzip.theory.special import Floats


def continue_samples(data: Bytes, given: Bytes, options: Options) -> tuple[Floats, Details, bool]:
    """The cost of each byte of `data`, the details, and whether the coder kept its bound.

    The origins and units come from the given samples, so a decoder would know them. Unless the order is stated, it is
    the one with the shortest conditional density, and the first sample pays to name it.
    """
    found = find_samples(Block(data), options)
    located = found if found is not None and found.is_stated else integer_samples(Block(data), found)
    earlier, sample, channels = _samples_like(located, given, options), located.type, located.grid.channels
    joined, start, details = (
        np.append(earlier, data[located.start : located.stop]),
        len(earlier) // sample.width,
        Details(),
    )
    if not has_code(sample):
        joined, details["step"], details["is_exact"] = round_samples(Samples(joined, sample), channels)
        sample = ROUNDED
    before = regressions(Samples(joined[: start * sample.width], sample), channels) if start else []
    fits = regressions(Samples(joined, sample), channels, [fit.baseline.unit for fit in before])
    densities = _density_bits(fits) - _density_bits(before)
    order = int(densities.argmin()) if options.order is None else options.order
    whole, spent = SampleRange(0, len(joined), sample, located.grid, True), np.zeros(len(joined))
    coded = encode_autoregression(joined, whole, fitted_recipe(whole, fits, order), meter := Meter(spent))
    by_sample, costs = spent.reshape(-1, sample.width)[start:].sum(axis=1), np.zeros(len(data))
    by_sample[0] += math.log2(MAX_ORDER + 1) * (options.order is None)
    costs[located.start : located.stop : located.type.width] = by_sample
    details |= {"order": order, "samples": len(by_sample), "density_bits_by_order": densities.tolist()}
    details["reference_bits_by_order"] = [None] * len(densities)
    return costs, details, within_coder_bound(coded, meter)


def _samples_like(located: SampleRange, given: Bytes, options: Options) -> Bytes:
    """The whole frames of `given`. Without a header of its own, it is taken to hold samples like those located."""
    width, channels = located.type.width, located.grid.channels
    if stated := stated_samples(Block(given), options):
        if stated.type != located.type or (options.dtype is None and stated.grid.channels != channels):
            raise ValueError("ar needs the given samples to have the type and the number of channels of the input's")
        given = given[stated.start : stated.stop]
    elif not located.is_stated:
        given = given[located.start % width :]
    return given[: len(given) - len(given) % (width * channels)]


def _density_bits(fits: list[Regression]) -> Floats:
    return sum((fit.lengths().density_bits for fit in fits), np.zeros(MAX_ORDER + 1))
