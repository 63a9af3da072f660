"""Read one many-way array, with the shape and dtype that its file gives it."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from fewparts.core.checks import as_dense, may_be_dense
from fewparts.io._formats import find_format, list_variables
from fewparts.io._labels import LABEL_NAMES
from fewparts.io._messages import count, decoding, dimensions, quoted
from fewparts.io._samples import Request
from fewparts.io._variables import Variable, find_named, offer


@dataclass(frozen=True, eq=False)
class Array:
    """A file's `values`, a `summary` of one line on how they were read, and the `files` read."""

    values: np.ndarray = field(repr=False)
    summary: str
    files: tuple[Path, ...]


def read_array(path: str | os.PathLike[str], *, variable: str | None = None) -> Array:
    """Read a .npy, .npz, .mat, HDF5 or ENVI file, an image, or the pages of a TIFF.

    Parameters
    ----------
    path
        The file. For ENVI, the header or the data beside it.
    variable
        Which array of a .npz, .mat or HDF5 file, if several could be meant.

    Raises
    ------
    InputError
        For anything wrong with the file, infinity included. NaN is a missing value.
    """
    request = Request(os.fspath(path), variable=variable)
    values, notes, files = _read(request)
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    if values.dtype.kind == "f":
        if (infinite := np.isinf(values)).any():
            place = ", ".join(map(str, np.unravel_index(infinite.argmax(), values.shape)))
            raise request.error(
                f"the value at [{place}] is infinite; correct it, or make it NaN to mark it as "
                "missing"
            )
        if n_missing := int(np.isnan(values).sum()):
            notes.append(count(n_missing, "missing value"))
    parts = [f"{dimensions(values.shape)} {values.dtype.name}", *notes]
    return Array(values, f"{request.given}: {'; '.join(parts)}", files)


def _read(request: Request) -> tuple[np.ndarray, list[str], tuple[Path, ...]]:
    from fewparts.io._envi import find_header, read_envi

    kind = find_format(request)
    if request.path.is_dir():
        raise request.error("it is a folder; give a file that holds one array")
    if kind == "images":
        from fewparts.io._pixels import read_pixels

        request.refuse_options("images", "variable")
        with decoding(request.given, "image"):
            return *read_pixels(request.path, request.given), (request.path,)
    if (variables := list_variables(kind, request)) is not None:
        chosen = _choose(variables, request)
        notes = [] if kind == ".npy" else [f"variable {quoted(chosen.name)}"]
        return _load(chosen, request), notes, (request.path,)
    if header := find_header(request.path):
        request.refuse_options("ENVI files", "variable")
        return read_envi(header, request)
    raise request.error(
        "it is no array that fewparts can read; give a .npy, .npz, .mat, HDF5 or ENVI file, "
        "or an image"
    )


def _choose(variables: list[Variable], request: Request) -> Variable:
    if request.variable is not None:
        if named := find_named(request.variable, variables):
            return named
        raise request.error(
            f"there is no variable {quoted(request.variable)}; "
            f"give --variable one of {offer(variables)}"
        )
    numeric = [v for v in variables if v.is_numeric and v.shape and 0 not in v.shape]
    # Vectors beside an array are its axes' scales, and labels describe it.
    arrays = [v for v in numeric if not v.is_vector]
    candidates = [v for v in arrays if v.stem not in LABEL_NAMES or len(v.shape) > 2]
    candidates = candidates or arrays or numeric
    if not candidates:
        raise request.error(
            f"it holds no array of real numbers (found: {offer(variables)}); "
            "save a plain numeric array"
        )
    if len(candidates) > 1:
        raise request.error(
            f"several variables could be the array; give --variable one of {offer(candidates)}"
        )
    return candidates[0]


def _load(variable: Variable, request: Request) -> np.ndarray:
    if not variable.is_numeric or not variable.shape or 0 in variable.shape:
        raise request.error(f"{variable} is no array of real numbers; give another --variable")
    with decoding(request.given, "file of arrays"):
        values = variable.load()
        if not may_be_dense(values):
            raise request.error(f"{variable} is too large to fill in; save a part of it")
        values = as_dense(values)
    # MATLAB's logical arrays are stored as bytes.
    return values.astype(bool, copy=False) if variable.dtype == "bool" else values
