"""What the kernels for packed data need beyond the common toolchain."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from nmlzip.kernels.jit import I64, KERNEL_OPTIONS, Function, element_address


def _compiled_once(**options: bool) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        dispatcher = njit(**options, **KERNEL_OPTIONS)(function)
        resolve = dispatcher.get_call_template
        dispatcher.get_call_template = lambda kinds, named: resolve(tuple(map(types.unliteral, kinds)), named)
        return cast(Function, dispatcher)

    return decorate


# Numba compiles a step again for each constant that it is called with. These two decorators prevent that.
inline = _compiled_once(forceinline=True)  # otherwise like the toolchain's `@inline`
routine = _compiled_once(forceinline=False)  # LLVM may keep it apart, which compiles sooner if it has many callers


@intrinsic
def put_eight_bytes(_: Any, span: Any, index: Any, value: Any) -> Any:
    """Write a little-endian int64 to `span[index : index + 8]` of a byte array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = element_address(context, builder, signature, args, reach=8)
        builder.store(args[2], builder.bitcast(address, I64.as_pointer()), align=1)

    return types.none(span, index, types.int64), emit


@intrinsic
def trailing_zeros(_: Any, value: Any) -> Any:
    """64 for 0."""
    return types.int64(types.int64), lambda context, builder, _, args: builder.cttz(args[0], cgutils.false_bit)


@intrinsic
def reverse_bits(_: Any, value: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, args: builder.bitreverse(args[0])


@intrinsic
def count_ones(_: Any, value: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, args: builder.ctpop(args[0])


@intrinsic
def lane_bits(_: Any, mask: Any) -> Any:
    """A comparison of lanes as a number, with lane 0 in the lowest bit."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(mask.count)), I64)

    return types.int64(mask), emit
