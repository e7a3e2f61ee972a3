"""The model `ar`: find the samples, choose the order, and store the block if that is shorter."""

import math
from dataclasses import replace
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.meter import Meter
from nmlzip.models.ar.method import MAX_ORDER, WORKING_MEMORY, encode_autoregression, has_code
from nmlzip.models.ar.orders import Regression, best_order, regressions
from nmlzip.models.base import Account, Block, Coded, Model
from nmlzip.models.exact import within_coder_bound
from nmlzip.models.options import Options
from nmlzip.models.signals.encoding import signal_memory
from nmlzip.models.signals.finding import find_signal, settle_hints
from nmlzip.models.signals.headers import stated_array
from nmlzip.models.signals.layout import Grid, SampleType, Signal
from nmlzip.models.signals.samples import Samples
from nmlzip.models.stored import store
from nmlzip.theory.autoregression import lengths_by_order

_BLOCK_SIZE: Final = 1 << 23


def _integer_signal(block: Block, options: Options) -> Signal:
    """The block's samples, or else its bytes."""
    signal = find_signal(block, options)
    if signal is not None and has_code(signal.type):
        return signal
    return Signal(0, len(block.data), SampleType("u", 1), Grid(), False)


def _fit(block: Block, signal: Signal) -> list[Regression]:
    return regressions(Samples(block.data[signal.start : signal.stop], signal.type), signal.grid.channels)


def _or_stored(coded: Coded, block: Block) -> Coded:
    return coded if coded.size < len(block.data) else store(block.data)


def _details(fits: list[Regression], order: int) -> dict[str, Any]:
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
        return signal_memory(size) + WORKING_MEMORY

    def encode(self, block: Block, options: Options) -> Coded:
        signal = _integer_signal(block, options)
        order = best_order(_fit(block, signal)) if options.order is None else options.order
        return _or_stored(encode_autoregression(block.data, signal, order), block)

    def account(self, block: Block, options: Options, costs: NDArray[np.float64] | None = None) -> Account:
        signal = _integer_signal(block, options)
        fits = _fit(block, signal)
        order = best_order(fits) if options.order is None else options.order
        meter = Meter(None if costs is None else costs[signal.start : signal.stop])
        coded = encode_autoregression(block.data, signal, order, meter)
        kept, within_bound = _or_stored(coded, block), within_coder_bound(coded, meter)
        if kept is not coded:
            stored_bits = 8.0 * len(block.data)
            meter = Meter(costs, ideal_bits=stored_bits, quantised_bits=stored_bits)
            if costs is not None:
                costs[:] = 8
        guarantee = "no larger than stored, and within the range coder's bound of the ideal length"
        return Account(kept, meter, within_bound, guarantee, details=_details(fits, order))


MODEL = AutoregressionModel()
