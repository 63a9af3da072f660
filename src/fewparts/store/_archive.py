"""The container: ``manifest.json`` and one ``.npy`` member for each array."""

import json
import os
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from fewparts import __version__
from fewparts.core.checks import Matrix
from fewparts.core.errors import InputError
from fewparts.io import atomic_write

FORMAT_VERSION = 1
StrPath: TypeAlias = str | os.PathLike[str]
_MANIFEST = "manifest.json"


@dataclass
class Contents:
    """What a file holds. Getters check arrays, since compiled code trusts shapes and indices."""

    kind: str
    values: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, np.ndarray] = field(default_factory=dict)

    def put(self, **arrays: Matrix) -> None:
        """Keep each array that is not None."""
        for name, array in arrays.items():
            if sparse.issparse(array):
                parts = ("data", "indices", "indptr")
                self.arrays |= {f"{name}.{part}": getattr(array, part) for part in parts}
            elif array is not None:
                self.arrays[name] = np.ascontiguousarray(array)

    def put_part(self, prefix: str, part: "Contents") -> None:
        self.values[prefix] = {"kind": part.kind, "values": part.values}
        self.arrays |= {f"{prefix}.{name}": array for name, array in part.arrays.items()}

    def part(self, prefix: str) -> "Contents":
        part, start = self.values[prefix], f"{prefix}."
        arrays = {k.removeprefix(start): v for k, v in self.arrays.items() if k.startswith(start)}
        return Contents(part["kind"], part["values"], arrays)

    def array(self, name: str, *shape: int | None) -> np.ndarray:
        """The array `name`, which must have this shape; None is any length but zero."""
        array = self.arrays[name]
        sides = zip(array.shape, shape, strict=True)
        if any(side == 0 if wanted is None else side != wanted for side, wanted in sides):
            raise ValueError(f"{name} has shape {array.shape}")
        return array

    def floats(self, name: str, *shape: int | None) -> np.ndarray:
        array = self.array(name, *shape).astype(np.float64, order="C", casting="equiv", copy=False)
        if not np.isfinite(array).all():
            raise ValueError(f"{name} is not finite")
        return array

    def optional_floats(self, name: str, *shape: int | None) -> np.ndarray | None:
        return self.floats(name, *shape) if name in self.arrays else None

    def counts(self, name: str, *shape: int | None) -> np.ndarray:
        array = self.array(name, *shape).astype(np.int64, casting="safe")
        if array.min() < 0:
            raise ValueError(f"{name} is negative")
        return array

    def indices(self, name: str, below: int) -> np.ndarray:
        array = self.array(name, None).astype(np.int64, casting="safe")
        if array.min() < 0 or array.max() >= below:
            raise ValueError(f"{name} is out of range")
        return array

    def matrix(self, name: str, n_rows: int, n_columns: int) -> Matrix:
        if name in self.arrays:
            return self.floats(name, n_rows, n_columns)
        indices, indptr = self.arrays[f"{name}.indices"], self.arrays[f"{name}.indptr"]
        data = self.floats(f"{name}.data", len(indices))
        matrix = sparse.csr_array((data, indices, indptr), (n_rows, n_columns))
        matrix.check_format(full_check=True)
        return matrix


class Kind(NamedTuple):
    """A type that can be saved. `unpack` is given that type."""

    type: type
    pack: Callable[[Any, Contents], None]
    unpack: Callable[[Any, Contents], Any]


def write(contents: Contents, path: StrPath) -> None:
    manifest = {
        "format": "fewparts",
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "kind": contents.kind,
        "arrays": list(contents.arrays),
        "values": contents.values,
    }
    # Bare ZipInfo objects carry a fixed date, so equal objects give equal files.
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        text = json.dumps(manifest, indent=1, default=_as_json)
        archive.writestr(zipfile.ZipInfo(_MANIFEST), text)
        for name, array in contents.arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read(path: StrPath) -> Contents:
    if not Path(path).is_file():
        raise InputError(f"{path}: there is no such file; check the path.")
    if not looks_saved(path):
        raise InputError(f"{path}: this is not a saved fewparts file; make one with fewparts fit.")
    with zipfile.ZipFile(path) as archive:
        manifest = json.loads(archive.read(_MANIFEST))
        if manifest["version"] > FORMAT_VERSION:
            raise InputError(f"{path}: a newer fewparts saved this file; upgrade to read it.")
        if (manifest["format"], manifest["version"]) != ("fewparts", FORMAT_VERSION):
            raise ValueError("its format is unknown")
        contents = Contents(manifest["kind"], manifest["values"])
        for name in manifest["arrays"]:
            with archive.open(f"{name}.npy") as member:
                contents.arrays[name] = np.lib.format.read_array(member, allow_pickle=False)
                if member.read(1):  # the checksum is tested only at a member's end
                    raise ValueError(f"{name} is longer than it says")
    return contents


def looks_saved(path: StrPath) -> bool:
    """Whether `path` is, or once was, a file that `save` wrote."""
    if not Path(path).is_file():
        return False
    if Path(path).suffix == ".fewparts":
        return True
    with Path(path).open("rb") as file:
        start = file.read(64)
    return start.startswith(b"PK") and _MANIFEST.encode() in start


def _as_json(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.random.RandomState):  # fitting has used it up
        return None
    raise InputError(f"The parameter value {value!r} cannot be saved; use a number or a text.")
