"""Arithmetic that the steps share. All of it is exact or correctly rounded, so every CPU agrees."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from nmlzip.kernels.jit import I32, I64, element_address, inline
from nmlzip.kernels.lanes import LANES, Lanes, LanesType, maximum, minimum, reinterpret


@intrinsic
def gather(_: Any, span: Any, origin: Any, distances: Any, first: Any) -> Any:
    """`span[origin - distances[first : first + 16]]`."""
    lanes = LanesType(span.element)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def read(argument: int, index: Any) -> Any:
            lookup = span.element(signature.args[argument], signature.args[1])
            return builder.load(element_address(context, builder, lookup, (args[argument], index)))

        result = ir.Constant(lanes.llvm, None)
        for lane in range(LANES):
            distance = read(2, builder.add(args[3], I64(lane)))
            result = builder.insert_element(result, read(0, builder.sub(args[1], distance)), I32(lane))
        return result

    return lanes(span, origin, distances, origin), emit


@inline
def clamp(value: float, low: float, high: float) -> float:
    """NaN becomes `low`."""
    value = value if value > low else low
    return value if value < high else high


@inline
def clamp_lanes(values: Lanes, limit: float) -> Lanes:
    return minimum(maximum(values, -limit), limit)


@inline
def magnitudes(values: Lanes) -> Lanes:
    return reinterpret(reinterpret(values, np.int32) & 0x7FFFFFFF, np.float32)


@inline
def floor(value: float) -> int:
    whole = int(value)
    return whole - (whole > value)


@inline
def power_of_two(exponent: int) -> float:
    return reinterpret((exponent + 1023) << 52, np.float64)


@inline
def exponent_of(value: float) -> int:
    """`floor(log2(abs(value)))`, or -1023 for zero."""
    return (reinterpret(value, np.int64) >> 52 & 0x7FF) - 1023


@inline
def half_octaves(value: float) -> int:
    """Rises by one at each power of two and half-way between them."""
    return reinterpret(value, np.int64) >> 51


@inline
def rough_log2(value: float) -> float:
    """Exact at powers of two, and straight between them."""
    return reinterpret(value, np.int64) * 2.0**-52 - 1023


@inline
def rough_exp2(value: float) -> float:
    """The inverse of `rough_log2`."""
    return reinterpret(np.int64((value + 1023) * 2.0**52), np.float64)
