"""Read one many-way array, with the shape and dtype that its file gives it."""

import math
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from fewparts.core.checks import as_dense, may_be_dense
from fewparts.core.limits import check_memory
from fewparts.core.text import count, dimensions
from fewparts.io._formats import find_format, list_variables
from fewparts.io._labels import LABEL_NAMES
from fewparts.io._messages import decoding, quoted
from fewparts.io._on_disk import OnDisk, hdf5_on_disk, npy_on_disk
from fewparts.io._samples import Request
from fewparts.io._variables import Variable, find_named, offer
from fewparts.io._zarr import is_zarr, list_zarr


@dataclass(frozen=True, eq=False)
class Array:
    """A file's `values`, a `summary` of one line on how they were read, and the `files` read."""

    values: Any = field(repr=False)
    summary: str
    files: tuple[Path, ...]


def read_array(
    path: str | os.PathLike[str], *, variable: str | None = None, most_bytes: float = math.inf
) -> Array:
    """Read a .npy, .npz, .mat, HDF5 or ENVI file, a Zarr folder, an image, or a TIFF's pages.

    Parameters
    ----------
    path
        The file. For ENVI, the header or the data beside it.
    variable
        Which array of a .npz, .mat or HDF5 file, if several could be meant.
    most_bytes
        A larger array of a .npy, HDF5 or Zarr file stays on disk. Its `values` can then only be
        sliced, which is all that `empr` and `compress` need.

    Raises
    ------
    InputError
        For anything wrong with the file, infinity included. NaN is a missing value.
    """
    request = Request(os.fspath(path), variable=variable)
    values, notes, files = _read(request, most_bytes)
    if isinstance(values, OnDisk):
        notes.append("read in parts")
    else:
        values = values.astype(values.dtype.newbyteorder("="), copy=False)
    if values.dtype.kind == "f" and isinstance(values, np.ndarray):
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


def _read(request: Request, most_bytes: float) -> tuple[Any, list[str], tuple[Path, ...]]:
    from fewparts.io._envi import find_header, read_envi

    kind = find_format(request)
    variables: list[Variable] | None
    if is_zarr(request.path):
        with decoding(request.given, "Zarr folder"):
            kind, variables = "Zarr", list_zarr(request.path)
    elif not request.path.is_dir():
        variables = list_variables(kind, request)
    else:
        raise request.error("it is a folder; give a file that holds one array")
    if kind == "images":
        from fewparts.io._pixels import read_pixels

        request.refuse_options("images", "variable")
        with decoding(request.given, "image"):
            return *read_pixels(request.path, request.given), (request.path,)
    if variables is not None:
        chosen = _choose(variables, request)
        notes = [] if chosen.name == "array" else [f"variable {quoted(chosen.name)}"]
        return _load(chosen, kind, request, most_bytes), notes, (request.path,)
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


def _load(variable: Variable, kind: str, request: Request, most_bytes: float) -> Any:
    if not variable.is_numeric or not variable.shape or 0 in variable.shape:
        raise request.error(f"{variable} is no array of real numbers; give another --variable")
    with decoding(request.given, "file of arrays"):
        n_bytes = math.prod(variable.shape) * np.dtype(variable.dtype.split()[-1]).itemsize
        if n_bytes > most_bytes and kind in (".npy", "HDF5"):
            path = request.path
            return npy_on_disk(path) if kind == ".npy" else hdf5_on_disk(path, variable.name)
        values = variable.load()
        if isinstance(values, OnDisk):
            if n_bytes > most_bytes:
                return values
            check_memory(n_bytes, request.given)
            values = values[(slice(None),)]
        if not may_be_dense(values):
            raise request.error(f"{variable} is too large to fill in; save a part of it")
        values = as_dense(values)
    # MATLAB's logical arrays are stored as bytes.
    return values.astype(bool, copy=False) if variable.dtype == "bool" else values
