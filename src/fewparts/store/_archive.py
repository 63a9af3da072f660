"""The container: ``manifest.json`` and one ``.npy`` member for each array."""

import errno
import json
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from fewparts import __version__
from fewparts.core.checks import Matrix, check_count, check_number
from fewparts.core.errors import InputError
from fewparts.core.limits import check_memory, check_unpacked
from fewparts.io import StrPath, atomic_write, open_member, read_header
from fewparts.store._migration import from_format_1

FORMAT_VERSION = 2
_MANIFEST = "manifest.json"
_ZIP_START, _ZIP_END, _ZIP_END_BYTES = b"PK\x03\x04", b"PK\x05\x06", 22
_JSON_GROWTH = 32  # from a text's bytes to those of Python's objects
_MOST_AXES = 64  # NumPy's
#: What the checks of shapes, types and values raise.
_MISFITS = (ValueError, TypeError, LookupError, ArithmeticError)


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

    def as_read(self) -> "Contents":
        """As `read` would give it back after `write`."""
        values = json.loads(json.dumps(self.values, default=_as_json))
        return Contents(self.kind, values, self.arrays)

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

    def unit_rows(self, name: str, n_rows: int | None, width: int) -> np.ndarray:
        rows = self.floats(name, n_rows, width)
        if np.abs(rows).max(initial=0) > 2 or not np.allclose(np.linalg.norm(rows, axis=1), 1):
            raise ValueError(f"{name} are not of length one")
        return rows

    def labels(self, name: str, length: int | None) -> np.ndarray:
        """Labels or ids: numbers, dates or valid text."""
        array = self.array(name, length)
        if array.dtype.kind not in "biufUSMm":
            raise TypeError(f"{name} has the dtype {array.dtype}")
        if array.dtype.kind == "U" and array.view(f"{array.dtype.byteorder}u4").max() > 0x10FFFF:
            raise ValueError(f"{name} is no text")
        return array

    def octets(self, name: str) -> bytes:
        return self.array(name, None).astype(np.uint8, casting="equiv", copy=False).tobytes()

    def shape(self, name: str) -> tuple[int, ...]:
        """The value `name`, which must be the shape of an array with entries."""
        sides = tuple(self.values[name])
        if not 0 < len(sides) <= _MOST_AXES:
            raise ValueError(f"{name} has {len(sides)} sides")
        for side in sides:
            check_count(side, "a side")
        return sides

    def put_errors(self, decomposition: Any) -> None:
        self.values["relative_error"] = decomposition.relative_error
        if decomposition.held_out_error is not None:
            self.values["held_out_error"] = decomposition.held_out_error

    def errors(self) -> dict[str, Any]:
        """A decomposition's. It has a held-out one only if its array had gaps."""
        found = {"relative_error": self.values["relative_error"]}
        if "held_out_error" in self.values:
            found["held_out_error"] = self.values["held_out_error"]
        for name, error in found.items():
            check_number(error, name, least=0)
        return found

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
        if {indices.dtype.kind, indptr.dtype.kind} != {"i"} or indptr[-1] != len(indices):
            raise ValueError(f"{name} has no sound indices")
        if (indptr[1:] < indptr[:-1]).any():  # SciPy skips this test if there are no entries
            raise ValueError(f"{name} has rows that end before they start")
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
    with reading(path, Exception):  # zipfile, json and NumPy have many ways to say "damaged"
        if not Path(path).is_file():
            raise _Refusal(f"{path}: there is no such file; check the path.")
        _check_ends(Path(path), path)
        with zipfile.ZipFile(path) as archive:
            _check_sizes(archive, path)
            manifest = _read_manifest(archive)
            if manifest["format"] != "fewparts":
                raise _not_saved(path)
            check_count(manifest["version"], "version")
            if manifest["version"] > FORMAT_VERSION:
                raise _Refusal(f"{path}: a newer fewparts saved this file; upgrade to read it.")
            if not isinstance(manifest["kind"], str):
                raise TypeError("its kind is no name")
            arrays = {
                name: _read_array(archive, name) for name in dict.fromkeys(manifest["arrays"])
            }
            contents = Contents(manifest["kind"], manifest["values"], arrays)
            if manifest["version"] == 1:
                from_format_1(contents)
            return contents


