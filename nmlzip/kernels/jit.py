"""How kernels see a `State` and its arrays. Only kernel modules import this, since it imports Numba.

Four things differ from plain Numba:

- An index never wraps around: `span[-1]` is out of bounds.
- Every integer reads as int64, except that `u8` stays unsigned, and is truncated when written.
- Integer arithmetic wraps around.
- With NMLZIP_CHECK_INDEXES=1 every access is checked, vector loads included.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import from_dtype, njit, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
)

from nmlzip.kernels.state import Struct
from nmlzip.kernels.target import checks_indexes

# Names for annotations in kernels; Numba infers the real types.
Record: TypeAlias = Any
Span: TypeAlias = Any

Function = TypeVar("Function", bound=Callable[..., Any])
I8, I32, I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
KERNEL_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def _step(*, forceinline: bool) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        dispatcher = njit(forceinline=forceinline, **KERNEL_OPTIONS)(function)
        # Numba would compile a step again for each constant that it is called with.
        resolve = dispatcher.get_call_template
        dispatcher.get_call_template = lambda kinds, named: resolve(tuple(map(types.unliteral, kinds)), named)
        return cast(Function, dispatcher)

    return decorate


inline = _step(forceinline=True)  # marks a kernel or one of its steps, which cannot allocate
routine = _step(forceinline=False)  # a step that LLVM may keep apart, which compiles sooner if it has many callers


def _wrap_around(instruction: str, *operators: Callable[..., Any]) -> None:
    """Numba's own version promises LLVM that nothing overflows, and LLVM then folds hashes wrongly."""
    for function in operators:
        lower_builtin(function, types.int64, types.int64)(
            lambda context, builder, signature, args: getattr(builder, instruction)(*args)
        )


_wrap_around("add", operator.add, operator.iadd)
_wrap_around("sub", operator.sub, operator.isub)
_wrap_around("mul", operator.mul, operator.imul)


class SpanType(types.Type):
    def __init__(self, dtype: str) -> None:
        self.element = from_dtype(np.dtype(dtype))
        super().__init__(f"span<{self.element}>")


class RecordType(types.Type):
    def __init__(self, structure: Struct) -> None:
        self.structure = structure
        super().__init__(f"record<{id(structure)}>")


@register_model(SpanType)
class _SpanModel(models.StructModel):
    def __init__(self, manager: Any, span: SpanType) -> None:
        super().__init__(manager, span, [("data", types.CPointer(span.element)), ("length", types.int64)])


register_model(RecordType)(models.OpaqueModel)


def _widened(element: Any) -> Any:
    return types.int64 if isinstance(element, types.Integer) and element != types.uint64 else element


def make_span(context: Any, builder: Any, span: SpanType, data: Any, length: Any) -> Any:
    pointer = context.get_value_type(span.element).as_pointer()
    data = builder.inttoptr(data, pointer) if data.type == I64 else builder.bitcast(data, pointer)
    return cgutils.make_anonymous_struct(builder, [data, length])


def element_address(context: Any, builder: Any, signature: Any, args: Any, reach: int = 1) -> Any:
    """Address of `args[0][args[1]]`, from where `reach` elements are about to be used."""
    index = context.cast(builder, args[1], signature.args[1], types.int64)
    if checks_indexes() and reach:
        beyond = builder.icmp_signed(">", index, builder.sub(builder.extract_value(args[0], 1), I64(reach)))
        with cgutils.if_unlikely(builder, builder.or_(beyond, builder.icmp_signed("<", index, I64(0)))):
            context.call_conv.return_user_exc(builder, IndexError)
    return builder.gep(builder.extract_value(args[0], 0), [index], inbounds=bool(reach))


def _read(context: Any, builder: Any, address: Any, element: Any) -> Any:
    return context.cast(builder, builder.load(address, align=1), element, _widened(element))


@type_callable(operator.getitem)
def _type_getitem(_: Any) -> Any:
    return lambda span, index: _widened(span.element) if isinstance(span, SpanType) else None


@type_callable(operator.setitem)
def _type_setitem(_: Any) -> Any:
    return lambda span, index, value: types.none if isinstance(span, SpanType) else None


@type_callable(len)
def _type_len(_: Any) -> Any:
    return lambda span: types.int64 if isinstance(span, SpanType) else None


