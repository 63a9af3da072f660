"""Read an ENVI cube as lines × samples × bands, whatever its interleave."""

import gzip
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from fewparts.core.limits import check_memory, check_unpacked
from fewparts.core.text import count, quoted
from fewparts.io._cells import as_float, is_number
from fewparts.io._source import Source, require
from fewparts.io.arrays._encoding import Encoding
from fewparts.io.arrays._variable import Variable

#: The order of lines (0), samples (1) and bands (2) in the file.
_INTERLEAVES = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}
_DATA_SUFFIXES = ("", ".img", ".dat", ".sli", ".hyspex", ".raw", ".bin", ".bsq", ".bil", ".bip")
_REQUIRED = ("lines", "samples", "bands", "data type", "interleave", "byte order")
_MOST_SURPLUS = 2**26


def _find_header(path: Path) -> Path | None:
    """The header that `path` is, or that lies beside it."""
    if path.suffix.lower() == ".hdr":
        return path
    names = (stem + suffix for stem in (path.name, path.stem) for suffix in (".hdr", ".HDR"))
    return next((header for header in map(path.with_name, names) if header.is_file()), None)


def is_envi(path: Path) -> bool:
    """Whether it is an ENVI header, or is named as the data of one that lies beside it."""
    if (header := _find_header(path)) and (header == path or _is_named_as_data(path, header)):
        with suppress(OSError), header.open("rb") as file:
            return b"ENVI" in file.read(16)
    return False


def _is_named_as_data(data: Path, header: Path) -> bool:
    """Notes, previews and tables often share the cube's name, and so seem to share its header."""
    suffix = Path(data.name.lower().removesuffix(".gz")).suffix
    return data.name == header.stem or suffix in _DATA_SUFFIXES


def open_envi(source: Source) -> list[Variable]:
    header = _find_header(source.path) or source.path
    fields, layout = _read_header(header, source)
    interleave = fields["interleave"].lower()
    if interleave not in _INTERLEAVES:
        raise source.error(
            f"its interleave is {quoted(interleave)}; put bsq, bil or bip in {header.name}"
        )
    data = _data_file(header, interleave, source)
    if np.dtype(layout.dtype).kind == "c":
        raise source.error("its values are complex; save their magnitude or their real part")
    encoding = _encoding(fields, layout, source)
    stored, notes = _read_cube(header, data, layout, fields, source)
    order = _INTERLEAVES[interleave]
    shape = np.take([layout.nrows, layout.ncols, layout.nbands], order)
    cube = np.array(stored.reshape(shape).transpose(np.argsort(order)), order="C")
    values = encoding.decode(cube, source.given)
    axis = [as_float(x) for x in np.ravel(fields.get("wavelength", ())).tolist() if is_number(x)]
    about: dict[str, Any] = {"axis": axis if len(axis) == layout.nbands else (), "has_bands": True}
    about |= {"notes": ["ENVI lines × samples × bands", *notes], "encoding": lambda: encoding}
    return [
        Variable(
            "ENVI cube",
            values.shape,
            values.dtype.name,
            lambda: values,
            files=(header, data),
            **about,
        )
    ]


def _encoding(fields: dict[str, Any], layout: Any, source: Source) -> Encoding:
    def numbers(name: str, default: float, length: int = layout.nbands) -> np.ndarray:
        with suppress(ValueError):
            found = np.array([cell for cell in np.ravel(fields.get(name, default)) if cell != ""])
            if found.size in (1, length):
                return np.broadcast_to(found.astype(float), length)
        raise source.error(
            f"its {quoted(name)} does not hold {count(length, 'number')}; correct the header"
        )

    [factor] = numbers("reflectance scale factor", 1, 1)
    if not 0 < factor < np.inf:
        raise source.error("its reflectance scale factor is not positive; correct the header")
    kind = (
        "data" if {"data gain values", "data offset values"} & set(fields) else "data reflectance"
    )
    gain, offset = numbers(f"{kind} gain values", 1), numbers(f"{kind} offset values", 0)
    if np.allclose(gain * factor, 1):  # the header says the same in two ways
        factor = 1
    fills = tuple(numbers("data ignore value", np.nan, 1).tolist())
    is_bad = numbers("bbl", 1) == 0
    return Encoding(np.dtype(layout.dtype), fills, gain / factor, offset / factor, is_bad=is_bad)


def _read_header(header: Path, source: Source) -> tuple[dict[str, Any], Any]:
    envi = require("spectral.io", "ENVI files need", "envi", source.given).envi
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Parameters with non-lowercase names")
        # The parser takes only a path, and decodes by the locale. All that we need is ASCII.
        plain = Path(folder, "plain.hdr")
        plain.write_text(header.read_text("ascii", errors="ignore"), "ascii")
        fields = envi.read_envi_header(str(plain))
    if absent := [name for name in _REQUIRED if name not in fields]:
        raise source.error(f"its header has no {quoted(absent[0])}; add that to {header.name}")
    envi.check_compatibility(fields)
    return fields, envi.gen_params(fields)


def _data_file(header: Path, interleave: str, source: Source) -> Path:
    if header != source.path:
        return source.path
    suffixes = (
        each for s in (f".{interleave}", *_DATA_SUFFIXES) for each in (s, s.upper(), f"{s}.gz")
    )
    paths = (header.with_name(header.stem + suffix) for suffix in ("", *suffixes))
    if found := next(filter(Path.is_file, paths), None):
        return found
    raise source.error("no data file lies beside this header; give the data file")


def _read_cube(
    header: Path, data: Path, layout: Any, fields: dict[str, Any], source: Source
) -> tuple[np.ndarray, list[str]]:
    """The values in the file's order."""
    n_values, size = layout.nrows * layout.ncols * layout.nbands, data.stat().st_size
    expected = layout.offset + n_values * np.dtype(layout.dtype).itemsize
    with data.open("rb") as file:
        # A header often outlives the unpacking of its data.
        is_gzip = file.read(3) == b"\x1f\x8b\x08"
    if is_gzip := is_gzip and (fields.get("file compression") == "1" or data.suffix == ".gz"):
        check_unpacked(expected, size, source.given)
        check_memory(expected, source.given)
        with gzip.open(data) as unpacking:
            unpacked = unpacking.read(expected)
            size = len(unpacked) + len(unpacking.read(_MOST_SURPLUS))  # and so to its checksum
    if size < expected or (size > expected and not _is_named_as_data(data, header)):
        raise source.error(
            f"{header.name} describes {expected:,} bytes but {data.name} has {size:,}, so one is "
            "damaged or they do not belong together; give the cube's own files"
        )
    notes = [f"{count(size - expected, 'byte')} at the end left out"] if size > expected else []
    if is_gzip:
        return np.frombuffer(unpacked, layout.dtype, n_values, layout.offset), notes
    return np.memmap(data, layout.dtype, "r", layout.offset, (n_values,)), notes
