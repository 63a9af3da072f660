"""List the variables of a MATLAB file, with MATLAB's shapes."""

from functools import partial
from pathlib import Path
from typing import Any

import h5py
import hdf5storage
import numpy as np
import scipy.io
from scipy.sparse import csc_array, issparse

from fewparts.core.errors import InputError
from fewparts.io._messages import EXPORT_BAGS
from fewparts.io._variables import Variable

_DTYPES = {
    "double": "float64",
    "single": "float32",
    "logical": "bool",
    "char": "text",
    "sparse": "sparse float64",
}


def list_mat(path: Path) -> list[Variable]:
    if h5py.is_hdf5(path):
        with h5py.File(path, "r") as file:
            return [_describe_v73(path, name, file[name]) for name in file if name[0] != "#"]
    try:
        found = scipy.io.whosmat(str(path), appendmat=False)
    except TypeError as error:  # how SciPy fails on an object, which has no shape
        raise InputError(
            f"{path}: it is damaged or holds MATLAB objects (string, categorical, table, ...); "
            f"save plain matrices, with labels as numbers or cellstr; for bags, {EXPORT_BAGS}."
        ) from error
    return [
        Variable(name, shape, _DTYPES.get(kind, kind), partial(_load, path, name, kind))
        for name, shape, kind in found
        if not name.startswith("__")
    ]


def _describe_v73(path: Path, name: str, item: h5py.HLObject) -> Variable:
    kind = np.asarray(item.attrs.get("MATLAB_class", b"unknown"), dtype=bytes).item().decode()
    dtype = _DTYPES.get(kind, kind)
    if "MATLAB_sparse" in item.attrs:
        size = (int(item.attrs["MATLAB_sparse"]), len(item["jc"]) - 1)
        return Variable(name, size, f"sparse {dtype}", partial(_load_sparse_v73, path, name, size))
    shape = (0, 0) if item.attrs.get("MATLAB_empty") else getattr(item, "shape", (1, 1))[::-1]
    if kind == "char":
        return Variable(name, shape[:1], dtype, partial(_load_text_v73, path, name))
    return Variable(name, shape, dtype, partial(_load, path, name, kind))


def _load(path: Path, name: str, kind: str) -> Any:
    array = hdf5storage.loadmat(str(path), appendmat=False, variable_names=[name])[name]
    if array.dtype.kind == "c":
        raise InputError(f"{path}: {name!r} is complex; save its magnitude or its real part.")
    if issparse(array):
        return _checked(csc_array(array, dtype=np.float64))
    # MATLAB stores doubles that are small whole numbers as integers.
    return array.astype(np.float64, copy=False) if kind == "double" else array


def _load_text_v73(path: Path, name: str) -> np.ndarray:
    """One text for each row of a character matrix, which hdf5storage would join into one."""
    with h5py.File(path, "r") as file:
        codes = np.ascontiguousarray(file[name][()].T, dtype=np.uint32)
    return codes.view(f"U{codes.shape[1]}").ravel()


def _load_sparse_v73(path: Path, name: str, shape: tuple[int, int]) -> Any:
    """hdf5storage does not read sparse variables; an all-zero one has neither data nor ir."""
    with h5py.File(path, "r") as file:
        data, rows, starts = (np.asarray(file[name].get(part, [])) for part in ("data", "ir", "jc"))
    parts = (data.astype(np.float64), rows.astype(np.int64), starts.astype(np.int64))
    return _checked(csc_array(parts, shape=shape))


def _checked(array: Any) -> Any:
    """SciPy's compiled code trusts the indices, and a damaged one would crash it."""
    array.check_format(full_check=True)
    return array
