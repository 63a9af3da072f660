"""Tiles: runs of 128 bytes of floats that a kernel holds in registers.

LLVM's loop vectoriser cannot keep a sum over many rows in registers, nor find a maximum while it
does so. A tile says both directly, and LLVM lowers it to whatever vectors the processor has.
A line is half a tile. Both support ``+ - * /``.
Nothing here checks bounds: rows must be `padded`.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import DTypeLike

TILE_BYTES = 128
PAIR_BYTES = 2 * TILE_BYTES
_LINE_BYTES = 64
FOLD_BYTES = 32
_FOLDS = TILE_BYTES // FOLD_BYTES
_LANE = ir.IntType(32)


def padded(length: int, dtype: DTypeLike) -> int:
    """The least whole number of pairs of tiles that holds `length` values, counted in values."""
    lanes = PAIR_BYTES // np.dtype(dtype).itemsize
    return -(-length // lanes) * lanes


def empty_tiles(n_rows: int, length: int, dtype: DTypeLike) -> np.ndarray:
    """Rows of `length` unset values and then zeros up to `padded`, on cache-line borders."""
    width = padded(length, dtype)
    n_bytes = n_rows * width * np.dtype(dtype).itemsize
    memory = np.empty(n_bytes + 64, np.uint8)
    start = -memory.ctypes.data % 64
    rows = memory[start : start + n_bytes].view(dtype).reshape(n_rows, width)
    rows[:, length:] = 0
    return rows


class _Tile(types.Type):
    def __init__(self, dtype: Any, n_bytes: int = TILE_BYTES) -> None:
        self.dtype = dtype
        self.lanes = n_bytes * 8 // dtype.bitwidth
        super().__init__(f"Tile({dtype}, {self.lanes})")


@register_model(_Tile)
class _TileModel(models.PrimitiveModel):
    def __init__(self, manager: Any, tile: _Tile) -> None:
        element = manager.lookup(tile.dtype).get_value_type()
        super().__init__(manager, tile, ir.VectorType(element, tile.lanes))


def _address(context: Any, builder: Any, row_type: Any, row: Any, start: Any) -> Any:
    data = context.make_array(row_type)(context, builder, row).data
    return builder.gep(data, [start])


def _pick(builder: Any, vector: Any, lanes: Sequence[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_LANE, len(lanes))(list(lanes)))


def _loader(n_bytes: int) -> Any:
    @intrinsic
    def load(_: Any, row: Any, start: Any) -> Any:
        """The tile that begins `start` values into the contiguous array `row`."""

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            vector = context.get_value_type(signature.return_type)
            address = _address(context, builder, row, *arguments)
            return builder.load(builder.bitcast(address, vector.as_pointer()), align=4, typ=vector)

        return _Tile(row.dtype, n_bytes)(row, types.intp), emit

    return load


load, load_line = _loader(TILE_BYTES), _loader(_LINE_BYTES)


@intrinsic
def store(_: Any, row: Any, start: Any, tile: Any) -> Any:
    """Write `tile` into a contiguous `row` from `start` on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        *place, vector = arguments
        address = _address(context, builder, row, *place)
        builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=4)
        return context.get_dummy_value()

    return types.none(row, types.intp, tile), emit


def _repeater(n_bytes: int) -> Any:
    @intrinsic
    def repeat(_: Any, value: Any, like: Any) -> Any:
        """A tile with `value` in every lane, in the precision of the array or tile `like`."""
        tile = _Tile(like.dtype, n_bytes)

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            empty = context.get_value_type(tile)(None)
            first = builder.insert_element(empty, arguments[0], _LANE(0))
            return _pick(builder, first, [0] * tile.lanes)

        return tile(like.dtype, like), emit

    return repeat


repeat, repeat_line = _repeater(TILE_BYTES), _repeater(_LINE_BYTES)


@intrinsic
def bit_count(_: Any, word: Any) -> Any:
    """The set bits of a 64-bit integer."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), emit


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The place of the lowest set bit of a 64-bit integer, or 64."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.uint64), emit


@intrinsic
def where_above(_: Any, tested: Any, floor: Any, kept: Any) -> Any:
    """`kept` in the lanes where `tested` exceeds `floor`, and zero elsewhere."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        above = builder.fcmp_ordered(">", arguments[0], arguments[1])
        return builder.select(above, arguments[2], arguments[2].type(None))

    return kept(tested, floor, kept), emit


def _folds(builder: Any, vector: Any) -> list[Any]:
    width = vector.type.count // _FOLDS
    return [_pick(builder, vector, range(i * width, (i + 1) * width)) for i in range(_FOLDS)]


def _across(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    while half := vector.type.count // 2:
        low, high = range(half), range(half, 2 * half)
        vector = combine(_pick(builder, vector, low), _pick(builder, vector, high))
    return builder.extract_element(vector, _LANE(0))


def _larger(builder: Any, best: Any, candidate: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", candidate, best), candidate, best)


def _fold_peaks(builder: Any, tiles: Sequence[Any]) -> Any:
    folds, larger = [_folds(builder, tile) for tile in tiles], partial(_larger, builder)
    return larger(*(reduce(larger, parts, parts[0].type(None)) for parts in folds))


@intrinsic
def peak(_: Any, left: Any, right: Any) -> Any:
    """The largest lane of two tiles, or zero if none is positive. NaN lanes are passed over."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _across(builder, _fold_peaks(builder, arguments), partial(_larger, builder))

    return left.dtype(left, right), emit


@intrinsic
def folded_peaks(_: Any, left: Any, right: Any) -> Any:
    """`peak` short of its slow last steps: FOLD_BYTES of values, of which one is the peak."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _fold_peaks(builder, arguments)

    return _Tile(left.dtype, FOLD_BYTES)(left, right), emit


@intrinsic
def total(_: Any, tile: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _across(builder, arguments[0], builder.fadd)

    return tile.dtype(tile), emit


@intrinsic
def prefetch(_: Any, row: Any, start: Any) -> Any:
    """Start to bring the cache line `start` values into `row` to the processor."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(_address(context, builder, row, *arguments), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _LANE, _LANE, _LANE])
        call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(call, [address, _LANE(0), _LANE(3), _LANE(1)])  # to read, soon, as data
        return context.get_dummy_value()

    return types.none(row, types.intp), emit


@intrinsic
def bits_at_least(_: Any, tile: Any, floor: Any) -> Any:
    """A bit for each lane of `tile`, set if it reaches `floor`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">=", *arguments), ir.IntType(tile.lanes))
        return builder.zext(bits, ir.IntType(64))

    return types.uint64(tile, floor), emit


@intrinsic
def lanes(_: Any, like: Any) -> Any:
    """How many values of the array `like` fill a tile, as a compile-time constant."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_constant(types.intp, _Tile(like.dtype).lanes)

    return types.intp(like), emit


@intrinsic
def magnitude(_: Any, tile: Any, keep_sign: Any) -> Any:
    """The absolute values of `tile` or, with no branch, `tile` itself if `keep_sign`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, word = arguments[0], ir.IntType(tile.dtype.bitwidth)
        words = ir.VectorType(word, tile.lanes)
        mask = builder.select(arguments[1], word(-1), word(2 ** (word.width - 1) - 1))
        masks = _pick(
            builder, builder.insert_element(words(None), mask, _LANE(0)), [0] * tile.lanes
        )
        return builder.bitcast(builder.and_(builder.bitcast(vector, words), masks), vector.type)

    return tile(tile, types.boolean), emit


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
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
