"""Read an ENVI cube as lines × samples × bands, whatever its interleave."""

import math
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from fewparts.core.text import count
from fewparts.io._messages import decoding, quoted
from fewparts.io._samples import Request

#: The order of lines (0), samples (1) and bands (2) in the file.
_INTERLEAVES = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}
_DATA_SUFFIXES = ("", ".img", ".dat", ".sli", ".hyspex", ".raw", ".bin", ".bsq", ".bil", ".bip")
_REQUIRED = ("lines", "samples", "bands", "data type", "interleave", "byte order")


def find_header(path: Path) -> Path | None:
    """The header that `path` is, or that lies beside it."""
    if path.suffix.lower() == ".hdr":
        return path
    names = (stem + suffix for stem in (path.name, path.stem) for suffix in (".hdr", ".HDR"))
    return next((header for header in map(path.with_name, names) if header.is_file()), None)


def read_envi(header: Path, request: Request) -> tuple[np.ndarray, list[str], tuple[Path, Path]]:
    """The cube, notes, and both files. A scale factor or an ignored value makes it floating."""
    with decoding(request.given, "ENVI image"):
        fields, layout = _read_header(header, request)
        interleave = fields["interleave"].lower()
        if interleave not in _INTERLEAVES:
            raise request.error(
                f"its interleave is {quoted(interleave)}; put bsq, bil or bip in {header.name}"
            )
        data = _data_file(header, interleave, request)
        values, notes = _read_cube(header, data, layout, _INTERLEAVES[interleave], request)
        ignored = _number(fields.get("data ignore value", "nan"))
        scale = _number(fields.get("reflectance scale factor", "1"))
    if values.dtype.kind == "c":
        raise request.error("its values are complex; save their magnitude or their real part")
    if not 0 < scale < np.inf:
        raise request.error("its reflectance scale factor is not positive; correct the header")
    with np.errstate(over="ignore"):  # headers round the lowest float32 to beyond its range
        missing = values == ignored
    if missing.any() or scale != 1:
        values = values.astype(np.result_type(values, np.float32), copy=False)
        values[missing] = np.nan
        values /= scale
    if missing.any():
        notes.append(f"{ignored:g} read as missing")
    if scale != 1:
        notes.append(f"divided by the scale factor {scale:g}")
    return values, ["ENVI lines × samples × bands", *notes], (header, data)


def _read_header(header: Path, request: Request) -> tuple[dict[str, Any], Any]:
    try:
        from spectral.io import envi
    except ImportError:
        raise request.error("ENVI files need an extra; run pip install 'fewparts[envi]'") from None
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Parameters with non-lowercase names")
        # The parser takes only a path, and decodes by the locale. All that we need is ASCII.
        plain = Path(folder, "plain.hdr")
        plain.write_text(header.read_text("ascii", errors="ignore"), "ascii")
        fields = envi.read_envi_header(str(plain))
    if absent := [name for name in _REQUIRED if name not in fields]:
        raise request.error(f"its header has no {quoted(absent[0])}; add that to {header.name}")
    envi.check_compatibility(fields)
    return fields, envi.gen_params(fields)


def _data_file(header: Path, interleave: str, request: Request) -> Path:
    if header != request.path:
        return request.path
    suffixes = (each for s in (f".{interleave}", *_DATA_SUFFIXES) for each in (s, s.upper()))
    paths = (header.with_name(header.stem + suffix) for suffix in ("", *suffixes))
    if found := next(filter(Path.is_file, paths), None):
        return found
    raise request.error("no data file lies beside this header; give the data file")


def _read_cube(
    header: Path, data: Path, layout: Any, order: tuple[int, ...], request: Request
) -> tuple[np.ndarray, list[str]]:
    shape, size = (layout.nrows, layout.ncols, layout.nbands), data.stat().st_size
    expected = layout.offset + math.prod(shape) * np.dtype(layout.dtype).itemsize
    # Notes, previews and tables often share the cube's name, and so seem to share its header.
    is_named_as_data = data.name == header.stem or data.suffix.lower() in _DATA_SUFFIXES
    if size < expected or (size > expected and not is_named_as_data):
        raise request.error(
            f"{header.name} describes {expected:,} bytes but {data.name} has {size:,}, so one is "
            "damaged or they do not belong together; give the cube's own files"
        )
    stored = np.memmap(data, layout.dtype, "r", layout.offset, tuple(shape[i] for i in order))
    notes = [f"{count(size - expected, 'byte')} at the end left out"] if size > expected else []
    return np.array(stored.transpose(np.argsort(order)), order="C"), notes


def _number(field: str | list[str]) -> float:
    """A header may put a single number in braces."""
    return float(np.asarray(field).item())
