"""Tiles: runs of 256 bytes of floats that a kernel holds in registers.

LLVM's loop vectoriser cannot keep a sum over many rows in registers, nor find a maximum while it
does so. A tile says both directly, and LLVM lowers it to whatever vectors the processor has.
Tiles support ``+ - * /`` and ``abs``. Nothing here checks bounds: rows must be `padded`.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import DTypeLike

TILE_BYTES = 256
_FOLDS = 8  # a tile is this many 32-byte vectors
_LANE = ir.IntType(32)


def padded(length: int, dtype: DTypeLike) -> int:
    """The least whole number of tiles that holds `length` values, counted in values."""
    lanes = TILE_BYTES // np.dtype(dtype).itemsize
    return -(-length // lanes) * lanes


def empty_tiles(n_rows: int, length: int, dtype: DTypeLike) -> np.ndarray:
    """Rows of `length` unset values and then zeros up to a whole tile, on cache-line borders."""
    width = padded(length, dtype)
    n_bytes = n_rows * width * np.dtype(dtype).itemsize
    memory = np.empty(n_bytes + 64, np.uint8)
    start = -memory.ctypes.data % 64
    rows = memory[start : start + n_bytes].view(dtype).reshape(n_rows, width)
    rows[:, length:] = 0
    return rows


class _Tile(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.lanes = TILE_BYTES * 8 // dtype.bitwidth
        super().__init__(f"Tile({dtype})")


@register_model(_Tile)
class _TileModel(models.PrimitiveModel):
    def __init__(self, manager: Any, tile: _Tile) -> None:
        element = manager.lookup(tile.dtype).get_value_type()
        super().__init__(manager, tile, ir.VectorType(element, tile.lanes))


def _address(context: Any, builder: Any, row_type: Any, row: Any, start: Any) -> Any:
    data = context.make_array(row_type)(context, builder, row).data
    return builder.gep(data, [start])


def _pick(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_LANE, len(lanes))(lanes))


def _larger(builder: Any, candidate: Any, best: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", candidate, best), candidate, best)


@intrinsic
def load(_: Any, row: Any, start: Any) -> Any:
    """The tile of a contiguous `row` that begins at `start`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        address = builder.bitcast(_address(context, builder, row, *arguments), vector.as_pointer())
        return builder.load(address, align=4, typ=vector)

    return _Tile(row.dtype)(row, types.intp), emit


@intrinsic
def store(_: Any, row: Any, start: Any, tile: Any) -> Any:
    """Write `tile` into a contiguous `row` from `start` on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        *place, vector = arguments
        address = _address(context, builder, row, *place)
        builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=4)
        return context.get_dummy_value()

    return types.none(row, types.intp, tile), emit


@intrinsic
def repeat(_: Any, value: Any, like: Any) -> Any:
    """A tile with `value` in every lane, in the precision of the array or tile `like`."""
    tile = _Tile(like.dtype)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(context.get_value_type(tile)(None), arguments[0], _LANE(0))
        return _pick(builder, first, [0] * tile.lanes)

    return tile(like.dtype, like), emit


@intrinsic
def where_above(_: Any, tested: Any, floor: Any, kept: Any) -> Any:
    """`kept` in the lanes where `tested` exceeds `floor`, and zero elsewhere."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        above = builder.fcmp_ordered(">", arguments[0], arguments[1])
        return builder.select(above, arguments[2], arguments[2].type(None))

    return kept(tested, floor, kept), emit


@intrinsic
def peak(_: Any, tile: Any) -> Any:
    """The largest lane, or zero if none is positive. NaN lanes are passed over."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        width = tile.lanes // _FOLDS
        best = ir.VectorType(arguments[0].type.element, width)(None)
        for start in range(0, tile.lanes, width):
            part = _pick(builder, arguments[0], list(range(start, start + width)))
            best = _larger(builder, part, best)
        while width := width // 2:
            low, high = list(range(width)), list(range(width, 2 * width))
            best = _larger(builder, _pick(builder, best, low), _pick(builder, best, high))
        return builder.extract_element(best, _LANE(0))

    return tile.dtype(tile), emit


@intrinsic
def first_at_least(_: Any, tile: Any, floor: Any) -> Any:
    """The first lane of `tile` that reaches `floor`; the number of lanes if none does."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">=", *arguments), ir.IntType(tile.lanes))
        return builder.zext(builder.cttz(bits, cgutils.false_bit), ir.IntType(64))

    return types.int64(tile, floor), emit


@intrinsic
def lanes(_: Any, like: Any) -> Any:
    """How many values of the array `like` fill a tile, as a compile-time constant."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_constant(types.intp, _Tile(like.dtype).lanes)

    return types.intp(like), emit


@intrinsic
def _magnitude(_: Any, tile: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[0].type
        name = f"llvm.fabs.v{tile.lanes}f{tile.dtype.bitwidth}"
        fabs = cgutils.get_or_insert_function(builder.module, ir.FunctionType(vector, [vector]), name)
        return builder.call(fabs, arguments)

    return tile(tile), emit


@overload(abs, jit_options={"forceinline": True}, strict=False)
def _abs(tile: Any) -> Any:
    return (lambda tile: _magnitude(tile)) if isinstance(tile, _Tile) else None


def _define(python_operator: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments, flags=["contract"])

        return left(left, right), emit

    @overload(python_operator, jit_options={"forceinline": True}, strict=False)
    def _(left: Any, right: Any) -> Any:
        both_tiles = isinstance(left, _Tile) and left == right
        return (lambda left, right: apply(left, right)) if both_tiles else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
