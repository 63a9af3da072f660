"""List the arrays of .npy and .npz files. Nothing is ever unpickled."""

import io
import math
import zipfile
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from scipy.sparse import csr_array, issparse, load_npz

from fewparts.core.checks import unmasked
from fewparts.core.errors import InputError
from fewparts.io._source import Source
from fewparts.io.arrays._on_disk import npy_on_disk
from fewparts.io.arrays._variable import Variable, check_size, checked, sparse_bytes

# What scipy.sparse.save_npz writes.
_SPARSE_PARTS = [
    {"format", "shape", "data", *index}
    for index in (["indices", "indptr"], ["row", "col"], ["coords"], ["offsets"])
]
_KINDS = {"U": "text", "S": "text", "O": "pickled objects", "V": "records"}
_MOST_HEADER_BYTES = 2**14


def open_array(source: Source) -> list[Variable]:
    return [_as_variable(source.held)]


def open_npy(source: Source) -> list[Variable]:
    path = source.path
    with path.open("rb") as file:
        shape, dtype, n_bytes = read_header(file)
    if n_bytes > path.stat().st_size and not dtype.hasobject:
        raise InputError(
            f"{path}: it is damaged or cut short, with {path.stat().st_size:,} of the "
            f"{n_bytes:,} bytes that it declares; copy or save it again."
        )
    return [
        Variable(
            "array",
            shape,
            _kind(dtype),
            partial(_load_npy, path, n_bytes),
            partial(npy_on_disk, path),
        )
    ]


def open_npz(source: Source) -> list[Variable]:
    path, variables, total = source.path, [], 0
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            if member.endswith(".npy"):
                with open_member(archive, member) as file:
                    shape, dtype, n_bytes = read_header(file)
                load = partial(_load_member, path, member, n_bytes)
                variables.append(Variable(member[:-4], shape, _kind(dtype), load))
                total += n_bytes
    if {v.name for v in variables} - {"_is_array"} in _SPARSE_PARTS:
        check_size(total, path)
        return [_as_variable(_load_sparse(path, {v.name: v for v in variables}), copy=False)]
    return variables


def _as_variable(held: Any, *, copy: bool = True) -> Variable:
    """An array or a sparse matrix in memory, as its file would list it."""
    if issparse(held):  # a copy, as SciPy sorts and sums the entries in place
        array = csr_array(held, copy=copy)
        return Variable("array", array.shape, f"sparse {array.dtype.name}", lambda: array)
    array = np.asarray(unmasked(held))
    kind = "object" if array.dtype == object else _kind(array.dtype)
    return Variable("array", array.shape, kind, lambda: array)


def open_member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    """Only as NumPy packs them: zipfile unpacks bzip2 and LZMA without regard to any limit."""
    if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(f"{name} is neither stored nor deflated")
    return archive.open(name)


def read_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype, int]:
    """The shape, the dtype, and the bytes that these declare for the whole .npy file."""
    start = io.BytesIO(file.read(_MOST_HEADER_BYTES))  # NumPy would read a header of any length
    if np.lib.format.read_magic(start) == (1, 0):
        shape, _, dtype = np.lib.format.read_array_header_1_0(start)
    else:
        shape, _, dtype = np.lib.format.read_array_header_2_0(start)
    if min(shape, default=0) < 0:
        raise ValueError("a side is negative")
    return shape, dtype, start.tell() + math.prod(shape) * max(dtype.itemsize, 1)


def _kind(dtype: np.dtype) -> str:
    return _KINDS.get(dtype.kind, dtype.name)


def _load_npy(path: Path, n_bytes: int) -> Any:
    check_size(n_bytes, path)
    return np.load(path, allow_pickle=False)


def _load_member(path: Path, member: str, n_bytes: int) -> np.ndarray:
    check_size(n_bytes, path)
    with zipfile.ZipFile(path) as archive, archive.open(member) as file:
        array = np.lib.format.read_array(file, allow_pickle=False)
        if file.read(1):  # the checksum is tested only at a member's end
            raise ValueError(f"{member} is longer than it says")
    return array


def _load_sparse(path: Path, parts: dict[str, Variable]) -> Any:
    if parts["shape"].shape not in ((1,), (2,)) or parts["format"].shape:
        raise ValueError("it is no sparse matrix")
    check_size(sparse_bytes(parts["shape"].load().tolist()), path)
    return checked(load_npz(path))
