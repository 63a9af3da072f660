"""List the arrays of .npy and .npz files. Nothing is ever unpickled."""

import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np

from fewparts.io._variables import Variable

# What scipy.sparse.save_npz writes.
_SPARSE_PARTS = [
    {"format", "shape", "data", *index}
    for index in (["indices", "indptr"], ["row", "col"], ["coords"], ["offsets"])
]


def list_npy(path: Path) -> list[Variable]:
    with path.open("rb") as file:
        return [_describe(file, "array", partial(np.load, path, allow_pickle=False))]


def list_npz(path: Path) -> list[Variable]:
    variables = []
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            if member.endswith(".npy"):
                with archive.open(member) as file:
                    variables.append(_describe(file, member[:-4], partial(_load, path, member)))
    if {v.name for v in variables} - {"_is_array"} in _SPARSE_PARTS:
        import scipy.sparse

        matrix = scipy.sparse.load_npz(path)
        if hasattr(matrix, "check_format"):  # a damaged index would crash SciPy's compiled code
            matrix.check_format(full_check=True)
        array = scipy.sparse.csr_array(matrix)
        return [Variable("array", array.shape, f"sparse {array.dtype.name}", lambda: array)]
    return variables


def _load(path: Path, member: str) -> np.ndarray:
    with zipfile.ZipFile(path) as archive, archive.open(member) as file:
        return np.lib.format.read_array(file, allow_pickle=False)


def _describe(file: IO[bytes], name: str, load: Callable[[], np.ndarray]) -> Variable:
    if np.lib.format.read_magic(file) == (1, 0):
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    else:
        shape, _, dtype = np.lib.format.read_array_header_2_0(file)
    kinds = {"U": "text", "S": "text", "O": "pickled objects", "V": "records"}
    return Variable(name, shape, kinds.get(dtype.kind, dtype.name), load)