def kind_of(path: StrPath) -> str | None:
    """The kind that a file says it holds, unless it is no saved file or cannot be opened."""
    with suppress(InputError), reading(path, Exception):
        if looks_saved(path):
            with zipfile.ZipFile(path) as archive:
                _check_sizes(archive, path)
                return str(_read_manifest(archive)["kind"])
    return None


def _read_manifest(archive: zipfile.ZipFile) -> Any:
    with open_member(archive, _MANIFEST) as member:
        return json.loads(member.read(archive.getinfo(_MANIFEST).file_size))


class _Refusal(InputError):
    """One that already names the file and its own remedy."""


@contextmanager
def reading(path: StrPath, damage: Any = _MISFITS) -> Iterator[None]:
    """Only errors of the types `damage` are blamed on the file."""
    try:
        yield
    except _Refusal as error:
        raise InputError(str(error)) from None
    except PermissionError as error:
        raise InputError(f"{path}: it cannot be read; check its permissions.") from error
    except MemoryError as error:
        raise InputError(f"{path}: it does not fit in memory; close other programs.") from error
    except Exception as error:
        # A damaged offset makes a seek invalid; any other errno is the system's trouble.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            problem = f"it cannot be read ({error.strerror}); try again, or from another place"
        elif isinstance(error, damage):
            problem = (
                "the file is damaged, as it was altered after it was saved; copy it again, "
                "or make it anew"
            )
        else:
            problem = (
                f"its checksums hold, but fewparts failed to load it ({error!r}); unless it was "
                "edited, keep it and report this fault"
            )
        raise InputError(f"{path}: {problem}.") from error


def _not_saved(path: StrPath) -> InputError:
    return _Refusal(f"{path}: this is not a saved fewparts file; give one that a command saved.")


def _check_ends(file: Path, name: StrPath) -> None:
    """Tell a file that was cut short, or never was ours, from one that was altered."""
    with file.open("rb") as stream:
        start = stream.read(64)
        stream.seek(max(file.stat().st_size - _ZIP_END_BYTES, 0))
        n_alike = sum(a == b for a, b in zip(stream.read(), _ZIP_END, strict=False))
    has_end = n_alike >= len(_ZIP_END) - 1  # the altered byte may be one of these
    starts_right = _ZIP_START.startswith(start[:4]) and (len(start) < 64 or looks_saved(file))
    if starts_right and not (has_end or zipfile.is_zipfile(file)):
        raise _Refusal(f"{name}: the file is damaged, as it was cut short; copy all of it again.")
    if _MANIFEST.encode() not in start:
        if not zipfile.is_zipfile(file):
            raise _not_saved(name)
        with zipfile.ZipFile(file) as archive:
            if _MANIFEST not in archive.namelist():
                raise _not_saved(name)


def _check_sizes(archive: zipfile.ZipFile, path: StrPath) -> None:
    """`write` packs nothing, so only a file that was zipped anew can pass the first limit."""
    n_bytes = sum(member.file_size for member in archive.infolist())
    n_bytes += _JSON_GROWTH * archive.getinfo(_MANIFEST).file_size
    try:
        check_unpacked(n_bytes, Path(path).stat().st_size, path)
        check_memory(n_bytes, path)
    except InputError as error:
        raise _Refusal(str(error)) from None


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with open_member(archive, f"{name}.npy") as member:
        # This also has the member read to its end, where the checksum is tested.
        if read_header(member)[2] != archive.getinfo(f"{name}.npy").file_size:
            raise ValueError(f"{name} is not as long as it says")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)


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
