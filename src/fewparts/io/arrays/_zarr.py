"""Zarr folders."""

import base64
import math
import warnings
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from fewparts.core.errors import InputError
from fewparts.core.limits import check_memory, check_unpacked
from fewparts.core.text import quoted
from fewparts.io._source import Source, require
from fewparts.io._write import signals_held, temporary_beside, writing
from fewparts.io.arrays._anndata import join_parts
from fewparts.io.arrays._encoding import with_fill
from fewparts.io.arrays._on_disk import OnDisk, Parts
from fewparts.io.arrays._variable import Attributes, Variable, decoded, with_auxiliaries

#: Zarr runs whichever codec a folder names, and one of them unpickles.
_CODECS = {"blosc", "bz2", "crc32c", "gzip", "lz4", "lzma", "zlib", "zstd", "bytes", "vlen-utf8"}
_CODECS |= {"delta", "fixedscaleoffset", "quantize", "sharding_indexed", "shuffle", "transpose"}
_library = partial(require, "zarr", "Zarr needs", "dask")


def open_zarr(source: Source) -> list[Variable]:
    zarr = _library(path := source.path)
    with warnings.catch_warnings(action="ignore"):  # of stray files, and of types it may change
        root = zarr.open(zarr.storage.LocalStore(path, read_only=True), mode="r")
        members = dict([("array", root)] if isinstance(root, zarr.Array) else root.members(None))
    groups = {name: each.attrs for name, each in members.items() if isinstance(each, zarr.Group)}
    arrays = [_describe(name, members[name], path) for name in sorted(members.keys() - groups)]
    return join_parts(with_auxiliaries(arrays), groups, path)


def _describe(name: str, array: Any, path: Path) -> Variable:
    def load() -> np.ndarray:
        stored = _on_disk(array, path)
        check_memory(array.nbytes, path)
        return stored[()]

    kind = "text" if array.dtype.kind in "OSTU" else array.dtype.name
    on_disk, attributes = partial(_on_disk, array, path), _attributes(array)
    names = attributes.get("_ARRAY_DIMENSIONS") or getattr(array.metadata, "dimension_names", ())
    dimensions = [str(each or "") for each in names or ()]
    dimensions = dimensions if len(dimensions) == array.ndim else []
    metadata = {"attributes": attributes, "dimensions": dimensions}
    stored = Variable(name, array.shape, kind, load, on_disk, attributes=attributes)
    return decoded(replace(stored, metadata=lambda: metadata), array.dtype, path)


def _attributes(array: Any) -> Attributes:
    """xarray keeps _FillValue as the array's own in format 2, and a float's in base64 in 3."""
    attributes = dict(array.attrs)
    if "_ARRAY_DIMENSIONS" in attributes and array.metadata.zarr_format == 2:
        attributes.setdefault("_FillValue", array.metadata.fill_value)
    elif isinstance(fill := attributes.get("_FillValue"), str) and fill.endswith("="):
        with suppress(ValueError):
            attributes["_FillValue"] = np.frombuffer(base64.b64decode(fill), "<f8")
    return attributes


def check_new_folder(path: Path) -> None:
    _library(path)
    if path.exists():
        raise InputError(f"{path}: it exists, and a folder is never replaced; choose a new name.")


def write_zarr(
    shape: tuple[int, ...], dtype: np.dtype, parts: Parts, path: Path, fill: Any
) -> None:
    """In chunks of the first part's shape."""
    check_new_folder(path)
    parts = iter(parts)
    first = next(parts)
    chunks = first[1].shape if first[1].nbytes < 2**27 else "auto"
    declared = (
        {} if fill is None else {"fill_value": fill, "attributes": {"_FillValue": fill.item()}}
    )
    # Zarr writes from other threads, which would make the folder anew while it is being removed.
    with writing(path), temporary_beside(path) as beside:
        with signals_held():
            array = _library(path).create_array(
                beside, shape=shape, dtype=dtype, chunks=chunks, **declared
            )
        for where, values in chain([first], parts):
            with signals_held():
                array[where] = with_fill(values, fill)
        beside.rename(path)


def _on_disk(array: Any, path: Path) -> OnDisk:
    with warnings.catch_warnings(action="ignore"):
        settings = array.metadata.to_dict()
    if unknown := _codecs(settings) - _CODECS:
        raise InputError(
            f"{path}: its codec {quoted(min(unknown))} is not read; save it with zstd."
        )
    stored = sum(file.stat().st_size for file in path.rglob("*") if file.is_file())
    chunk_bytes = math.prod(array.chunks) * array.dtype.itemsize
    check_unpacked(max(array.nbytes, chunk_bytes, 2048 * array.nchunks), stored, path)
    check_memory(chunk_bytes, path)
    return OnDisk(path, array.shape, array.dtype, array.chunks, array.__getitem__)


def _codecs(settings: dict[str, Any]) -> set[str]:
    listed = [
        settings.get("compressor"),
        *chain(*(settings.get(key) or () for key in ("filters", "codecs", "index_codecs"))),
    ]
    found = set()
    for codec in filter(None, listed):
        found.add(str(codec.get("id") or codec.get("name")).removeprefix("numcodecs."))
        found |= _codecs(codec.get("configuration", {}))
    return found
