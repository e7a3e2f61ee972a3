"""Multiply a few rows of bytes by one panel, where nearly all the time goes.

The sums are exact integers, so each CPU may use its own instructions and its own order.
"""

from collections.abc import Callable
from typing import Any, Final, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from nmlzip.kernels.jit import I8, I32, I64, Span, element_address, inline
from nmlzip.kernels.state import CACHE_LINE
from nmlzip.kernels.target import has_feature
from nmlzip.lm.layout import PANEL, TILE

_I16: Final = ir.IntType(16)
_GROUP: Final = 4  # the inputs that one lane of a dot product takes


def _splat(element: Any, count: int, value: int) -> Any:
    return ir.Constant(ir.VectorType(element, count), [value] * count)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _as_signed(builder: Any, weights: Any) -> Any:
    count = _GROUP * weights.type.count
    return builder.xor(builder.bitcast(weights, ir.VectorType(I8, count)), _splat(I8, count, -128))


# Each of these adds to each lane of `sums` the dot product of that lane's four bytes in `weights` and in `inputs`.


def _dot_vnni(builder: Any, sums: Any, weights: Any, inputs: Any) -> Any:
    """It takes the weights as unsigned, so it adds 128 times the inputs too."""
    return _call(builder, f"llvm.x86.avx512.vpdpbusd.{32 * sums.type.count}", sums.type, sums, weights, inputs)


def _dot_avx2(builder: Any, sums: Any, weights: Any, inputs: Any) -> Any:
    """One factor must be unsigned, so the weights' signs move to the inputs. No pair of products then saturates."""
    weights = _as_signed(builder, weights)
    sizes = _call(builder, "llvm.abs.v32i8", weights.type, weights, cgutils.false_bit)
    inputs = _call(builder, "llvm.x86.avx2.psign.b", weights.type, builder.bitcast(inputs, weights.type), weights)
    pairs = _call(builder, "llvm.x86.avx2.pmadd.ub.sw", ir.VectorType(_I16, 16), sizes, inputs)
    return builder.add(sums, _call(builder, "llvm.x86.avx2.pmadd.wd", sums.type, pairs, _splat(_I16, 16, 1)))


