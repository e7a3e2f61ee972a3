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
from nmlzip.exact.ar.method import MAX_ORDER, WORKING_MEMORY, encode_autoregression, has_code
from nmlzip.exact.ar.orders import Regression, best_order, regressions
from nmlzip.exact.common import within_coder_bound
from nmlzip.methods.base import Coded
from nmlzip.methods.shared.geometry import Grid, SampleRange, SampleType
from nmlzip.methods.shared.part import Part, or_stored
from nmlzip.methods.shared.samples import Samples
from nmlzip.models.base import Account, Block, Details, Model
from nmlzip.models.options import Options
from nmlzip.theory.autoregression import lengths_by_order

_BLOCK_SIZE: Final = 1 << 23


def _integer_samples(block: Block, options: Options) -> SampleRange:
    """The block's samples, or else its bytes."""
    located = find_samples(block, options)
    if located is not None and has_code(located.type):
        return located
    return SampleRange(0, len(block.data), SampleType("u", 1), Grid(), False)


def _fit(block: Block, located: SampleRange) -> list[Regression]:
    return regressions(Samples(block.data[located.start : located.stop], located.type), located.grid.channels)


def _details(fits: list[Regression], order: int) -> Details:
    density, reference = np.sum([lengths_by_order(*fit) for fit in fits], axis=0).tolist()
    return {
        "order": order,
        "samples": sum(fit.length for fit in fits),
        "density_bits_by_order": density,
        "reference_bits_by_order": [None if math.isnan(bits) else bits for bits in reference],
    }


class AutoregressionModel(Model):
    takes = ("order", "dtype", "shape")

    def settle(self, options: Options) -> Options:
        options = settle_hints(options)
        if options.order is not None and not 0 <= options.order <= MAX_ORDER:
            raise ValueError(f"the order of ar must be from 0 to {MAX_ORDER}, not {options.order}")
        if options.dtype is not None and not has_code(stated_array(options.dtype, ()).type):
            raise ValueError(f"model ar codes integers of up to 32 bits, not {np.dtype(options.dtype)}; use mix")
        return replace(options, block_size=options.block_size or _BLOCK_SIZE)

    def encoding_memory(self, options: Options, size: int) -> int:
        return samples_memory(size) + WORKING_MEMORY

    def encode(self, block: Block, options: Options) -> Coded:
        located = _integer_samples(block, options)
        order = best_order(_fit(block, located)) if options.order is None else options.order
        coded = encode_autoregression(block.data, located, order)
        return or_stored(Part(len(block.data), coded, None), block.data).coded

    def account(self, block: Block, options: Options, costs: NDArray[np.float64] | None = None) -> Account:
        located = _integer_samples(block, options)
        fits = _fit(block, located)
        order = best_order(fits) if options.order is None else options.order
        meter = Meter(None if costs is None else costs[located.start : located.stop])
        coded = encode_autoregression(block.data, located, order, meter)
        within_bound = within_coder_bound(coded, meter)
        _, kept, kept_meter = or_stored(Part(len(block.data), coded, meter), block.data)
        assert kept_meter is not None
        if costs is not None and kept is not coded:
            costs[:] = kept_meter.costs
        guarantee = "no larger than stored, and within the range coder's bound of the ideal length"
        return Account(kept, kept_meter, within_bound, guarantee, details=_details(fits, order))


MODEL = AutoregressionModel()
