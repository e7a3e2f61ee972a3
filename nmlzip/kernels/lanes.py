"""Vectors of 16 or 32 numbers for kernels, as portable LLVM IR: every CPU computes the same bits.

Operators work lane by lane and keep the element type; a scalar operand is converted and repeated. A shift must be
by fewer bits than an element has, or LLVM's result is undefined.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, Final, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from nmlzip.kernels.jit import I32, I64, element_address
from nmlzip.kernels.target import has_feature

LANES: Final = 16
WIDE_LANES: Final = 32
Lanes: TypeAlias = Any  # for annotations in kernels


class LanesType(types.Type):
    def __init__(self, element: Any, count: int = LANES) -> None:
        self.element, self.count = element, count
        self.is_float = isinstance(element, types.Float)
        self.is_signed = self.is_float or getattr(element, "signed", False)
        self.bits = getattr(element, "bitwidth", 1)
        scalar = {32: ir.FloatType(), 64: ir.DoubleType()}[self.bits] if self.is_float else ir.IntType(self.bits)
        self.llvm = ir.VectorType(scalar, count)
        super().__init__(f"lanes<{count} {element}>")

    def of(self, element: Any) -> "LanesType":
        return LanesType(element, self.count)


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        super().__init__(manager, lanes, lanes.llvm)


def _shuffle(builder: Any, first: Any, second: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(I32, len(order)), list(order)))


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any, lanes: LanesType) -> Any:
    if isinstance(kind, LanesType):
        return value
    value = context.cast(builder, value, kind, lanes.element)
    value = builder.insert_element(ir.Constant(lanes.llvm, None), value, I32(0))
    return _shuffle(builder, value, value, [0] * lanes.count)


def _common_type(*kinds: Any) -> LanesType | None:
    """The one vector type among the operands; there is no implicit conversion between vectors."""
    vectors = {kind for kind in kinds if isinstance(kind, LanesType)}
    return vectors.pop() if len(vectors) == 1 else None


def _define(function: Callable[..., Any], emit: Callable[..., Any], result: Any = None) -> None:
    @type_callable(function)
    def _(context: Any) -> Any:
        return lambda left, right: (lanes := _common_type(left, right)) and lanes.of(result or lanes.element)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = next(kind for kind in signature.args if isinstance(kind, LanesType))
        operands = (_as_lanes(context, builder, *pair, lanes) for pair in zip(args, signature.args, strict=True))
        return emit(builder, lanes, *operands)

    for pair in (LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType):
        lower_builtin(function, *pair)(lower)


def _instruction(on_floats: str, on_signed: str, on_unsigned: str = "") -> Callable[..., Any]:
    def emit(builder: Any, lanes: LanesType, left: Any, right: Any) -> Any:
        name = on_floats if lanes.is_float else on_signed if lanes.is_signed else on_unsigned or on_signed
        return getattr(builder, name)(left, right)

    return emit


def _comparison(test: str) -> Callable[..., Any]:
    def emit(builder: Any, lanes: LanesType, left: Any, right: Any) -> Any:
        integers = builder.icmp_signed if lanes.is_signed else builder.icmp_unsigned
        return (builder.fcmp_ordered if lanes.is_float else integers)(test, left, right)

    return emit


def _selection(test: str) -> Callable[..., Any]:
    compare = _comparison(test)
    return lambda builder, lanes, left, right: builder.select(compare(builder, lanes, left, right), left, right)


def minimum(left: Lanes, right: Lanes) -> Lanes:
    """The smaller of each pair; `right` where either is NaN."""


def maximum(left: Lanes, right: Lanes) -> Lanes:
    """The larger of each pair; `right` where either is NaN."""


def saturating_sum(left: Lanes, right: Lanes) -> Lanes:
    """The sum of signed integers, held within their type's range."""


def upper_product(left: Lanes, right: Lanes) -> Lanes:
    """The upper half of each full product of integers."""


