"""The range coder as a kernel sees it. An interval is `width >= 1` units from `start`, within `0..UNITS`."""

import numpy as np

from nmlzip.coding.coder import CHUNK, PRECISION, UNITS
from nmlzip.kernels.jit import Record, divide, inline, pick, shift_down


@inline
def has_room(coder: Record) -> bool:
    return (coder.count < CHUNK) & (coder.noted < CHUNK)


@inline
def quantile(coder: Record) -> int:
    """The unit that the next interval holds. Only for decoding; in `0..UNITS` even if the payload is damaged."""
    unit = divide(coder.point, shift_down(coder.range, PRECISION)) - 1
    return min(max(unit, 0), UNITS - 1)


@inline
def commit_if(coder: Record, decoding: bool, start: int, width: int, wanted: bool) -> None:
    """`commit`, or nothing, without a branch."""
    if decoding:  # constriction's RangeDecoder, step for step
        scale = shift_down(coder.range, PRECISION)
        point = pick(wanted, coder.point - scale * (start + 1), coder.point)
        span = pick(wanted, scale * width, coder.range)
        is_short = span >> 32 == 0
        coder.point = pick(is_short, point << 32 | coder.words[coder.words_used], point)
        coder.range = pick(is_short, span << 32, span)
        coder.words_used += is_short
    else:
        row = 3 * coder.count
        coder.rows[row], coder.rows[row + 1], coder.rows[row + 2] = start, width - 1, UNITS - start - width
    coder.count += wanted


@inline
def commit(coder: Record, decoding: bool, start: int, width: int) -> None:
    """Write the interval, or move past it."""
    commit_if(coder, decoding, start, width, True)


@inline
def note(coder: Record, position: int, probability: float, outcomes: int) -> None:
    """For the report: the unquantised probability of what just happened at byte `position`.

    `outcomes` is how many units the quantiser set aside so that no outcome is impossible.
    """
    if coder.measuring:
        at = coder.noted
        coder.positions[at], coder.probabilities[at], coder.reserved[at] = position, probability, outcomes + 2
        coder.noted = at + 1


@inline
def code_bit(coder: Record, decoding: bool, bit: int, p_zero: float, p_one: float, position: int) -> int:
    """Code one binary event, and return it. Both probabilities are given, since `1 - p` loses a tiny one."""
    cut = 1 + np.int64(p_zero * (UNITS - 2))
    if decoding:
        bit = int(quantile(coder) >= cut)
    commit(coder, decoding, pick(bit != 0, cut, 0), pick(bit != 0, UNITS - cut, cut))
    note(coder, position, p_one if bit else p_zero, 2)
    return bit
