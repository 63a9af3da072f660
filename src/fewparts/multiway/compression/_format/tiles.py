"""One tile's bytes, which can be read without any other's. Axes of length 1 are left out."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fewparts.core.threads import Output, side_by_side
from fewparts.multiway._powers import times_power
from fewparts.multiway.compression._format.blocks import BlockModel
from fewparts.multiway.compression._format.exact import read_exact, write_exact
from fewparts.multiway.compression._format.packing import Packing
from fewparts.multiway.compression._format.planes import Shape
from fewparts.multiway.compression._format.products import ProductModel
from fewparts.multiway.compression._format.stream import Reader, Writer, require
from fewparts.multiway.compression._format.transformed import TransformModel


@dataclass(frozen=True)
class ConstantModel:
    shape: Shape
    value: float
    n_values = 1

    def to_array(self) -> np.ndarray:
        return np.broadcast_to(self.value, self.shape)

    def write(self, writer: Writer) -> None:
        writer.numbers("d", self.value)

    @classmethod
    def read(cls, reader: Reader, shape: Shape) -> "ConstantModel":
        return cls(shape, *reader.numbers("d"))


TileModel: TypeAlias = ConstantModel | ProductModel | TransformModel
_EXACT, _PACKED = 0, 4
_MODELS: dict[int, Any] = {1: ConstantModel, 2: BlockModel, 3: ProductModel, 5: TransformModel}
_PIECE = 2**17


class Rounding(NamedTuple):
    """How a model's floats become the array's values."""

    exponent: int
    bounds: np.ndarray  # the tile's least and greatest value, in its dtype

    def __call__(self, estimate: np.ndarray) -> np.ndarray:
        dtype, (low, high) = self.bounds.dtype, self.bounds.astype(np.float64)
        with np.errstate(over="ignore"):
            values = times_power(estimate, self.exponent)
        np.clip(values, low, high, out=values)
        if dtype.kind == "f":
            return values.astype(dtype, copy=False)
        np.rint(values, out=values)
        if dtype.itemsize < 8:
            return values.astype(dtype)
        # As floats, the bounds of 64-bit integers may be off, and the upper one beyond the dtype.
        at_top = values >= high
        whole = np.where(at_top, 0, values).astype(dtype)
        return np.where(at_top, self.bounds[1], np.maximum(whole, self.bounds[0]))


def in_pieces(work: Callable[..., Output], *arrays: np.ndarray) -> list[Output]:
    """`work` on matching flat pieces, which stay in the processor's cache."""
    flat = [array.reshape(-1) for array in arrays]
    pieces = [[each[at : at + _PIECE] for each in flat] for at in range(0, flat[0].size, _PIECE)]
    found = side_by_side(
        lambda part: [work(*each) for each in pieces[part]], len(pieces), flat[0].size
    )
    return [each for part in found for each in part]


def squeezed(shape: Shape) -> Shape:
    return tuple(side for side in shape if side > 1) or (1,)


def exact_tile(
    values: np.ndarray, limit: float = math.inf, packing: Packing | None = None
) -> bytes | None:
    """None if it takes more than `limit` bytes."""
    writer = Writer()
    writer.numbers("B", _PACKED)
    if packing and packing.write(writer, values):
        return writer.finish(limit)
    writer = Writer()
    writer.numbers("B", _EXACT)
    write_exact(writer, values)
    return writer.finish(limit)


def model_tile(model: TileModel, rounding: Rounding, gaps: np.ndarray | None) -> bytes:
    writer, kind = Writer(), next(k for k, each in _MODELS.items() if isinstance(model, each))
    writer.numbers("Bh?", kind, rounding.exponent, gaps is not None)
    writer.put(rounding.bounds.astype(rounding.bounds.dtype.newbyteorder("<")).tobytes())
    if gaps is not None:
        write_exact(writer, gaps)
    model.write(writer)
    data = writer.finish()
    assert data is not None
    return data


def read_tile(
    data: bytes, shape: Shape, dtype: np.dtype, packing: Packing | None = None
) -> np.ndarray:
    reader, inner = Reader(data), squeezed(shape)
    (kind,) = reader.numbers("B")
    if kind == _EXACT:
        values = read_exact(reader, inner, dtype)
    elif kind == _PACKED and packing:
        values = packing.read(reader, inner, dtype)
    else:
        require(kind in _MODELS)
        values = _read_model(reader, _MODELS[kind], inner, dtype)
        values = packing.rounded(values) if packing else values
    reader.finish()
    return values.reshape(shape)


def _read_model(reader: Reader, model: Any, shape: Shape, dtype: np.dtype) -> np.ndarray:
    exponent, has_gaps = reader.numbers("h?")
    bounds = np.frombuffer(reader.take(2 * dtype.itemsize), dtype.newbyteorder("<")).astype(dtype)
    require(np.isfinite(bounds).all() and bounds[0] <= bounds[1])
    require(dtype.kind == "f" or not has_gaps)
    gaps = read_exact(reader, shape, np.dtype(bool)) if has_gaps else None
    with np.errstate(all="ignore"):
        estimate = model.read(reader, shape).to_array()
    values, rounding = np.empty(shape, dtype), Rounding(exponent, bounds)

    def round_piece(piece: np.ndarray, out: np.ndarray) -> None:
        require(np.isfinite(piece).all())
        out[:] = rounding(piece)

    in_pieces(round_piece, estimate, values)
    if gaps is not None:
        values[gaps] = np.nan
    return values
