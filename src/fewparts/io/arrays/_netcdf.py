"""List the variables of a classic netCDF file. Those of netCDF-4 are HDF5's."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import netcdf_file

from fewparts.io._source import Source
from fewparts.io.arrays._on_disk import OnDisk, Where, contiguous_chunks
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
    variable = Variable(name, shape, kind, load, lambda: stored, attributes=attributes)
    return decoded(variable, dtype, path, is_netcdf=True)


def _read(path: Path, name: str, where: Where) -> np.ndarray:
    with path.open("rb") as stream, netcdf_file(stream, mmap=True) as file:
        return np.array(file.variables[name].data[where], order="C")
