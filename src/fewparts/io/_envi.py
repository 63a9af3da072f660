"""Read an ENVI cube as lines × samples × bands, whatever its interleave."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from fewparts.io._messages import decoding
from fewparts.io._samples import Request


def find_header(path: Path) -> Path | None:
    """The header that `path` is, or that lies beside it."""
    if path.suffix.lower() == ".hdr":
        return path
    names = (stem + suffix for stem in (path.name, path.stem) for suffix in (".hdr", ".HDR"))
    return next((header for header in map(path.with_name, names) if header.is_file()), None)


def read_envi(header: Path, request: Request) -> tuple[np.ndarray, list[str]]:
    """The cube, and notes. A scale factor or an ignored value that occurs makes it floating."""
    with decoding(request.given, "ENVI image"):
        image = _open(header, request)
        mapped = image.open_memmap(interleave="bip")  # None if the file is too short
        values = np.array(mapped, order="C").reshape(image.shape)
        ignored = float(image.metadata.get("data ignore value", "nan"))
    if values.dtype.kind == "c":
        raise request.error("its values are complex; save their magnitude or their real part")
    if not 0 < image.scale_factor < np.inf:
        raise request.error("its reflectance scale factor is not positive; correct the header")
    notes = ["ENVI lines × samples × bands"]
    with np.errstate(over="ignore"):  # headers round the lowest float32 to beyond its range
        missing = values == ignored
    if missing.any() or image.scale_factor != 1:
        values = values.astype(np.result_type(values, np.float32), copy=False)
        values[missing] = np.nan
        values /= image.scale_factor
    if missing.any():
        notes.append(f"{ignored:g} read as missing")
    if image.scale_factor != 1:
        notes.append(f"divided by the scale factor {image.scale_factor:g}")
    return values, notes


def _open(header: Path, request: Request) -> Any:
    try:
        from spectral.io import envi
    except ImportError:
        raise request.error("ENVI files need an extra; run pip install 'fewparts[envi]'") from None
    data = None if header == request.path else str(request.path.absolute())
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Parameters with non-lowercase names")
            return envi.open(str(header.absolute()), data)
    except envi.EnviDataFileNotFoundError:
        raise request.error("no data file lies beside this header; give the data file") from None
