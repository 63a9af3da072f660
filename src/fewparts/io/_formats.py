"""The one list of formats, and the opening of a file by it."""

import gzip
import os
import re
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from io import BufferedIOBase
from pathlib import Path
from typing import Any, NamedTuple

from fewparts.core.options import option
from fewparts.io._source import Source, decoding


class Format(NamedTuple):
    name: str
    suffixes: str
    #: A pattern for the first bytes, or a test of the path and those bytes. It outranks a suffix.
    signature: bytes | Callable[[Path, bytes], object] | None = None
    #: Takes a `Source`. Gives a list of `Table`s or of `Variable`s, or `Rows`, or `Genotypes`.
    opener: str = ""
    remedy: str = ""  # if there is no opener
    companions: str = ""  # the suffixes of the files beside it that are read too
    holds: str = ""  # if it is neither a table nor arrays

    @property
    def kind(self) -> str:
        return self.holds or self.opener.partition(".")[0]

    def fits(self, path: Path, start: bytes) -> object:
        if isinstance(self.signature, bytes):
            return re.match(self.signature, start, re.DOTALL)
        return self.signature and self.signature(path, start)


def _imported(name: str) -> Any:
    module, _, function = name.rpartition(".")
    return getattr(import_module(f"fewparts.io.{module}"), function)


def _asks(name: str, suffixes: str) -> Callable[[Path, bytes], object]:
    """A format's own test, which is imported only for a file with one of these suffixes."""
    return lambda path, _: re.fullmatch(suffixes, suffix_of(path)) and _imported(name)(path)


def _is_image(path: Path, start: bytes) -> object:
    """A camera's raw files start as TIFFs do, and a table may start as a PGM does."""
    signature = rb"GIF8[79]a|\x89PNG\r\n|\xff\xd8\xff|RIFF....WEBP|BM....\0\0\0\0|P[456]\s+[#\d]"
    signature += b"" if path.suffix else rb"|II[*+]\0|MM\0[*+]"
    return suffix_of(path) not in TEXT.suffixes.split() and re.match(signature, start, re.DOTALL)


def _is_eigenstrat(path: Path, start: bytes) -> object:
    """As text it is a digit a sample, and a table would take each line for one long number."""
    if suffix_of(path) in (".snp", ".ind"):
        return any(path.with_suffix(x).is_file() for x in EIGENSTRAT_CALLS.split())
    if (
        suffix_of(path) == ".geno"
        and path.with_name(f"{path.name.rpartition('.geno')[0]}.snp").is_file()
    ):
        return True
    lines = re.match(rb"([0129]+)\r?\n?((?:[0129]+\r?\n?)*+)\s*\Z", start)
    is_even = lines and all(len(line) == len(lines[1]) for line in lines[2].split()[:-1])
    is_text = lines and is_even and ("geno" in path.name.lower() or (lines[2] and lines[1][7:]))
    return is_text or re.match(rb"T?GENO +\d+ +\d+ ", start)


