"""The mixer has no regret theorem, so its guarantee comes from falling back on codes that have one."""

from enum import Enum

from nmlzip.coding.meter import FLUSH_BITS, Meter, meter_like
from nmlzip.methods.base import Bytes
from nmlzip.methods.shared.part import Part


class Promise(Enum):
    KT = "no longer than stored, or than KT's bound at orders 0 to 2"
    FAST_LEVEL = "no longer than stored (levels 1 to 5 do not compare with KT)"
    QUICK_TEST = "no longer than stored (the quick test found the data already compressed)"


def _kt_part(data: Bytes, order: int, meter: Meter | None) -> Part:
    from nmlzip.exact.estimators.model import encode_estimator

    own = meter_like(meter, len(data))
    return Part(len(data), encode_estimator(data, "kt", order, own), own)


def kt_memory(size: int) -> int:
    from nmlzip.exact.alphabets import BYTES
    from nmlzip.exact.estimators.model import Code

    return Code("kt", 2, BYTES).memory(size)


def or_kt(best: Part, data: Bytes) -> Part:
    """The shortest of `best` and KT at orders 0 to 2. KT is run only where the counts say that it may win."""
    from nmlzip.exact.counting import kt_limits

    for ideal_bits, order in sorted((round(kt.ideal_bits), order) for order, kt in enumerate(kt_limits(data))):
        if ideal_bits < 8 * best.coded.size:
            rival = _kt_part(data, order, best.meter)
            # The guarantee is about payloads, so a shorter one wins even with a longer recipe.
            is_shorter = rival.coded.size < best.coded.size or len(rival.coded.payload) < len(best.coded.payload)
            if is_shorter and rival.coded.size <= len(data):
                best = rival
    return best


def limit_bits(promise: Promise, data: Bytes, payload_bits: int) -> float:
    """The longest payload that keeps the promise. KT's `Q + R` is measured only where the verdict depends on it."""
    from nmlzip.exact.counting import kt_limits

    limits = [8.0 * len(data)]
    for order, kt in enumerate(kt_limits(data) if promise is Promise.KT else []):
        overhead: float = FLUSH_BITS
        if payload_bits > kt.ml_bits + kt.bound_bits + overhead:
            _, coded, meter = _kt_part(data, order, Meter())
            assert meter is not None
            overhead = meter.overhead_bound(8 * len(coded.payload))
        limits.append(kt.ml_bits + kt.bound_bits + overhead)
    return min(limits)
