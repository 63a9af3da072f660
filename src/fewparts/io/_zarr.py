"""Zarr folders."""

import math
import shutil
import tempfile
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from fewparts.core.errors import InputError
from fewparts.core.limits import check_memory, check_unpacked
from fewparts.io._messages import quoted
from fewparts.io._on_disk import OnDisk, Parts
from fewparts.io._variables import Variable

#: Zarr runs whichever codec a folder names, and one of them unpickles.
_CODECS = frozenset(
    [
        "blosc",
        "bytes",
        "bz2",
        "crc32c",
        "delta",
        "fixedscaleoffset",
        "gzip",
        "lz4",
        "lzma",
        "quantize",
        "sharding_indexed",
        "shuffle",
        "transpose",
        "zlib",
        "zstd",
    ]
)


def is_zarr(path: Path) -> bool:
    return any((path / name).is_file() for name in ("zarr.json", ".zarray", ".zgroup"))


def list_zarr(path: Path) -> list[Variable]:
    """Each variable loads as an `OnDisk`."""
    zarr = _library(path)
    root = zarr.open(zarr.storage.LocalStore(path, read_only=True), mode="r")
    members = [("array", root)] if isinstance(root, zarr.Array) else root.members(max_depth=None)
    return [
        Variable(name, each.shape, each.dtype.name, lambda array=each: _on_disk(array, path))  # type: ignore[misc]
        for name, each in sorted(members, key=lambda member: member[0])
        if isinstance(each, zarr.Array)
    ]


def check_new_folder(path: Path) -> None:
    _library(path)
    if path.exists():
        raise InputError(f"{path}: it exists, and a folder is never replaced; choose a new name.")


def write_zarr(shape: tuple[int, ...], dtype: np.dtype, parts: Parts, path: Path) -> None:
    """In chunks of the first part's shape."""
    check_new_folder(path)
    parts = iter(parts)
    first = next(parts)
    chunks = first[1].shape if first[1].nbytes < 2**27 else "auto"
    try:
        beside = Path(tempfile.mkdtemp(".tmp", f".{path.name[:40]}.", path.parent))
        try:
            array = _library(path).create_array(
                beside / "new", shape=shape, dtype=dtype, chunks=chunks
            )
            for where, values in chain([first], parts):
                array[where] = values
            (beside / "new").rename(path)
        finally:
            shutil.rmtree(beside, ignore_errors=True)
    except OSError as error:
        raise InputError(f"{path}: it cannot be written ({error.strerror or error}).") from error


def _on_disk(array: Any, path: Path) -> OnDisk:
    if unknown := _codecs(array.metadata.to_dict()) - _CODECS:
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


def _library(path: Path) -> Any:
    try:
        import zarr
    except ImportError:
        raise InputError(
            f"{path}: Zarr needs an extra; run pip install 'fewparts[dask]'."
        ) from None
    return zarr
