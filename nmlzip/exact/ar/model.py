"""The model `ar`: find the samples, choose the order, and store the block if that is shorter."""

import math
from dataclasses import replace
from typing import Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.meter import Meter
from nmlzip.detect.samples.encoding import samples_memory
from nmlzip.detect.samples.finding import find_samples, settle_hints
from nmlzip.detect.samples.headers import stated_array
from nmlzip.exact.ar.method import MAX_ORDER, WORKING_MEMORY, Baseline, Recipe, encode_autoregression, has_code
from nmlzip.exact.ar.orders import Regression, best_order, regressions
from nmlzip.exact.ar.rounding import ROUNDED, ROUNDING_BYTES, round_samples
from nmlzip.exact.common import within_coder_bound
from nmlzip.methods.base import Coded
from nmlzip.methods.shared.geometry import Grid, SampleRange, SampleType
from nmlzip.methods.shared.part import Part, or_stored
from nmlzip.methods.shared.samples import Samples
from nmlzip.models.base import Account, Details, Model
from nmlzip.models.cutting import Block
from nmlzip.models.options import Options, ReportOptions

_BLOCK_SIZE: Final = 1 << 23


def _rounds(options: Options) -> bool:
    return isinstance(options, ReportOptions) and bool(options.rounds)


def integer_samples(block: Block, located: SampleRange | None) -> SampleRange:
    """The block's samples, or else its bytes."""
    if located is not None and has_code(located.type):
        return located
    return SampleRange(0, len(block.data), SampleType("u", 1), Grid(), False)


def _fit(block: Block, located: SampleRange) -> list[Regression]:
    return regressions(Samples(block.data[located.start : located.stop], located.type), located.grid.channels)


def fitted_recipe(located: SampleRange, fits: list[Regression], order: int | None) -> Recipe:
    channels = located.grid.channels
    baselines = *(fit.baseline for fit in fits), *[Baseline(0, 1)] * (channels - len(fits))
    return Recipe(best_order(fits) if order is None else order, located.type, channels, baselines)


def _details(fits: list[Regression], order: int) -> Details:
    density, reference = np.sum([fit.lengths() for fit in fits], axis=0).tolist()
    return {
        "order": order,
        "samples": sum(fit.length for fit in fits),
        "density_bits_by_order": density,
        "reference_bits_by_order": [None if math.isnan(bits) else bits for bits in reference],
    }


class AutoregressionModel(Model):
    takes = ("order", "dtype", "shape", "rounds")

    def settle(self, options: Options) -> Options:
        options = settle_hints(options)
        if options.order is not None and not 0 <= options.order <= MAX_ORDER:
            raise ValueError(f"the order of ar must be from 0 to {MAX_ORDER}, not {options.order}")
        if options.dtype is not None and not _rounds(options) and not has_code(stated_array(options.dtype, ()).type):
            raise ValueError(
                f"model ar codes integers of up to 32 bits, not {np.dtype(options.dtype)}; "
                "use mix, or a report to choose the order"
            )
        return replace(options, block_size=options.block_size or _BLOCK_SIZE)

    def encoding_memory(self, options: Options, size: int) -> int:
        return samples_memory(size) + WORKING_MEMORY + _rounds(options) * ROUNDING_BYTES * size

    def encode(self, block: Block, options: Options) -> Coded:
        located = integer_samples(block, find_samples(block, options))
        coded = encode_autoregression(block.data, located, fitted_recipe(located, _fit(block, located), options.order))
        return or_stored(Part(len(block.data), coded, None), block.data).coded

    def account(self, block: Block, options: Options, costs: NDArray[np.float64] | None = None) -> Account:
        found = find_samples(block, options)
        if _rounds(options) and found is not None and found.is_stated and not has_code(found.type):
            return _rounded_account(block, found, options.order, costs)
        return _account(block, integer_samples(block, found), options.order, costs)


def _account(block: Block, located: SampleRange, order: int | None, costs: NDArray[np.float64] | None) -> Account:
    fits = _fit(block, located)
    recipe, meter = (
        fitted_recipe(located, fits, order),
        Meter(None if costs is None else costs[located.start : located.stop]),
    )
    coded = encode_autoregression(block.data, located, recipe, meter)
    within_bound = within_coder_bound(coded, meter)
    _, kept, kept_meter = or_stored(Part(len(block.data), coded, meter), block.data)
    assert kept_meter is not None
    if costs is not None and kept is not coded:
        costs[:] = kept_meter.costs
    guarantee = "no larger than stored, and within the range coder's bound of the ideal length"
    return Account(kept, kept_meter, within_bound, guarantee, details=_details(fits, recipe.order))


def _rounded_account(block: Block, found: SampleRange, order: int | None, costs: NDArray[np.float64] | None) -> Account:
    samples = Samples(block.data[found.start : found.stop], found.type)
    integers, step, is_exact = round_samples(samples, found.grid.channels)
    own_costs = None if costs is None else np.zeros(len(integers))
    account = _account(Block(integers), SampleRange(0, len(integers), ROUNDED, found.grid, True), order, own_costs)
    if costs is not None and own_costs is not None:
        costs[found.start : found.stop : found.type.width] = own_costs.reshape(-1, ROUNDED.width).sum(axis=1)
    account.details |= {"step": step, "is_exact": is_exact}
    return account


MODEL = AutoregressionModel()
