"""List the datasets of an HDF5 file. No other file that it names is ever opened."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from fewparts.core.errors import InputError
from fewparts.io._messages import quoted
from fewparts.io._variables import Variable, check_size

#: What the library spends on each chunk, written or not, and Python on each text.
_CHUNK_BYTES, _TEXT_BYTES = 2048, 64


def list_hdf5(path: Path) -> list[Variable]:
    variables = []

    def visit(name: str, item: h5py.HLObject) -> None:
        if "pandas_type" in item.attrs:  # its blocks regroup the columns by type
            raise InputError(f"{path}: it holds a pandas table; save that with to_csv instead.")
        if isinstance(item, h5py.Dataset):
            refuse_outside_values(item, path)
            dtype = "text" if h5py.check_string_dtype(item.dtype) else item.dtype.name
            variables.append(Variable(name, item.shape or (), dtype, partial(_load, path, name)))

    with open_without_links(path) as file:
        file.visititems(visit)
    return variables


@contextmanager
def open_without_links(path: Path) -> Iterator[h5py.File]:
    """Passing over a link to another file could make the wrong variable the only candidate."""

    def if_external(name: bytes, link: Any) -> bytes | None:
        return None if link.type in (h5py.h5l.TYPE_HARD, h5py.h5l.TYPE_SOFT) else name

    with h5py.File(path, "r") as file:
        if name := file.id.links.visit(if_external, info=True):
            raise in_another_file(name.decode(errors="replace"), path)
        yield file


def refuse_outside_values(dataset: h5py.Dataset, path: Path) -> None:
    """This comes first: even asking a virtual dataset for its shape may open its sources."""
    storage = dataset.id.get_create_plist()
    if storage.get_layout() == h5py.h5d.VIRTUAL or storage.get_external_count():
        raise in_another_file(dataset.name or "", path)


def in_another_file(name: str, path: Path) -> InputError:
    return InputError(
        f"{path}: {quoted(name.lstrip('/'))} points to another file, which fewparts never "
        "follows; give that file, or save the values themselves in this one."
    )


def unpacked_bytes(dataset: h5py.Dataset) -> int:
    """What reading takes. Cells that were never written are filled in, and take no room on disk."""
    shape, width = dataset.shape or (), dataset.dtype.itemsize
    if dataset.dtype.hasobject:
        is_text = h5py.check_string_dtype(dataset.dtype)
        width = _TEXT_BYTES + (len(dataset.fillvalue or b"") if is_text else 0)
    if dataset.chunks is None:
        return math.prod(shape) * width
    n_chunks = math.prod(-(-n // side) for n, side in zip(shape, dataset.chunks, strict=True))
    return max(max(math.prod(shape), math.prod(dataset.chunks)) * width, n_chunks * _CHUNK_BYTES)


def _load(path: Path, name: str) -> np.ndarray:
    with h5py.File(path, "r") as file:
        check_size(unpacked_bytes(file[name]), path)
        values = np.asarray(file[name][()])
    if values.dtype != object:
        return values
    check_size(values.size * max(map(len, values.flat), default=0), path)  # all get one width
    return values.astype(bytes)
