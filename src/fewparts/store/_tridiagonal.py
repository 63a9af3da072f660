"""Tridiagonal decompositions as plain values and arrays. These names are the file format."""

from typing import Any

from fewparts.multiway.tridiagonal import TridiagonalDecomposition, as_row_axes, matrix_shape
from fewparts.store._archive import Contents, Kind

_DIAGONALS = ("diagonal", "lower", "upper")


def pack_decomposition(found: TridiagonalDecomposition, contents: Contents) -> None:
    contents.values |= {"shape": found.shape, "row_axes": found.row_axes}
    contents.put_errors(found)
    contents.put(**{name: getattr(found, name) for name in ("U", "V", *_DIAGONALS)})


def unpack_decomposition(kind: type[TridiagonalDecomposition], contents: Contents) -> Any:
    values, arrays = contents.values, contents.arrays
    shape = contents.shape("shape")
    row_axes = as_row_axes(values["row_axes"], len(shape))
    U, V = (
        contents.floats(name, side, min(arrays[name].shape[1], side))
        for name, side in zip("UV", matrix_shape(shape, row_axes), strict=True)
    )
    height, width = U.shape[1], V.shape[1]
    room = min(height, width), min(height - 1, width), min(height, width - 1)
    diagonals: dict[str, Any] = {
        name: contents.floats(name, min(len(arrays[name]), max(most, 0)))
        for name, most in zip(_DIAGONALS, room, strict=True)
    }
    return kind(U=U, V=V, **diagonals, shape=shape, row_axes=row_axes, **contents.errors())


KINDS = {"tmempr": Kind(TridiagonalDecomposition, pack_decomposition, unpack_decomposition)}
