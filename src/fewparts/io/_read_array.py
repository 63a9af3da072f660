"""Read one many-way array, with the shape and dtype that its file gives it."""

import math
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from fewparts.core.checks import as_dense, may_be_dense
from fewparts.core.errors import InputError
from fewparts.core.options import option
from fewparts.core.text import count, dimensions, quoted
from fewparts.io._cells import as_number
from fewparts.io._formats import FOLDER, find_format, open_as
from fewparts.io._source import Request, decoding
from fewparts.io.arrays._encoding import Encoding
from fewparts.io.arrays._metadata import Axis, axes_of, described
from fewparts.io.arrays._on_disk import OnDisk
from fewparts.io.arrays._variable import Variable
from fewparts.io.schema._names import LABEL_NAMES
from fewparts.io.schema._variables import find_named, no_variable, only_one, stem_of


@dataclass(frozen=True, eq=False)
class Array:
    """A file's `values`, its `name`, a `summary` of how they were read, and the `files` read.

    `attributes` tells `compress` and `write_array` how that file had the values: its fill value,
    the type, scale and offset that they were decoded from, whether the last axis is of bands,
    and its `metadata`: the names of axes, coordinates, units and georeferencing.
    """

    values: Any = field(repr=False)
    name: str
    summary: str
    files: tuple[Path, ...]
    attributes: dict[str, Any] = field(default_factory=dict)

    @property
    def axes(self) -> list[Axis]:
        """Each one's `name`, `values` and `units`, as far as the file gives them."""
        return axes_of(self.attributes.get("metadata", {}), self.values.shape)


def read_array(path: Any, *, variable: str | None = None, most_bytes: float = math.inf) -> Array:
    """Read a .npy, .npz, .mat, HDF5, netCDF, NIfTI or ENVI file, a Zarr folder, or an image.

    Fill values become NaN, and any scale and offset are applied.

    Parameters
    ----------
    path
        The file. For ENVI, the header or the data beside it. Or an array, a DataFrame of numbers,
        or an `Array`, which comes back as it is.
    variable
        Which array of a file, if several could be meant.
    most_bytes
        A larger array of a .npy, HDF5, netCDF, ENVI or Zarr file stays on disk. Its `values` can
        then only be sliced, which is all that `empr` and `compress` need.

    Raises
    ------
    InputError
        For anything wrong with the file, infinity included. NaN is a missing value.
    """
    if isinstance(path, Array):
        Request(path.name, variable=variable).refuse_options("what is already read", "variable")
        return path
    request = Request.of(path, variable=variable)
    chosen = _choose(variables := _variables(request), request)
    values, encoding = _load(chosen, request, most_bytes)
    notes = list(chosen.notes) or [f"variable {quoted(chosen.name)}"] * (chosen.name != "array")
    files = chosen.files or (request.path,) * (request.held is None)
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
    attributes: dict[str, Any] = {"has_bands": True} if chosen.has_bands else {}
    with decoding(request.given, "file of arrays"):
        if metadata := described(chosen, variables):
            attributes["metadata"] = metadata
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


def _variables(request: Request) -> list[Variable]:
    kind = find_format(request)
    if kind.name == "DataFrame":
        [table] = open_as(kind, request)
        frame = table.frame.drop(columns=list(table.fields.get("ignored", ()))).infer_objects()
        values = frame.to_numpy()
        if values.dtype == object:
            values = np.frompyfunc(as_number, 1, 1)(
                frame.astype(object).where(frame.notna(), np.nan).to_numpy()
            ).astype(float)
        for j in np.flatnonzero(np.isinf(values).all(axis=0)):
            raise request.error(
                f"column {quoted(table.names[j])} holds no real numbers; leave it out"
            )
        return _variables(replace(request, held=values))
    if kind.kind not in ("arrays", "images"):
        what = "it is a folder" if kind is FOLDER else "it is no array that fewparts can read"
        raise request.error(
            f"{what}; give a .npy, .npz, .mat, HDF5, netCDF, NIfTI or ENVI file, or an image"
        )
    if kind.name in ("image", "ENVI cube", "NIfTI volume"):
        request.refuse_options(f"{'a' if 'NIfTI' in kind.name else 'an'} {kind.name}", "variable")
    variables: list[Variable] = open_as(kind, request)
    return variables


def _choose(variables: list[Variable], request: Request) -> Variable:
    if request.variable is not None:
        if named := find_named(request.variable, variables):
            return named
        raise request.error(no_variable(request.variable, "variable", variables))
    variables = [v for v in variables if not v.is_auxiliary] or variables
    numeric = [v for v in variables if v.is_numeric and v.shape and v.size]
    arrays = [v for v in numeric if not v.is_vector]  # vectors beside one are its axes' scales
    candidates = [v for v in arrays if not any(_labels(v, other) for other in arrays)]
    return only_one(candidates or arrays or numeric, variables, "array", request)


def _labels(matrix: Variable, array: Variable) -> bool:
    """Whether `matrix` describes `array`. Beside other matrices, Y is as often the data itself."""
    if (
        (stem := stem_of(matrix.name)) not in LABEL_NAMES
        or len(matrix.shape) > 2
        or matrix is array
    ):
        return False
    return array.size >= matrix.size and (stem != "y" or len(array.shape) > 2)


def _load(variable: Variable, request: Request, most_bytes: float) -> tuple[Any, Encoding | None]:
    if not (variable.is_numeric and variable.shape and variable.size):
        raise request.error(
            f"{variable} is no array of real numbers; give another {option('variable')}"
        )
    with decoding(request.given, "file of arrays"):
        encoding = variable.encoding()
        dtype = encoding.floats if encoding and encoding.is_packed else variable.dtype.split()[-1]
        if variable.on_disk and variable.size * np.dtype(dtype).itemsize > most_bytes:
            return variable.on_disk(), encoding
        if not may_be_dense(values := variable.load()):
            raise request.error(f"{variable} is too large to fill in; save a part of it")
        values = as_dense(values)
    # MATLAB's logical arrays are stored as bytes.
    return values.astype(bool, copy=False) if variable.dtype == "bool" else values, encoding


def check_no_others(path: str, attributes: dict[str, Any]) -> None:
    """Refuse to write one array over a file that holds further variables."""
    metadata, names = attributes.get("metadata", {}), []
    if Path(path).is_file() and Path(path).suffix.lower() in (".nc", ".h5", ".mat"):
        with suppress(InputError):
            names = [each.name for each in _variables(Request.of(path))]
    own = {
        "X",
        "crs",
        metadata.get("name"),
        *metadata.get("variables", ()),
        *metadata.get("dimensions", ()),
    }
    if len(names) > 1 and (lost := [name for name in names if name not in own]):
        raise InputError(
            f"{path}: it also holds {quoted(lost[0])}, which would be lost; choose another name."
        )
