"""Formats that fewparts does not read: what each is called, and how to go on."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

_TO_CSV = "export the spectra as one CSV table, with a row for each"
START_BYTES = 512


class Foreign(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    signature: bytes | None  # a pattern for the first bytes
    remedy: str

    def problem(self) -> str:
        return f"{self.name} cannot be read; {self.remedy}"


_FORMATS = (
    Foreign(
        "PyTorch files (.pt)",
        (".pt", ".pth"),
        None,
        "save each tensor as .npy, with numpy.save(name, torch.load(file).numpy())",
    ),
    Foreign("Galactic SPC files", (".spc",), None, _TO_CSV),
    Foreign("Bruker OPUS files", (".opus",), rb"\n\n\xfe\xfe", _TO_CSV),
    Foreign("JCAMP-DX files", (".jdx", ".dx", ".jcm", ".jcamp"), rb".{0,5}##.*##JCAMP", _TO_CSV),
    Foreign("Thermo OMNIC files", (".spa", ".spg"), None, _TO_CSV),
    Foreign("Renishaw WDF files", (".wdf",), rb"WDF1\x01", _TO_CSV),
    Foreign("mzML and mzXML files", (".mzml", ".mzxml"), None, "export a table of peaks as CSV"),
    Foreign("HDF4 files", (".h4", ".hdf4"), rb"\x0e\x03\x13\x01", "h4toh5 converts them to HDF5"),
    Foreign("netCDF files of the kind CDF-5", (), rb"CDF\x05", "nccopy -k nc4 converts them"),
    Foreign("GRIB files", (".grib", ".grib2", ".grb", ".grb2"), None, "convert them to netCDF"),
    Foreign("NIfTI files", (".nii",), None, "save the volume as .npy, with nibabel"),
    Foreign("DICOM files", (".dcm",), rb"\0{128}DICM", "save the pixels as .npy, with pydicom"),
    Foreign("FITS files", (".fits",), rb"SIMPLE  = ", "save the array as .npy, with Astropy"),
    Foreign("R's data files", (".rds", ".rda", ".rdata"), None, "save the data with write.csv"),
    Foreign("Feather files", (".feather", ".arrow"), rb"ARROW1\0", "save the data as Parquet"),
)
# Some of these are text, and could pass for a table with odd titles.
_OF_ANY_CONTENT = (".json", ".jsonl", ".pkl", ".zip")


def find_foreign(path: Path, start: bytes) -> Foreign | None:
    """By a file's name or its first `START_BYTES`."""
    if (suffix := path.suffix.lower()) in _OF_ANY_CONTENT:
        return Foreign(f"{path.suffix} files", (), None, "save the data as CSV")
    suffix = Path(path.stem).suffix.lower() if suffix == ".gz" else suffix
    for each in _FORMATS:
        if suffix in each.suffixes or (each.signature and re.match(each.signature, start, re.S)):
            return each
    return None


def commonest_foreign(files: list[Path]) -> Foreign | None:
    """The format of most of these files, judged by some dozens of them, if it is one of these."""
    some, found = files[:: len(files) // 25 + 1], Counter[Foreign | None]()
    for file in some:
        try:
            with file.open("rb") as stream:
                found[find_foreign(file, stream.read(START_BYTES))] += 1
        except OSError:  # its reader says so, if it is read at all
            continue
    return next((each for each in _FORMATS if 2 * found[each] > len(some)), None)
