"""Read one many-way array, with the shape and dtype that its file gives it."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fewparts.core.checks import as_dense, may_be_dense
from fewparts.core.options import option
from fewparts.core.text import count, dimensions
from fewparts.io._datasets import Dataset
from fewparts.io._encoding import Encoding
from fewparts.io._envi import find_header, read_envi
from fewparts.io._formats import find_format, list_variables
from fewparts.io._labels import LABEL_NAMES
from fewparts.io._messages import decoding, quoted
from fewparts.io._on_disk import OnDisk, npy_on_disk
from fewparts.io._samples import Request
from fewparts.io._variables import Variable, find_named, no_variable, offer, pick


@dataclass(frozen=True, eq=False)
class Array:
    """A file's `values`, its `name`, a `summary` of how they were read, and the `files` read.

    `attributes` tells `compress` and `write_array` how that file had the values: its fill value,
    the type, scale and offset that they were decoded from, and whether the last axis is of bands.
    """

    values: Any = field(repr=False)
    name: str
    summary: str
    files: tuple[Path, ...]
    attributes: dict[str, Any] = field(default_factory=dict)


class _Found(NamedTuple):
    values: Any
    encoding: Encoding | None
    notes: list[str]
    files: tuple[Path, ...]
    has_bands: bool = False


def read_array(path: Any, *, variable: str | None = None, most_bytes: float = math.inf) -> Array:
    """Read a .npy, .npz, .mat, HDF5, netCDF or ENVI file, a Zarr folder, or an image.

    Fill values become NaN, and any scale and offset are applied.

    Parameters
    ----------
    path
        The file. For ENVI, the header or the data beside it. Or an array, a DataFrame of numbers,
        or an `Array`, which comes back as it is.
    variable
        Which array of a file, if several could be meant.
    most_bytes
        A larger array of a .npy, HDF5, netCDF or Zarr file stays on disk. Its `values` can then
        only be sliced, which is all that `empr` and `compress` need.

    Raises
    ------
    InputError
        For anything wrong with the file, infinity included. NaN is a missing value.
    """
    if isinstance(path, Array):
        Request(path.name, variable=variable).refuse_options("what is already read", "variable")
        return path
    request = Request.of(path, variable=variable)
    values, encoding, notes, files, has_bands = _read(request, most_bytes)
    if isinstance(values, np.ndarray):
        values = values.astype(values.dtype.newbyteorder("="), copy=False)
    n_missing = 0
    if values.dtype.kind == "f" and isinstance(values, np.ndarray):
        if (infinite := np.isinf(values)).any():
            place = ", ".join(map(str, np.unravel_index(infinite.argmax(), values.shape)))
            raise request.error(
                f"the value at [{place}] is infinite; correct it, or make it NaN to mark it as "
                "missing"
            )
        n_missing = int(np.isnan(values).sum())
    attributes: dict[str, Any] = {"has_bands": True} if has_bands else {}
    if encoding:
        notes += encoding.notes(has_gaps=n_missing > 0)
        if n_missing == values.size and encoding.marks_gaps:
            raise request.error(
                f"every value is missing ({'; '.join(notes)}); correct what the file declares"
            )
        attributes |= encoding.attributes(values.dtype)
    notes += ["read in parts"] if isinstance(values, OnDisk) else []
    notes += [count(n_missing, "missing value")] if n_missing else []
    parts = [f"{dimensions(values.shape)} {values.dtype.name}", *notes]
    return Array(values, request.given, f"{request.given}: {'; '.join(parts)}", files, attributes)


def _read(request: Request, most_bytes: float) -> _Found:
    kind = find_format(request)
    if kind == "DataFrame":
        from fewparts.io._typed_table import TypedTable

        request, kind = replace(request, held=TypedTable(request).matrix()), "array"
    if kind == "folder":
        raise request.error("it is a folder; give a file that holds one array")
    if kind == "images":
        from fewparts.io._pixels import read_pixels

        request.refuse_options("images", "variable")
        with decoding(request.given, "image"):
            values, note, page = read_pixels(request.path, request.given)
        # Without being told, `write_array` takes only the channels of an ordinary picture for such.
        is_ordinary = values.dtype in (np.uint8, np.uint16) and not page.has_bands
        has_bands = page.values.ndim == 3 and values.shape[-3:] == page.values.shape
        has_bands &= not is_ordinary
        return _Found(values, page.encoding, [note], (request.path,), has_bands)
    if (variables := list_variables(kind, request)) is not None:
        chosen = _choose(variables, request)
        notes = [] if chosen.name == "array" else [f"variable {quoted(chosen.name)}"]
        files = (request.path,) if request.held is None else ()
        return _Found(*_load(chosen, kind, request, most_bytes), notes, files)
    if header := find_header(request.path):
        request.refuse_options("ENVI files", "variable")
        return _Found(*read_envi(header, request), has_bands=True)
    raise request.error(
        "it is no array that fewparts can read; give a .npy, .npz, .mat, HDF5, netCDF or ENVI "
        "file, or an image"
    )


def _choose(variables: list[Variable], request: Request) -> Variable:
    if request.variable is not None:
        if named := find_named(request.variable, variables):
            return named
        raise request.error(no_variable(request.variable, "variable", variables))
    numeric = [v for v in variables if v.is_numeric and v.shape and 0 not in v.shape]
    arrays = [v for v in numeric if not v.is_vector]  # vectors beside one are its axes' scales
    candidates = [v for v in arrays if not any(_labels(v, other) for other in arrays)]
    candidates = candidates or arrays or numeric
    if not candidates:
        raise request.error(
            f"it holds no array of real numbers (found: {offer(variables)}); "
            "save a plain numeric array"
        )
    if len(candidates) > 1:
        raise request.error(f"several variables could be the array; {pick('variable', candidates)}")
    return candidates[0]


def _labels(matrix: Variable, array: Variable) -> bool:
    """Whether `matrix` describes `array`. Beside other matrices, Y is as often the data itself."""
    if matrix.stem not in LABEL_NAMES or len(matrix.shape) > 2 or matrix is array:
        return False
    is_larger = math.prod(array.shape) >= math.prod(matrix.shape)
    return is_larger and (matrix.stem != "y" or len(array.shape) > 2)


def _load(
    variable: Variable, kind: str, request: Request, most_bytes: float
) -> tuple[Any, Encoding | None]:
    if not variable.is_numeric or not variable.shape or 0 in variable.shape:
        raise request.error(
            f"{variable} is no array of real numbers; give another {option('variable')}"
        )
    with decoding(request.given, "file of arrays"):
        encoding = variable.encoding() if isinstance(variable, Dataset) else None
        dtype = encoding.floats if encoding and encoding.is_packed else variable.dtype.split()[-1]
        if math.prod(variable.shape) * np.dtype(dtype).itemsize > most_bytes:
            if isinstance(variable, Dataset):
                return variable.on_disk(), encoding
            if kind == ".npy":
                return npy_on_disk(request.path), None
        values = variable.load()
        if not may_be_dense(values):
            raise request.error(f"{variable} is too large to fill in; save a part of it")
        values = as_dense(values)
    # MATLAB's logical arrays are stored as bytes.
    return values.astype(bool, copy=False) if variable.dtype == "bool" else values, encoding
