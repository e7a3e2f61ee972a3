"""Plan a block, code its parts, and keep the promise that nothing simpler would have been shorter."""

from dataclasses import replace
from typing import Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.meter import Meter
from nmlzip.methods.base import Coded
from nmlzip.methods.shared.part import Part
from nmlzip.mix import guarantee
from nmlzip.mix.general import mixed_memory, mixed_part
from nmlzip.mix.guarantee import Promise
from nmlzip.mix.levels import LEVELS
from nmlzip.models.base import Account, Block, Model
from nmlzip.models.options import Options

_SMALLEST_PLANNED: Final = 1 << 12  # a smaller block goes straight to the mixer, without even importing the planner


def _is_planned(options: Options, size: int) -> bool:
    return size >= _SMALLEST_PLANNED or options.dtype is not None


def _encode(block: Block, options: Options, meter: Meter | None) -> tuple[Part, Promise]:
    level = LEVELS[options.level]
    if _is_planned(options, len(block.data)):
        from nmlzip.mix.plan import plan_block

        plan = plan_block(block, options)
        part, is_noise = plan.encode(block.data, level, meter), plan.is_noise()
    else:
        part, is_noise = mixed_part(block.data, level, meter), False
    if is_noise:
        return part, Promise.QUICK_TEST
    if not level.compares_with_kt:
        return part, Promise.FAST_LEVEL
    return guarantee.keep_promise(part, block.data)


class Mix(Model):
    takes = ("dtype", "shape")

    def settle(self, options: Options) -> Options:
        if options.dtype is not None or options.shape is not None:
            from nmlzip.detect.samples.finding import settle_hints

            options = settle_hints(options)
        return replace(options, block_size=options.block_size or LEVELS[options.level].block_size)

    def encoding_memory(self, options: Options, size: int) -> int:
        level = LEVELS[options.level]
        needs = [mixed_memory(level, size)]
        if _is_planned(options, size):
            from nmlzip.mix.plan import planned_memory

            needs.append(planned_memory(level, size))
        if level.compares_with_kt:
            needs.append(size + guarantee.kt_memory(size))
        return max(needs)

    def encode(self, block: Block, options: Options) -> Coded:
        return _encode(block, options, None)[0].coded

    def account(self, block: Block, options: Options, costs: NDArray[np.float64] | None = None) -> Account:
        part, promise = _encode(block, options, Meter(costs))
        _, coded, meter = part
        assert meter is not None
        if costs is not None:
            costs[:] = meter.costs
        is_kept, limit = guarantee.is_kept(promise, part, block.data)
        return Account(coded, meter, is_kept, promise.value, details={"certificate_bits": limit})


MODEL = Mix()