def rounded_product(left: Lanes, right: Lanes) -> Lanes:
    """`(left * right + 2**14) >> 15` of 32 signed 16-bit lanes. Unlike `upper_product`, it errs to neither side."""


def _rounded_product(builder: Any, lanes: LanesType, left: Any, right: Any) -> Any:
    """x86 has an instruction for exactly this, which LLVM does not find by itself."""
    for feature, name, count in ("avx512bw", "avx512.pmul.hr.sw.512", 32), ("avx2", "avx2.pmul.hr.sw", 16):
        if has_feature(feature):
            vector = ir.VectorType(ir.IntType(16), count)
            function = cgutils.get_or_insert_function(
                builder.module, ir.FunctionType(vector, [vector] * 2), f"llvm.x86.{name}"
            )
            parts = [
                builder.call(function, [_shuffle(builder, each, each, range(at, at + count)) for each in (left, right)])
                for at in range(0, lanes.count, count)
            ]
            return _shuffle(builder, parts[0], parts[-1], range(lanes.count))
    double = ir.VectorType(I32, lanes.count)
    product = builder.mul(builder.sext(left, double), builder.sext(right, double))
    half, shift = (ir.Constant(double, [value] * lanes.count) for value in (1 << 14, 15))
    return builder.trunc(builder.lshr(builder.add(product, half), shift), lanes.llvm)


def _saturating_sum(builder: Any, lanes: LanesType, left: Any, right: Any) -> Any:
    kind, name = ir.FunctionType(lanes.llvm, [lanes.llvm] * 2), f"llvm.sadd.sat.v{lanes.count}i{lanes.bits}"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [left, right])


def _upper_product(builder: Any, lanes: LanesType, left: Any, right: Any) -> Any:
    double, widen = ir.VectorType(ir.IntType(2 * lanes.bits), lanes.count), "sext" if lanes.is_signed else "zext"
    product = builder.mul(*(getattr(builder, widen)(factor, double) for factor in (left, right)))
    return builder.trunc(builder.lshr(product, ir.Constant(double, [lanes.bits] * lanes.count)), lanes.llvm)


_add = _instruction("fadd", "add")
for _operators, _emit in {
    (operator.add, operator.iadd): _add,
    (operator.sub, operator.isub): _instruction("fsub", "sub"),
    (operator.mul, operator.imul): _instruction("fmul", "mul"),
    (operator.truediv, operator.itruediv): _instruction("fdiv", ""),
    (operator.and_, operator.iand): _instruction("", "and_"),
    (operator.or_, operator.ior): _instruction("", "or_"),
    (operator.xor, operator.ixor): _instruction("", "xor"),
    (operator.lshift, operator.ilshift): _instruction("", "shl"),
    (operator.rshift, operator.irshift): _instruction("", "ashr", "lshr"),
}.items():
    for _operator in _operators:
        _define(_operator, _emit)
for _name, _test in {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">"}.items():
    _define(getattr(operator, _name), _comparison(_test), types.boolean)
_define(minimum, _selection("<"))
_define(maximum, _selection(">"))
_define(saturating_sum, _saturating_sum)
_define(upper_product, _upper_product)
_define(rounded_product, _rounded_product)


def _loader(count: int) -> Any:
    @intrinsic
    def load_lanes(_: Any, span: Any, index: Any) -> Any:
        """`span[index : index + count]`, in the array's own element type."""
        lanes = LanesType(span.element, count)

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            address = element_address(context, builder, signature, args, count)
            return builder.load(builder.bitcast(address, lanes.llvm.as_pointer()), align=1)

        return lanes(span, index), emit

    return load_lanes


load, load_wide = _loader(LANES), _loader(WIDE_LANES)


