"""List the datasets of an HDF5 file."""

from functools import partial
from pathlib import Path

import h5py
import numpy as np

from fewparts.core.errors import InputError
from fewparts.io._variables import Variable


def list_hdf5(path: Path) -> list[Variable]:
    variables = []

    def visit(name: str, item: h5py.HLObject) -> None:
        if "pandas_type" in item.attrs:  # its blocks regroup the columns by type
            raise InputError(f"{path}: it holds a pandas table; save that with to_csv instead.")
        if isinstance(item, h5py.Dataset):
            dtype = "text" if h5py.check_string_dtype(item.dtype) else item.dtype.name
            variables.append(Variable(name, item.shape or (), dtype, partial(_load, path, name)))

    with h5py.File(path, "r") as file:
        file.visititems(visit)
    return variables


def _load(path: Path, name: str) -> np.ndarray:
    with h5py.File(path, "r") as file:
        values = np.asarray(file[name][()])
    return values.astype(bytes) if values.dtype == object else values
