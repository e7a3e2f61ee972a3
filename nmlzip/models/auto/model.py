"""Plan a block, code its parts, and keep the promise that nothing simpler would have been shorter."""

from dataclasses import replace
from typing import Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.meter import Meter
from nmlzip.models import sections
from nmlzip.models.auto import guarantee
from nmlzip.models.auto.guarantee import Promise
from nmlzip.models.base import Account, Block, Coded, Model
from nmlzip.models.options import Options
from nmlzip.models.sections import Section

_SMALLEST_PLANNED: Final = 1 << 12  # a smaller block goes straight to the mixer, without even importing the planner
_FIRST_COMPARING_LEVEL: Final = 6
_LARGE_BLOCK_LEVEL: Final = 7
_BLOCK_SIZE: Final = 1 << 24  # doubled from that level on


def _is_planned(options: Options, size: int) -> bool:
    return size >= _SMALLEST_PLANNED or options.dtype is not None


def _encode(block: Block, options: Options, meter: Meter | None) -> tuple[Section, Promise]:
    if _is_planned(options, len(block.data)):
        from nmlzip.models.auto.plan import plan_block

        plan = plan_block(block, options)
        section, is_noise = plan.encode(block.data, options.level, meter), plan.is_noise()
    else:
        section, is_noise = sections.mixed_section(block.data, options.level, meter), False
    if is_noise:
        return section, Promise.QUICK_TEST
    if options.level < _FIRST_COMPARING_LEVEL:
        return section, Promise.FAST_LEVEL
    return guarantee.or_kt(section, block.data), Promise.KT


class Mix(Model):
    takes = ("dtype", "shape")

    def settle(self, options: Options) -> Options:
        if options.dtype is not None or options.shape is not None:
            from nmlzip.models.signals.finding import settle_hints

            options = settle_hints(options)
        return replace(options, block_size=options.block_size or _BLOCK_SIZE << (options.level >= _LARGE_BLOCK_LEVEL))

    def encoding_memory(self, options: Options, size: int) -> int:
        needs = [sections.mixed_memory(options.level, size)]
        if _is_planned(options, size):
            from nmlzip.models.auto.plan import planned_memory

            needs.append(planned_memory(options.level, size))
        if options.level >= _FIRST_COMPARING_LEVEL:
            needs.append(size + guarantee.kt_memory(size))
        return max(needs)

    def encode(self, block: Block, options: Options) -> Coded:
        return _encode(block, options, None)[0].coded

    def account(self, block: Block, options: Options, costs: NDArray[np.float64] | None = None) -> Account:
        (_, coded, meter), promise = _encode(block, options, Meter(costs))
        assert meter is not None
        if costs is not None:
            costs[:] = meter.costs
        payload_bits = 8 * len(coded.payload)
        limit = guarantee.limit_bits(promise, block.data, payload_bits)
        return Account(coded, meter, payload_bits <= limit, promise.value, details={"certificate_bits": limit})


MODEL = Mix()