@lower_builtin(operator.getitem, SpanType, types.Integer)
def _getitem(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _read(context, builder, element_address(context, builder, signature, args), signature.args[0].element)


@lower_builtin(operator.setitem, SpanType, types.Integer, types.Any)
def _setitem(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    value = context.cast(builder, args[2], signature.args[2], signature.args[0].element)
    builder.store(value, element_address(context, builder, signature, args), align=1)
    return context.get_dummy_value()


@lower_builtin(len, SpanType)
def _len(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.extract_value(args[0], 1)


@infer_getattr
class _RecordFields(AttributeTemplate):
    key = RecordType

    def generic_resolve(self, record: RecordType, name: str) -> Any:
        if (field := record.structure.fields.get(name)) is None:
            return None
        span = SpanType(field.dtype)
        return span if field.is_pointer or field.length is not None else _widened(span.element)


def _field_address(builder: Any, record: Any, offset: int, llvm_type: Any) -> Any:
    return builder.bitcast(builder.gep(record, [I64(offset)], inbounds=True), llvm_type.as_pointer())


@lower_getattr_generic(RecordType)
def _getattr(context: Any, builder: Any, record: RecordType, value: Any, name: str) -> Any:
    offset, dtype, length, is_pointer = record.structure.fields[name]
    span = SpanType(dtype)
    if is_pointer:
        pair = builder.load(_field_address(builder, value, offset, context.get_value_type(span)))
        pair.set_metadata("invariant.load", builder.module.add_metadata([]))  # only Python sets pointers
        return pair
    address = _field_address(builder, value, offset, context.get_value_type(span.element))
    if length is None:
        return _read(context, builder, address, span.element)
    return make_span(context, builder, span, address, I64(length))


@lower_setattr_generic(RecordType)
def _setattr(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    field = signature.args[0].structure.fields[name]
    value = context.cast(builder, args[1], signature.args[1], SpanType(field.dtype).element)
    builder.store(value, _field_address(builder, args[0], field.offset, value.type))


@intrinsic
def prefetch(_: Any, span: Any, index: Any) -> Any:
    """Start fetching `span[index]` into the cache. Any index is safe."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(element_address(context, builder, signature, args, reach=0), I8.as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [address.type, I32, I32, I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, I32(0), I32(3), I32(1)])

    return types.none(span, index), emit


@intrinsic
def eight_bytes(_: Any, span: Any, index: Any) -> Any:
    """`span[index : index + 8]` of a byte array, as a little-endian int64."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = element_address(context, builder, signature, args, reach=8)
        return builder.load(builder.bitcast(address, I64.as_pointer()), align=1)

    return types.int64(span, index), emit


@intrinsic
def pick(_: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """A choice between two numbers that stays a conditional move, for conditions that cannot be predicted."""
    result = if_true if isinstance(if_true, types.Float) else types.int64

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return result(types.boolean, result, result), emit


def _integer_instruction(emit: Callable[..., Any]) -> Any:
    @intrinsic
    def instruction(_: Any, left: Any, right: Any) -> Any:
        return types.int64(types.int64, types.int64), lambda context, builder, signature, args: emit(builder, *args)

    return instruction


# Both read their int64 arguments as unsigned.
shift_down = _integer_instruction(ir.IRBuilder.lshr)
divide = _integer_instruction(ir.IRBuilder.udiv)


@intrinsic
def bit_length(_: Any, value: Any) -> Any:
    """`int.bit_length` of a value read as unsigned."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(I64(64), builder.ctlz(args[0], cgutils.false_bit))

    return types.int64(types.int64), emit


@intrinsic
def swap_bytes(_: Any, value: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, args: builder.bswap(args[0])


@intrinsic
def trailing_zeros(_: Any, value: Any) -> Any:
    """64 for 0."""
    return types.int64(types.int64), lambda context, builder, _, args: builder.cttz(args[0], cgutils.false_bit)


@intrinsic
def put_eight_bytes(_: Any, span: Any, index: Any, value: Any) -> Any:
    """Write a little-endian int64 to `span[index : index + 8]` of a byte array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = element_address(context, builder, signature, args, reach=8)
        builder.store(args[2], builder.bitcast(address, I64.as_pointer()), align=1)

    return types.none(span, index, types.int64), emit


@intrinsic
def reverse_bits(_: Any, value: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, args: builder.bitreverse(args[0])


@intrinsic
def count_ones(_: Any, value: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, args: builder.ctpop(args[0])