_AS_CSV = "export them as CSV"
EIGENSTRAT_CALLS = ".geno .geno.gz .tgeno .eigenstratgeno .packedancestrymapgeno"
_SVMLIGHT = rb"(#[^\n]*\n|\s)*+[^\s,;]+([ \t]+qid:\S+)?([ \t]+\d+:[\d.eE+-]+)++[ \t]*(#|\r?\n|\Z)"
_ZIPPED_SHEETS = rb"PK\x03\x04.{26}(\[Content_Types|_rels/|xl/|docProps/|mimetype)"
# fmt: off
TEXT = Format("text table", ".csv .tsv .txt .gz", None, "tables._text.open_text")
FOLDER = Format("folder", "", holds="files")
_FRAME = Format("DataFrame", "", None, "tables._frames.open_frame")
_ARRAY = Format("array", "", None, "arrays._numpy.open_array")
_ZARR = Format("Zarr folder", "", None, "arrays._zarr.open_zarr")
_FORMATS = (
    Format(".mat file", ".mat", rb"MATLAB (5\.0|7\.3)", "arrays._mat.open_mat"),
    Format(".npy file", ".npy", rb"\x93NUMPY", "arrays._numpy.open_npy"),
    Format(".npz file", ".npz", None, "arrays._numpy.open_npz"),
    Format("HDF5 file", ".h5 .hdf5 .hdf .h5ad", rb"\x89HDF", "arrays._hdf5.open_hdf5"),
    Format("netCDF file", ".nc", rb"CDF[\x01\x02]", "arrays._netcdf.open_netcdf"),
    Format("NIfTI volume", ".nii", rb".{344}n\+1\0|.{4}n\+2\0", "arrays._nifti.open_nifti"),
    Format("Parquet file", ".parquet .pq", rb"PAR1\x15", "tables._frames.open_parquet"),
    Format("workbook", ".xlsx .xlsm .xlsb .xls .ods", rb"\xd0\xcf\x11\xe0|" + _ZIPPED_SHEETS,
           "tables._workbook.open_workbook"),
    Format("PLINK file", ".bed .bim .fam", None, "genotypes._plink.read_plink",
           companions=".bed .bim .fam"),
    Format("VCF file", ".vcf .bcf", rb"##fileformat=VCF", "genotypes._vcf.read_vcf"),
    Format("ENVI cube", "", _asks("arrays._envi.is_envi", r"(?!\.(csv|tsv|png|tiff?)$).*"),
           "arrays._envi.open_envi", companions=".hdr"),
    Format("image", ".bmp .gif .jpeg .jpg .pbm .pgm .png .pnm .ppm .tif .tiff .webp", _is_image,
           "images._pixels.open_picture"),
    Format("ARFF file", ".arff", rb"(?i)(\xef\xbb\xbf|%[^\n]*\n|\s)*+@relation",
           "tables._arff.open_arff"),
    Format("C4.5 file", "", _asks("tables._c45.is_c45", r"\.(data|test|names)"),
           "tables._c45.open_c45", companions=".names .data .data.gz"),
    Format("svmlight file", ".svm .svmlight .libsvm", _SVMLIGHT, "tables._svmlight.open_svmlight"),
    Format("PLINK 2 file", ".pgen .pvar .psam", None, "genotypes._pgen.read_pgen",
           companions=".pgen .pvar .pvar.zst .psam"),
    Format("EIGENSTRAT file", ".eigenstratgeno .packedancestrymapgeno", _is_eigenstrat,
           "genotypes._eigenstrat.read_eigenstrat",
           companions=f"{EIGENSTRAT_CALLS} .snp .ind"),
    Format("genotypes in this form", ".ped .bgen", holds="genotypes",
           remedy="make a PLINK .bed of them with plink2 --make-bed"),
    Format("PyTorch files (.pt)", ".pt .pth",
           remedy="save each tensor as .npy, with numpy.save(name, torch.load(file).numpy())"),
    Format("Matrix Market files", ".mtx", rb"%%MatrixMarket",
           remedy="save it with scipy.sparse.save_npz(name, scipy.io.mmread(file).tocsr())"),
    Format("Galactic SPC files", ".spc", remedy=_AS_CSV),
    Format("Bruker OPUS files", ".opus", rb"\n\n\xfe\xfe", remedy=_AS_CSV),
    Format("JCAMP-DX files", ".jdx .dx .jcm .jcamp", rb".{0,5}##.{0,500}##JCAMP", remedy=_AS_CSV),
    Format("Thermo OMNIC files", ".spa .spg", remedy=_AS_CSV),
    Format("Renishaw WDF files", ".wdf", rb"WDF1\x01", remedy=_AS_CSV),
    Format("mzML and mzXML files", ".mzml .mzxml", rb"<\?xml.*<mzX?ML", remedy=_AS_CSV),
    Format("HDF4 files", ".h4 .hdf4", rb"\x0e\x03\x13\x01", remedy="h4toh5 converts them to HDF5"),
    Format("netCDF files of the kind CDF-5", "", rb"CDF\x05", remedy="nccopy -k nc4 converts them"),
    Format("GRIB files", ".grib .grib2 .grb .grb2", remedy="convert them to netCDF"),
    Format("DICOM files", ".dcm", rb"\0{128}DICM", remedy="save the pixels as .npy, with pydicom"),
    Format("FITS files", ".fits", rb"SIMPLE  = ", remedy="save the array as .npy, with Astropy"),
    Format("R's data files", ".rds .rda .rdata", remedy="save the data with write.csv"),
    Format("Feather files", ".feather .arrow", rb"ARROW1\0", remedy="save the data as Parquet"),
    Format("HTML and XML files", "", rb"(?i).{0,3}<(\?xml|!doctype|html|table)", remedy=_AS_CSV),
    Format("JSON, pickle and zip files", ".json .jsonl .pkl .zip", remedy=_AS_CSV, holds="any"),
    TEXT._replace(signature=lambda path, _: suffix_of(path) == ".xls"),  # as instruments name it
)
# fmt: on


def suffix_of(path: Path) -> str:
    return Path(re.sub(r"\.b?gz$", "", path.name.lower())).suffix or path.suffix.lower()


def by_suffix(path: Path | str) -> Format | None:
    suffix = suffix_of(Path(path))
    return next((each for each in _FORMATS if suffix in each.suffixes.split()), None)


def unpacked(path: Path) -> BufferedIOBase:
    """Open it, by its contents and whatever its name."""
    with path.open("rb") as file:
        is_packed = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if is_packed else path.open("rb")


def format_of(path: Path) -> Format:
    """Whatever is wrong with the file, its opener will say."""
    start = b""
    with suppress(Exception):
        if path.is_dir():
            is_zarr = any((path / name).is_file() for name in ("zarr.json", ".zarray", ".zgroup"))
            return _ZARR if is_zarr else FOLDER
        for suffix in () if path.exists() else (".bed", ".pgen", ".geno"):
            if Path(f"{path}{suffix}").is_file():
                return format_of(Path(f"{path}{suffix}"))
        if path.is_file():  # a pipe can be read only once
            with unpacked(path) as file:
                start = file.read(2**14)
    signed = (each for each in _FORMATS if start and each.fits(path, start))
    return next(signed, None) or by_suffix(path) or TEXT


def files_of(path: Path) -> list[Path]:
    """The file, and those beside it that reading it may open."""
    suffixes = " ".join(each.companions for each in _FORMATS).split()
    stems = (path.name, path.stem, Path(path.stem).stem)
    names = (stem + each for stem in stems for end in suffixes for each in (end, end.upper()))
    return [path, *filter(os.path.isfile, (path.parent / name for name in names))]


def find_format(source: Source) -> Format:
    if source.held is not None:
        return _FRAME if hasattr(source.held, "iloc") else _ARRAY
    found = format_of(source.path)
    with decoding(source.given, "file"):
        files = files_of(source.path) if found.companions else [source.path]
        if not source.given or not any(map(Path.exists, files)):
            raise source.error("there is no such file or folder; check the path")
    if found.remedy:
        raise source.error(f"{found.name} cannot be read; {found.remedy}")
    return found


def open_as(found: Format, source: Source) -> Any:
    if source.sheet is not None and found.name != "workbook":
        raise source.error(f"{option('sheet')} applies only to a workbook; leave it out")
    if found.name != TEXT.name:
        source.refuse_options(f"a {found.name}", "delimiter")
    with decoding(source.given, found.name):
        return _imported(found.opener)(source)
