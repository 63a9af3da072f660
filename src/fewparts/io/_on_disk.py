"""Arrays that stay in their files, and are read and written a part at a time."""

import io
import math
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from fewparts.core.limits import check_unpacked
from fewparts.io._messages import decoding

Where = tuple[slice, ...]
Parts = Iterable[tuple[Where, np.ndarray]]
_MAPPED_BYTES = 2**25  # at a time, since mapped pages count towards a process's memory limit


@dataclass(frozen=True)
class OnDisk:
    """Takes a slice for each axis. `chunks` is the shape in which it is cheapest to read."""

    path: Path
    shape: tuple[int, ...]
    dtype: np.dtype
    chunks: tuple[int, ...]
    read: Callable[[Where], Any] = field(repr=False)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __getitem__(self, where: Where) -> np.ndarray:
        with decoding(self.path, "file of arrays"):
            return np.asarray(self.read(np.index_exp[where]))


def npy_on_disk(path: Path) -> OnDisk:
    def read(where: Where) -> np.ndarray:
        out = np.empty_like(np.load(path, "r")[where], subok=False)
        for piece, mapped in _pieces(lambda: np.load(path, "r")[where]):
            out[piece] = mapped
        return out

    whole = np.load(path, "r")
    fibre = 0 if np.isfortran(whole) else whole.ndim - 1
    return OnDisk(path, whole.shape, whole.dtype, _run(whole.shape, fibre), read)


def hdf5_on_disk(path: Path, name: str) -> OnDisk:
    """Of a file that `list_hdf5` has passed."""
    import h5py

    from fewparts.io._hdf5 import unpacked_bytes

    def read(where: Where) -> np.ndarray:
        with h5py.File(path, "r") as file:
            return np.asarray(file[name][where])

    with h5py.File(path, "r") as file:
        found = file[name]
        check_unpacked(unpacked_bytes(found), path.stat().st_size, path)
        chunks = found.chunks or _run(found.shape, found.ndim - 1)
        return OnDisk(path, found.shape, found.dtype, chunks, read)


def write_npy(shape: tuple[int, ...], dtype: np.dtype, parts: Parts, file: BinaryIO) -> None:
    header = {"descr": np.lib.format.dtype_to_descr(dtype), "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    n_bytes = math.prod(shape) * dtype.itemsize
    if isinstance(file, io.BytesIO) or not hasattr(os, "posix_fallocate"):
        start = file.tell()
        for where, values in parts:
            for index in np.ndindex(values.shape[:-1]):
                first = [each.start + k for each, k in zip(where, (*index, 0), strict=True)]
                file.seek(start + int(np.ravel_multi_index(first, shape)) * dtype.itemsize)
                file.write(values[index].tobytes())
        return
    file.flush()
    # With the room taken first, a full disk is an error here and not a signal in the mapping.
    os.posix_fallocate(file.fileno(), file.tell(), n_bytes)
    for where, values in parts:
        for piece, mapped in _pieces(lambda at=where: np.load(file.name, "r+")[at]):  # type: ignore[misc]
            mapped[...] = values[piece]


def write_hdf5(shape: tuple[int, ...], dtype: np.dtype, parts: Parts, file: BinaryIO) -> None:
    import h5py

    with h5py.File(file, "w") as written:
        array = written.create_dataset("X", shape, dtype)
        for where, values in parts:
            array[where] = values


def _run(shape: tuple[int, ...], axis: int) -> tuple[int, ...]:
    """A stretch of about 32 MB of an array whose values lie next to each other along `axis`."""
    sides, room = list(shape), _MAPPED_BYTES // 8
    for each in range(len(shape)) if axis == 0 else reversed(range(len(shape))):
        sides[each] = min(max(room, 1), shape[each])
        room //= shape[each]
    return tuple(sides)


def _pieces(mapping: Callable[[], np.ndarray]) -> Iterator[tuple[Where, np.ndarray]]:
    """Cut along the outermost axis, and map anew for each piece so that the last is let go."""
    view = mapping()
    axis = int(np.argmax(np.multiply(view.strides, np.array(view.shape) > 1)))
    step = max(_MAPPED_BYTES // view.strides[axis], 1)
    for start in range(0, view.shape[axis], step):
        piece = (*[slice(None)] * axis, slice(start, start + step))
        yield piece, mapping()[piece]