def _dot_arm(builder: Any, sums: Any, weights: Any, inputs: Any) -> Any:
    weights = _as_signed(builder, weights)
    inputs = builder.bitcast(inputs, weights.type)
    return _call(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", sums.type, sums, weights, inputs)


def _dot_anywhere(builder: Any, sums: Any, weights: Any, inputs: Any) -> Any:
    """The even bytes and then the odd ones, as 16-bit numbers: a pattern for which most CPUs have an instruction."""
    count = 2 * sums.type.count
    factors = [builder.bitcast(each, ir.VectorType(_I16, count)) for each in (_as_signed(builder, weights), inputs)]
    for shift in 8, 0:
        moved = (builder.shl(each, _splat(_I16, count, shift)) for each in factors)
        halves = (builder.ashr(each, _splat(_I16, count, 8)) for each in moved)
        products = builder.mul(*(builder.sext(each, ir.VectorType(I32, count)) for each in halves))
        orders = (ir.Constant(sums.type, list(range(first, count, 2))) for first in (0, 1))
        sums = builder.add(sums, builder.add(*(builder.shuffle_vector(products, products, each) for each in orders)))
    return sums


class _Unit(NamedTuple):
    """A CPU's dot product, and how many running sums its registers hold."""

    dot: Callable[..., Any]
    lanes: int
    vectors: int
    rows: int


def _best_unit() -> _Unit:
    if has_feature("avx512vnni"):
        return _Unit(_dot_vnni, 16, 4, 6)
    if has_feature("avxvnni"):
        return _Unit(_dot_vnni, 8, 2, 6)
    if has_feature("avx2"):
        return _Unit(_dot_avx2, 8, 2, 3)
    return _Unit(_dot_arm, 4, 4, 6) if has_feature("dotprod") else _Unit(_dot_anywhere, 4, 2, 3)


class _Tile:
    """Writes the function `multiply(panel, rows, depth, count, sums, ahead)`, which all callers share."""

    def __init__(self, function: Any, unit: _Unit) -> None:
        self._panel, self._rows, self._depth, count, self._sums, self._ahead = function.args
        self._unit, self._vector = unit, ir.VectorType(I32, unit.lanes)
        self._builder = builder = ir.IRBuilder(function.append_basic_block())
        end = function.append_basic_block()
        switch = builder.switch(count, end)
        for rows in range(1, TILE + 1):
            switch.add_case(I64(rows), case := function.append_basic_block())
            builder.position_at_end(case)
            columns = unit.lanes * unit.vectors
            with cgutils.for_range(builder, I64(PANEL // columns)) as loop:
                for first in range(0, rows, unit.rows):
                    self._fill(range(first, min(first + unit.rows, rows)), builder.mul(loop.index, I64(columns)))
            builder.branch(end)
        builder.position_at_end(end)
        builder.ret_void()

    def _address(self, kind: Any, base: Any, *terms: tuple[Any, int]) -> Any:
        for index, stride in terms:
            base = self._builder.gep(base, [self._builder.mul(index, I64(stride))])
        return self._builder.bitcast(base, kind.as_pointer())

    def _load(self, kind: Any, base: Any, *terms: tuple[Any, int]) -> Any:
        return self._builder.load(self._address(kind, base, *terms), align=1)

    def _repeat(self, value: Any) -> Any:
        first = self._builder.insert_element(self._vector(None), value, I32(0))
        return self._builder.shuffle_vector(first, first, self._vector(None))

    def _fill(self, rows: range, column: Any) -> None:
        """As many sums as the registers hold."""
        builder, unit, vector = self._builder, self._unit, self._vector
        places = [((column, _GROUP), (I64(index), _GROUP * unit.lanes)) for index in range(unit.vectors)]
        sums = {row: [cgutils.alloca_once_value(builder, vector(None)) for _ in places] for row in rows}
        with cgutils.for_range(builder, builder.udiv(self._depth, I64(_GROUP))) as loop:
            ahead = self._address(I8, self._ahead, (loop.index, CACHE_LINE))
            _call(builder, "llvm.prefetch.p0", ir.VoidType(), ahead, I32(0), I32(2), I32(1))
            weights = [self._load(vector, self._panel, (loop.index, _GROUP * PANEL), *place) for place in places]
            for row in rows:
                inputs = self._repeat(self._load(I32, self._rows, (self._depth, row), (loop.index, _GROUP)))
                for total, group in zip(sums[row], weights, strict=True):
                    builder.store(unit.dot(builder, builder.load(total), group, inputs), total)
        excesses = self._excesses(rows) if unit.dot is _dot_vnni else [vector(None)] * len(rows)
        for row, excess in zip(rows, excesses, strict=True):
            for total, place in zip(sums[row], places, strict=True):
                address = self._address(vector, self._sums, (I64(row), 4 * PANEL), *place)
                builder.store(builder.sub(builder.load(total), excess), address, align=1)

    def _excesses(self, rows: range) -> list[Any]:
        """What `_dot_vnni` gives for each row where all weights are zero."""
        builder, vector, lanes = self._builder, self._vector, self._unit.lanes
        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
        zeros = builder.bitcast(_splat(I8, _GROUP * lanes, -128), vector)
        with cgutils.for_range(builder, builder.udiv(self._depth, I64(_GROUP * lanes))) as loop:
            for row, total in zip(rows, sums, strict=True):
                inputs = self._load(vector, self._rows, (self._depth, row), (loop.index, _GROUP * lanes))
                builder.store(_dot_vnni(builder, builder.load(total), zeros, inputs), total)
        reduce = f"llvm.vector.reduce.add.v{lanes}i32"
        return [self._repeat(_call(builder, reduce, I32, builder.load(total))) for total in sums]


@intrinsic
def _multiply(
    _: Any, matrix: Any, at: Any, rows: Any, start: Any, depth: Any, count: Any, sums: Any, ahead: Any
) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def address(span: int, index: Any) -> Any:
            pair = types.none(signature.args[span], types.int64)
            return builder.bitcast(element_address(context, builder, pair, (args[span], index), 0), I8.as_pointer())

        arguments = address(0, args[1]), address(2, args[3]), *args[4:6], address(6, I64(0)), address(0, args[7])
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(builder.module, kind, "nmlzip_multiply")
        if function.is_declaration:
            function.linkage = "linkonce_odr"
            function.attributes.add("noinline")
            _Tile(function, _best_unit())
        builder.call(function, arguments)

    number = types.int64
    return types.none(matrix, number, rows, number, number, number, sums, number), emit


@inline
def multiply(matrix: Span, at: int, rows: Span, start: int, depth: int, count: int, sums: Span, ahead: int) -> None:
    """`sums[PANEL * row + output]` for `count <= TILE` rows of `depth` inputs from `rows[start]`, and the panel `at`.

    Meanwhile, a quarter of a panel from `matrix[ahead]` on is fetched from memory. Any `ahead` is safe.
    """
    _ = matrix[at], matrix[at + PANEL * depth - 1], rows[start + count * depth - 1]  # for NMLZIP_CHECK_INDEXES
    _multiply(matrix, at, rows, start, depth, count, sums, ahead)
