"""An array in a file: its shape at once, and its values on demand."""

import math
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from fewparts.core.limits import check_memory, check_unpacked
from fewparts.core.text import dimensions, quoted
from fewparts.io._source import Source, decoding
from fewparts.io.arrays._encoding import CF_ATTRIBUTES, Encoding, as_words, from_attributes
from fewparts.io.arrays._on_disk import OnDisk

_NUMERIC = re.compile(r"(sparse )?(bool|u?int\d+|float\d+)")
#: Attributes that name other variables, which locate this one's values.
_REFERENCES = ("bounds", "climatology", "coordinates", "cell_measures")
ATTRIBUTES = (*CF_ATTRIBUTES, *_REFERENCES)

EXPORT_BAGS = (
    "make a matrix features with a row for each instance, and vectors bag_ids and labels with a "
    "value for each row, then run save('bags.mat', 'features', 'bag_ids', 'labels') in MATLAB"
)

Attributes = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Variable:
    name: str  # with its HDF5 groups, as in train/data
    shape: tuple[int, ...]
    dtype: str
    load: Callable[[], Any]  # decoded, as those `on_disk` are
    on_disk: Callable[[], OnDisk] | None = None
    encoding: Callable[[], Encoding | None] = lambda: None
    attributes: Attributes = field(default_factory=dict)
    metadata: Callable[[], Attributes] = dict  # its own, as `_metadata` describes it
    notes: Sequence[str] = ()
    has_bands: bool = False  # along its last axis
    axis: Sequence[float] = ()  # the wavelengths of those
    is_auxiliary: bool = False  # it only locates, describes or summarises another
    names: "Variable | None" = None  # of its columns
    beside: "Sequence[Variable] | None" = None  # what describes its rows, if the format says
    is_matlab: bool = False
    files: tuple[Path, ...] = ()  # if it is in several

    def __str__(self) -> str:
        return f"{quoted(self.name)} ({dimensions(self.shape)} {self.dtype})"

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_numeric(self) -> bool:
        return _NUMERIC.fullmatch(self.dtype) is not None

    @property
    def is_vector(self) -> bool:
        return sum(side != 1 for side in self.shape) <= 1

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0]

    def values(self, source: Source) -> Any:
        with decoding(source.given, "file of arrays"):
            return self.load()


def check_size(n_bytes: int, path: Path) -> None:
    """Refuse a variable of `n_bytes` before it is loaded."""
    check_unpacked(n_bytes, path.stat().st_size, path)
    check_memory(n_bytes, path)


def sparse_bytes(shape: Iterable[int]) -> int:
    """Even an empty row or column costs a pointer, and an id or a position."""
    return 64 * sum(shape)


def checked(matrix: Any) -> Any:
    """SciPy's compiled code trusts a sparse matrix's indices, and a damaged one would crash it."""
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    return matrix


def decoded(stored: Variable, dtype: np.dtype, path: Path, *, is_netcdf: bool = False) -> Variable:
    """By its attributes, as those of netCDF, HDF5 and Zarr are."""

    def encoding() -> Encoding:  # on demand, as a fault in a variable that is not read is no matter
        return from_attributes(dtype, stored.attributes, path, is_netcdf=is_netcdf)

    def on_disk() -> OnDisk:
        """Of the type that reading it whole would give, so integers are searched for a gap."""
        assert stored.on_disk
        raw, code = stored.on_disk(), encoding()
        gaps = (code.gaps(raw[block]) is not None for block in raw.blocks())
        is_float = code.is_packed or (code.stored.kind in "iu" and code.marks_gaps and any(gaps))
        kind = code.floats if is_float else code.stored.newbyteorder("=")
        return replace(
            raw, dtype=kind, read=lambda at: code.decode(raw[at], path).astype(kind, copy=False)
        )

    if is_netcdf and dtype == "S1" and stored.shape:  # a text is a row of characters
        text = f"S{stored.shape[-1]}"
        return replace(
            stored, shape=stored.shape[:-1], load=lambda: stored.load().view(text)[..., 0]
        )
    return replace(
        stored,
        load=lambda: encoding().decode(stored.load(), path),
        on_disk=on_disk,
        encoding=encoding,
    )


def with_auxiliaries(variables: list[Variable]) -> list[Variable]:
    """Mark bounds, grids of coordinates and axes: neither the data nor its labels."""
    shapes = {v.name: v.shape for v in variables}
    named = {
        posixpath.normpath(posixpath.join(v.folder, word)).lstrip("/")
        for v in variables
        for key in _REFERENCES
        for word in as_words(v.attributes.get(key, "")).split()
    }
    planes = {(v.folder, v.shape[-2:]) for v in variables if len(v.shape) > 2}

    def is_auxiliary(v: Variable) -> bool:
        if not v.is_vector:
            return v.name in named or (
                v.name.endswith(("_bnds", "_bounds")) and v.shape[-1] in (2, 4)
            )
        x = shapes.get(f"{v.name[:-1]}x", ())
        return v.name.rpartition("/")[2] == "y" and (v.folder, v.shape + x) in planes

    return [replace(v, is_auxiliary=True) if is_auxiliary(v) else v for v in variables]
