"""Plan a block, code its parts, and keep the promise that nothing simpler would have been shorter."""

from dataclasses import replace
from typing import TYPE_CHECKING, Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.meter import Meter, meter_like
from nmlzip.methods.base import Bytes, Coded
from nmlzip.methods.shared.part import Part
from nmlzip.mix import guarantee
from nmlzip.mix.cutting import MixCutter
from nmlzip.mix.findings import Findings
from nmlzip.mix.general import mixed_memory, mixed_part
from nmlzip.mix.guarantee import Promise
from nmlzip.mix.levels import LEVELS
from nmlzip.models.base import Account, Model
from nmlzip.models.cutting import Block, Cutter
from nmlzip.models.options import Options

if TYPE_CHECKING:
    from nmlzip.methods.mixer.live import LiveMixer

_SMALLEST_PLANNED: Final = 1 << 12  # a smaller block goes straight to the mixer, without even importing the planner
_POOR: Final = 5  # a record that shrinks less than so many times is also planned without its reference
_RSYNCABLE_BLOCK: Final = 1 << 23


def _is_planned(block: Block, options: Options) -> bool:
    findings = block.findings or Findings()
    if findings.primer is not None:
        return bool(findings.primer_ranges)
    if len(block.data) >= _SMALLEST_PLANNED or options.dtype is not None or findings.sources:
        return True
    if not LEVELS[options.level].planning.unpacks:
        return False
    from nmlzip.detect.packed.marks import find_marks

    return bool(len(find_marks(block.data)) or (findings.streams and findings.streams.opening))


def _encode(block: Block, options: Options, meter: Meter | None) -> tuple[Part, Promise]:
    level, is_noise = LEVELS[options.level], False
    if _is_planned(block, options):
        from nmlzip.mix.plan import Plan

        plan = Plan(block, options)
        part, is_noise = plan.encode(meter), plan.is_noise()
    elif block.findings and block.findings.primer is not None:
        from nmlzip.mix.given import primed_part

        part = primed_part(block.data, block.findings.primer, None, level, meter)
        if len(block.data) >= _SMALLEST_PLANNED and _POOR * part.coded.size > len(block.data):  # perhaps not text
            alone = block._replace(findings=block.findings._replace(primer=None))
            rival, _ = _encode(alone, options, meter_like(meter, len(block.data)))
            part = min(part, rival, key=lambda each: each.coded.size)
    else:
        part = mixed_part(block.data, level, meter)
    if is_noise:
        return part, Promise.QUICK_TEST
    if not level.compares_with_kt:
        return part, Promise.FAST_LEVEL
    return guarantee.keep_promise(part, block.data)


class Mix(Model):
    takes = ("dtype", "shape", "window", "rsyncable", "given")

    def settle(self, options: Options) -> Options:
        if options.dtype is not None or options.shape is not None:
            from nmlzip.detect.samples.finding import settle_hints

            options = settle_hints(options)
        if options.rsyncable and options.window:
            raise ValueError("rsyncable blocks are independent, so they take no window")
        level, window = LEVELS[options.level], options.window
        if window is None:  # whoever asks for smaller blocks wants them to stand alone
            window = 0 if options.block_size or options.rsyncable else level.window
        block_size = options.block_size or (_RSYNCABLE_BLOCK if options.rsyncable else level.block_size)
        return replace(options, block_size=block_size, window=window)

    def cutter(self, options: Options) -> Cutter:
        return MixCutter(options)

    def live(self, data: Bytes, options: Options, current: "LiveMixer | None") -> "LiveMixer | None":
        if options.dtype is not None or options.rsyncable:
            return None
        from nmlzip.mix.live import live_mixer

        return live_mixer(data, options, current)

    def encoding_memory(self, options: Options, size: int) -> int:
        level = LEVELS[options.level]
        needs = [mixed_memory(level, size)]
        if size >= _SMALLEST_PLANNED or options.dtype is not None:
            from nmlzip.mix.plan import planned_memory

            needs.append(planned_memory(level, size))
        if options.given is not None:
            from nmlzip.mix.given import primed_memory

            needs.append(2 * size + primed_memory(level, size, len(options.given.data)))
        if level.compares_with_kt:
            needs.append(size + guarantee.kt_memory(size))
        return max(needs)

    def usual_memory(self, options: Options, most: int) -> int:
        """A deep network's tables are always there. Otherwise most of the estimate is for data that is rare."""
        return most if LEVELS[options.level].mixing.selectors else most // 2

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