@intrinsic
def store(_: Any, span: Any, index: Any, value: Any) -> Any:
    """Write the lanes from `span[index]` on; the element types must agree."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = element_address(context, builder, signature, args, value.count)
        builder.store(args[2], builder.bitcast(address, value.llvm.as_pointer()), align=1)

    return types.none(span, index, value.of(span.element)), emit


@intrinsic
def repeat(_: Any, value: Any, dtype: Any) -> Any:
    """A scalar in every lane, as in `repeat(0, np.float32)`."""
    lanes = LanesType(dtype.instance_type)
    return lanes(value, dtype), lambda context, builder, _, args: _as_lanes(context, builder, args[0], value, lanes)


@intrinsic
def convert(_: Any, value: Any, dtype: Any) -> Any:
    """Each lane as another type. Floats round toward zero and must fit, or the result depends on the CPU."""
    target = value.of(dtype.instance_type)
    if value.is_float != target.is_float:
        instruction = "fptosi" if value.is_float else "sitofp" if value.is_signed else "uitofp"
    elif value.bits == target.bits:
        instruction = "bitcast"
    elif value.bits > target.bits:
        instruction = "fptrunc" if value.is_float else "trunc"
    else:
        instruction = "fpext" if value.is_float else "sext" if value.is_signed else "zext"
    return target(value, dtype), lambda context, builder, _, args: getattr(builder, instruction)(args[0], target.llvm)


@intrinsic
def reinterpret(_: Any, value: Any, dtype: Any) -> Any:
    """The same bits as another type of equal width; takes a scalar too."""
    target = value.of(dtype.instance_type) if isinstance(value, LanesType) else dtype.instance_type

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(target))

    return target(value, dtype), emit


@intrinsic
def where(_: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    """`numpy.where`; one of the two choices may be a scalar."""
    lanes = if_true if isinstance(if_true, LanesType) else if_false

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(
            args[0], *(_as_lanes(context, builder, args[i], signature.args[i], lanes) for i in (1, 2))
        )

    return lanes(mask, if_true, if_false), emit


@intrinsic
def count_true(_: Any, mask: Any) -> Any:
    """In how many lanes a comparison holds."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(builder.zext(builder.bitcast(args[0], ir.IntType(mask.count)), I64))

    return types.int64(mask), emit


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of 16 lanes, in a fixed order: the upper half is added to the lower, four times."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums = args[0]
        for half in 8, 4, 2, 1:
            lower, upper = (_shuffle(builder, sums, sums, range(start, start + half)) for start in (0, half))
            sums = _add(builder, value, lower, upper)
        return builder.extract_element(sums, I32(0))

    return value.element(value), emit


@intrinsic
def running_total(_: Any, value: Any) -> Any:
    """`numpy.cumsum` of 16 lanes, in a fixed order: each lane adds the one 1, 2, 4 and 8 places below it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums, zeros = args[0], ir.Constant(value.llvm, None)
        for step in 1, 2, 4, 8:
            sums = _add(builder, value, sums, _shuffle(builder, zeros, sums, range(LANES - step, 2 * LANES - step)))
        return sums

    return value(value), emit


@intrinsic
def ancestors(_: Any, nodes: Any) -> Any:
    """Read the lanes as a binary heap from lane 1. For each depth: in every lane, the node above that leaf."""
    depths = nodes.count.bit_length() - 1

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        orders = ([nodes.count + leaf >> depths - depth for leaf in range(nodes.count)] for depth in range(depths))
        shuffled = [_shuffle(builder, args[0], args[0], order) for order in orders]
        return context.make_tuple(builder, signature.return_type, shuffled)

    return types.UniTuple(nodes, depths)(nodes), emit


@intrinsic
def lane_numbers(_: Any, like: Any) -> Any:
    """0, 1, 2 and so on, in the type of `like`."""
    return like(like), lambda *_: ir.Constant(like.llvm, list(range(like.count)))


@intrinsic
def lane_bits(_: Any, mask: Any) -> Any:
    """A comparison of lanes as a number, with lane 0 in the lowest bit."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(mask.count)), I64)

    return types.int64(mask), emit
