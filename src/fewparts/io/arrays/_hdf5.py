"""List the datasets of an HDF5 file. No other file that it names is ever opened."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from fewparts.core.errors import InputError
from fewparts.core.limits import check_unpacked
from fewparts.core.text import quoted
from fewparts.io._source import Source
from fewparts.io.arrays._anndata import GROUP_ATTRIBUTES, join_parts
from fewparts.io.arrays._encoding import as_words
from fewparts.io.arrays._on_disk import OnDisk, Where, contiguous_chunks
from fewparts.io.arrays._variable import (
    ATTRIBUTES,
    Attributes,
    Variable,
    check_size,
    decoded,
    with_auxiliaries,
)

#: What the library spends on each chunk, written or not, and Python on each text.
_CHUNK_BYTES, _TEXT_BYTES = 2048, 64
_KEPT = frozenset([*ATTRIBUTES, *GROUP_ATTRIBUTES, "NAME"])
_OF_A_BAG = re.compile(r"(?i)(label|class|target|patient|case|subject|donor|fold)([ _]?id)?")
_NO_VARIABLE = "This is a netCDF dimension but not a netCDF variable"
_NETCDF_MARKS = ("_NCProperties", "_nc3_strict", "_Netcdf4Dimid", "_Netcdf4Coordinates")
#: By their registered numbers.
_FILTERS = {307: "bzip2", 32001: "Blosc", 32004: "LZ4", 32008: "Bitshuffle", 32013: "ZFP"}
_FILTERS |= {32015: "Zstandard", 32026: "Blosc2"}


def open_hdf5(source: Source) -> list[Variable]:
    path, variables, groups = source.path, list[Variable](), {}

    def visit(name: str, item: h5py.HLObject) -> None:
        if "pandas_type" in item.attrs:  # its blocks regroup the columns by type
            raise InputError(f"{path}: it holds a pandas table; save that with to_csv instead.")
        if not isinstance(item, h5py.Dataset):
            groups[name] = _attributes(item)
        elif _NO_VARIABLE not in as_words((found := _describe(path, item)).attributes.get("NAME")):
            variables.append(found)

    with open_without_links(path) as file:
        file.visititems(visit)
    return join_parts(with_auxiliaries(variables), groups, path)


def _describe(path: Path, item: h5py.Dataset) -> Variable:
    refuse_outside_values(item, path)
    name, kind = item.name[1:], "text" if h5py.check_string_dtype(item.dtype) else item.dtype.name
    load, on_disk = partial(_load, path, name), partial(_on_disk, path, name)
    said = {"attributes": _attributes(item), "metadata": partial(_metadata, path, name)}
    stored = Variable(name, item.shape or (), kind, load, on_disk, **said)  # type: ignore[arg-type]
    is_netcdf = any(mark in each.attrs for each in (item.file, item) for mark in _NETCDF_MARKS)
    return decoded(stored, item.dtype, path, is_netcdf=is_netcdf)


def _attributes(item: h5py.HLObject) -> Attributes:
    """What is said of a bag may stand on its group."""
    found = {
        key: x.attrs[key]
        for x in (item.parent, item)
        for key in x.attrs
        if _OF_A_BAG.fullmatch(key)
    }
    return found | {key: item.attrs[key] for key in item.attrs if key in _KEPT}


def _metadata(path: Path, name: str) -> Attributes:
    """An axis is named by its dimension scale, as netCDF has it, or else by its label."""
    with h5py.File(path, "r") as file:
        item, found = file[name], dict[str, Any]()
        for key, holder in ("attributes", item), ("file", file):
            found[key] = {}
            for each in holder.attrs:
                with suppress(OSError, TypeError):  # a type that NumPy lacks
                    found[key][each] = holder.attrs[each]
        with suppress(RuntimeError, ValueError, KeyError):  # scales that a copy has left behind
            own = name if item.is_scale else ""
            names = [axis[0].name if len(axis) else axis.label or own for axis in item.dims]
            if any(names):
                found["dimensions"] = [each.rpartition("/")[2] for each in names]
    return found


@contextmanager
def open_without_links(path: Path) -> Iterator[h5py.File]:
    """Passing over a link to another file could make the wrong variable the only candidate."""

    def if_external(name: bytes, link: Any) -> bytes | None:
        return None if link.type in (h5py.h5l.TYPE_HARD, h5py.h5l.TYPE_SOFT) else name

    with h5py.File(path, "r") as file:
        if name := file.id.links.visit(if_external, info=True):
            raise in_another_file(name.decode(errors="replace"), path)
        yield file


def refuse_outside_values(item: h5py.Dataset, path: Path) -> None:
    """This comes first: even asking a virtual dataset for its shape may open its sources."""
    storage = item.id.get_create_plist()
    if storage.get_layout() == h5py.h5d.VIRTUAL or storage.get_external_count():
        raise in_another_file(item.name or "", path)


def in_another_file(name: str, path: Path) -> InputError:
    return InputError(
        f"{path}: {quoted(name.lstrip('/'))} points to another file, which fewparts never "
        "follows; give that file, or save the values themselves in this one."
    )


def unpacked_bytes(item: h5py.Dataset) -> int:
    """What reading takes. Cells that were never written are filled in, and take no room on disk."""
    shape, width = item.shape or (), item.dtype.itemsize
    if item.dtype.hasobject:
        is_text = h5py.check_string_dtype(item.dtype)
        width = _TEXT_BYTES + (len(item.fillvalue or b"") if is_text else 0)
    if item.chunks is None:
        return math.prod(shape) * width
    n_chunks = math.prod(-(-n // side) for n, side in zip(shape, item.chunks, strict=True))
    return max(max(math.prod(shape), math.prod(item.chunks)) * width, n_chunks * _CHUNK_BYTES)


def _check_filters(item: h5py.Dataset, path: Path) -> None:
    storage = item.id.get_create_plist()
    for number, *_ in map(storage.get_filter, range(storage.get_nfilters())):
        if not h5py.h5z.filter_avail(number):
            with suppress(ImportError):
                import_module("hdf5plugin")  # which registers its filters
        if not h5py.h5z.filter_avail(number):
            raise InputError(
                f"{path}: it is compressed with {_FILTERS.get(number, f'the filter {number}')}, "
                "which needs a plugin; run pip install hdf5plugin, or save it with gzip."
            )


def _on_disk(path: Path, name: str) -> OnDisk:
    def read(where: Where) -> np.ndarray:
        with h5py.File(path, "r") as file:
            return np.asarray(file[name][where])

    with h5py.File(path, "r") as file:
        found = file[name]
        check_unpacked(unpacked_bytes(found), path.stat().st_size, path)
        _check_filters(found, path)
        chunks = found.chunks or contiguous_chunks(found.shape, found.ndim - 1)
        return OnDisk(path, found.shape, found.dtype, chunks, read)


def _load(path: Path, name: str) -> np.ndarray:
    with h5py.File(path, "r") as file:
        check_size(unpacked_bytes(file[name]), path)
        _check_filters(file[name], path)
        values = np.asarray(file[name][()])
    if values.dtype != object:
        return values
    check_size(values.size * max(map(len, values.flat), default=0), path)  # all get one width
    return values.astype(bytes)
