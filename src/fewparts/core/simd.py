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
from numba.extending import intrinsic, overload, register_model
from numpy.typing import DTypeLike

from fewparts.core._numba import ALWAYS_INLINE, InRegisters, lowering

TILE_BYTES = 128
PAIR_BYTES = 2 * TILE_BYTES
_LINE_BYTES = 64
FOLD_BYTES = 32
_FOLDS = TILE_BYTES // FOLD_BYTES
_LANE, _FALSE = ir.IntType(32), ir.IntType(1)(0)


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
        element = {types.float32: ir.FloatType(), types.float64: ir.DoubleType()}[dtype]
        self.llvm_type = ir.VectorType(element, self.lanes)
        super().__init__(f"Tile({dtype}, {self.lanes})")


register_model(_Tile)(InRegisters)


def _address(builder: Any, data: Any, start: Any, pointee: Any) -> Any:
    return builder.bitcast(builder.gep(data, [start]), pointee.as_pointer())


def _pick(builder: Any, vector: Any, lanes: Sequence[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_LANE, len(lanes))(list(lanes)))


def _splat(builder: Any, value: Any, n_lanes: int) -> Any:
    empty = ir.VectorType(value.type, n_lanes)(None)
    return _pick(builder, builder.insert_element(empty, value, _LANE(0)), [0] * n_lanes)


def _loader(n_bytes: int) -> Any:
    @intrinsic
    def load(_: Any, row: Any, start: Any) -> Any:
        """The tile that begins `start` values into the contiguous array `row`."""
        tile = _Tile(row.dtype, n_bytes)

        def build(builder: Any, data: Any, start: Any) -> Any:
            address = _address(builder, data, start, tile.llvm_type)
            return builder.load(address, align=4, typ=tile.llvm_type)

        return tile(row, types.intp), lowering(build)

    return load


load, load_line = _loader(TILE_BYTES), _loader(_LINE_BYTES)


@intrinsic
def store(_: Any, row: Any, start: Any, tile: Any) -> Any:
    """Write `tile` into a contiguous `row` from `start` on."""

    def build(builder: Any, data: Any, start: Any, vector: Any) -> None:
        builder.store(vector, _address(builder, data, start, vector.type), align=4)

    return types.none(row, types.intp, tile), lowering(build)


def _repeater(n_bytes: int) -> Any:
    @intrinsic
    def repeat(_: Any, value: Any, like: Any) -> Any:
        """A tile with `value` in every lane, in the precision of the array or tile `like`."""
        tile = _Tile(like.dtype, n_bytes)
        code = lowering(lambda builder, value, _: _splat(builder, value, tile.lanes))
        return tile(like.dtype, like), code

    return repeat


repeat, repeat_line = _repeater(TILE_BYTES), _repeater(_LINE_BYTES)


@intrinsic
def bit_count(_: Any, word: Any) -> Any:
    """The set bits of a 64-bit integer."""
    return types.int64(types.uint64), lowering(ir.IRBuilder.ctpop)


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The place of the lowest set bit of a 64-bit integer, or 64."""
    return types.int64(types.uint64), lowering(lambda builder, word: builder.cttz(word, _FALSE))


@intrinsic
def where_above(_: Any, tested: Any, floor: Any, kept: Any) -> Any:
    """`kept` in the lanes where `tested` exceeds `floor`, and zero elsewhere."""

    def build(builder: Any, tested: Any, floor: Any, kept: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", tested, floor), kept, kept.type(None))

    return kept(tested, floor, kept), lowering(build)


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


def _fold_peaks(builder: Any, *tiles: Any) -> Any:
    folds, larger = [_folds(builder, tile) for tile in tiles], partial(_larger, builder)
    return larger(*(reduce(larger, parts, parts[0].type(None)) for parts in folds))


@intrinsic
def peak(_: Any, left: Any, right: Any) -> Any:
    """The largest lane of two tiles, or zero if none is positive. NaN lanes are passed over."""

    def build(builder: Any, *tiles: Any) -> Any:
        return _across(builder, _fold_peaks(builder, *tiles), partial(_larger, builder))

    return left.dtype(left, right), lowering(build)


@intrinsic
def folded_peaks(_: Any, left: Any, right: Any) -> Any:
    """`peak` short of its slow last steps: FOLD_BYTES of values, of which one is the peak."""
    return _Tile(left.dtype, FOLD_BYTES)(left, right), lowering(_fold_peaks)


@intrinsic
def total(_: Any, tile: Any) -> Any:
    """The sum of the lanes."""
    return tile.dtype(tile), lowering(lambda builder, tile: _across(builder, tile, builder.fadd))


@intrinsic
def prefetch(_: Any, row: Any, start: Any) -> Any:
    """Start to bring the cache line `start` values into `row` to the processor."""

    def build(builder: Any, data: Any, start: Any) -> None:
        address, name = _address(builder, data, start, ir.IntType(8)), "llvm.prefetch.p0"
        kind = ir.FunctionType(ir.VoidType(), [address.type, _LANE, _LANE, _LANE])
        call = builder.module.globals.get(name) or ir.Function(builder.module, kind, name)
        builder.call(call, [address, _LANE(0), _LANE(3), _LANE(1)])  # to read, soon, as data

    return types.none(row, types.intp), lowering(build)


@intrinsic
def bits_at_least(_: Any, tile: Any, floor: Any) -> Any:
    """A bit for each lane of `tile`, set if it reaches `floor`."""

    def build(builder: Any, *tiles: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">=", *tiles), ir.IntType(tile.lanes))
        return builder.zext(bits, ir.IntType(64))

    return types.uint64(tile, floor), lowering(build)


@intrinsic
def lanes(_: Any, like: Any) -> Any:
    """How many values of the array `like` fill a tile, as a compile-time constant."""
    return types.int64(like), lowering(lambda *_: ir.IntType(64)(_Tile(like.dtype).lanes))


@intrinsic
def magnitude(_: Any, tile: Any, keep_sign: Any) -> Any:
    """The absolute values of `tile` or, with no branch, `tile` itself if `keep_sign`."""

    def build(builder: Any, vector: Any, keep_sign: Any) -> Any:
        word = ir.IntType(tile.dtype.bitwidth)
        mask = builder.select(keep_sign, word(-1), word(2 ** (word.width - 1) - 1))
        masks = _splat(builder, mask, tile.lanes)
        words = builder.and_(builder.bitcast(vector, masks.type), masks)
        return builder.bitcast(words, vector.type)

    return tile(tile, types.boolean), lowering(build)


def _define(python_operator: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return left(left, right), lowering(partial(instruction, flags=["contract"]))

    @overload(python_operator, jit_options=ALWAYS_INLINE, strict=False)
    def _(left: Any, right: Any) -> Any:
        both_tiles = isinstance(left, _Tile) and left == right
        return (lambda left, right: apply(left, right)) if both_tiles else None


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.iadd, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
