"""List the variables of a classic netCDF file, as those of netCDF-4 are HDF5's; write netCDF-4."""

from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from scipy.io import netcdf_file

from fewparts.io._source import Source
from fewparts.io.arrays._encoding import with_fill
from fewparts.io.arrays._metadata import Metadata
from fewparts.io.arrays._on_disk import OnDisk, Parts, Where, contiguous_chunks
from fewparts.io.arrays._variable import ATTRIBUTES, Variable, check_size, decoded, with_auxiliaries


def open_netcdf(source: Source) -> list[Variable]:
    # SciPy warns on closing if anything still refers to the mapped file, so nothing here does.
    with source.path.open("rb") as stream, netcdf_file(stream, mmap=True) as file:
        return with_auxiliaries([_describe(source.path, *each) for each in file.variables.items()])


def _describe(path: Path, name: str, found: Any) -> Variable:
    shape, dtype = found.data.shape, found.data.dtype
    attributes = {key: getattr(found, key) for key in ATTRIBUTES if hasattr(found, key)}
    chunks = contiguous_chunks(shape, len(shape) - 1)
    stored = OnDisk(path, shape, dtype, chunks, partial(_read, path, name))

    def load() -> np.ndarray:
        check_size(stored.size * dtype.itemsize, path)
        return stored[()]

    kind = "text" if dtype.kind == "S" else dtype.name
    variable = Variable(
        name,
        shape,
        kind,
        load,
        lambda: stored,
        attributes=attributes,
        metadata=partial(_metadata, path, name),
    )
    return decoded(variable, dtype, path, is_netcdf=True)


def _read(path: Path, name: str, where: Where) -> np.ndarray:
    with path.open("rb") as stream, netcdf_file(stream, mmap=True) as file:
        return np.array(file.variables[name].data[where], order="C")


def _metadata(path: Path, name: str) -> Metadata:
    with path.open("rb") as stream, netcdf_file(stream, mmap=True) as file:
        # SciPy lists attributes nowhere else.
        said, dimensions = file.variables[name]._attributes, file.variables[name].dimensions
        return {"dimensions": list(dimensions), "attributes": said, "file": file._attributes}


def write_netcdf(
    shape: tuple[int, ...],
    dtype: np.dtype,
    parts: Parts,
    file: BinaryIO,
    fill: Any,
    metadata: Metadata,
) -> None:
    import h5netcdf
    import h5py

    given = metadata.get("dimensions", [""] * len(shape))
    names = [name or f"axis_{axis}" for axis, name in enumerate(given)]
    if fill is None and dtype.kind == "f":
        fill = dtype.type("nan")
    with h5netcdf.File(file, "w") as written:
        _describe_as(written, metadata.get("file", {}))
        lengths = dict(zip(names, shape, strict=True))
        for each in (others := metadata.get("variables", {})).values():
            lengths |= dict(zip(each["dimensions"], np.shape(each["values"]), strict=True))
        written.dimensions = lengths
        for name, each in others.items():
            is_text = not isinstance(each["values"], np.ndarray)
            kind = h5py.string_dtype() if is_text else each["values"].dtype
            variable = written.create_variable(name, tuple(each["dimensions"]), kind)
            variable[...] = np.array(each["values"], kind)
            _describe_as(variable, each["attributes"])
        array = written.create_variable(
            metadata.get("name", "X"), tuple(names), dtype, fillvalue=fill
        )
        _describe_as(array, metadata.get("attributes", {}))
        for where, values in parts:
            array[where] = with_fill(values, fill)


def _describe_as(item: Any, attributes: Metadata) -> None:
    """Plain text is written as characters, since many programs cannot read netCDF's strings."""
    for key, value in attributes.items():
        is_plain = isinstance(value, str) and value.isascii() and value
        item.attrs[key] = np.bytes_(value) if is_plain else value
