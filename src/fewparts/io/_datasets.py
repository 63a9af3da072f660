"""Variables that attributes describe, as those of netCDF, HDF5 and Zarr are."""

import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from fewparts.io._encoding import CF_ATTRIBUTES, Encoding, as_words, from_attributes
from fewparts.io._on_disk import OnDisk
from fewparts.io._variables import Variable

Attributes = Mapping[str, Any]
#: Attributes that name other variables, which locate this one's values.
_REFERENCES = ("bounds", "climatology", "coordinates", "cell_measures")
ATTRIBUTES = (*CF_ATTRIBUTES, *_REFERENCES)
_BOUNDS = re.compile(r".*_(bnds|bounds)")


@dataclass(frozen=True, kw_only=True)
class Dataset(Variable):
    """`load` and `on_disk` give decoded values."""

    attributes: Attributes = field(compare=False)  # so that it can be hashed, as any variable
    encoding: Callable[[], Encoding]
    on_disk: Callable[[], OnDisk]


def dataset(
    stored: Variable,
    dtype: np.dtype,
    attributes: Attributes,
    on_disk: Callable[[], OnDisk],
    path: Path,
    *,
    is_netcdf: bool = False,
) -> Dataset:
    """From a variable, and a way to leave it on disk, that give the numbers as they are stored."""

    def encoding() -> Encoding:  # on demand, as a fault in a variable that is not read is no matter
        return from_attributes(dtype, attributes, path, is_netcdf=is_netcdf)

    if is_netcdf and dtype == "S1" and stored.shape:  # a text is a row of characters
        letters, text = stored.load, f"S{stored.shape[-1]}"
        stored = replace(stored, shape=stored.shape[:-1], load=lambda: letters().view(text)[..., 0])
    return Dataset(
        stored.name,
        stored.shape,
        stored.dtype,
        lambda: encoding().decode(stored.load(), path),
        attributes=attributes,
        encoding=encoding,
        on_disk=lambda: _decoded(on_disk(), encoding()),
    )


def _decoded(stored: OnDisk, encoding: Encoding) -> OnDisk:
    """Of the type that reading it whole would give, for which integers are searched for a gap."""
    dtype = encoding.stored.newbyteorder("=")
    if encoding.is_packed or (
        dtype.kind in "iu"
        and encoding.marks_gaps
        and any(encoding.gaps(stored[block]) is not None for block in stored.blocks())
    ):
        dtype = encoding.floats

    def read(where: tuple[slice, ...]) -> np.ndarray:
        return encoding.decode(stored[where], stored.path).astype(dtype, copy=False)

    return replace(stored, dtype=dtype, read=read)


def auxiliary_names(variables: list[Variable]) -> set[str]:
    """Bounds, grids of coordinates and axes: neither the data nor its labels."""
    datasets = {v.name: v for v in variables if isinstance(v, Dataset)}
    named = {
        posixpath.normpath(posixpath.join(v.folder, word)).lstrip("/")
        for v in datasets.values()
        for key in _REFERENCES
        for word in as_words(v.attributes.get(key, "")).split()
    }
    planes = {(v.folder, v.shape[-2:]) for v in datasets.values() if len(v.shape) > 2}
    names = set()
    for name, v in datasets.items():
        if not v.is_vector:
            if name in named or (_BOUNDS.fullmatch(name) and v.shape[-1] in (2, 4)):
                names.add(name)
        elif v.stem == "y" and (x := datasets.get(f"{name[:-1]}x")):
            names |= {name} if (v.folder, v.shape + x.shape) in planes else set()
    return names
