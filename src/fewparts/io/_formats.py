"""Recognise a file's format, and list the variables of those that have some."""

from pathlib import Path

from fewparts.io._anndata import slot_names
from fewparts.io._datasets import auxiliary_names
from fewparts.io._envi import is_envi
from fewparts.io._foreign import START_BYTES, find_foreign
from fewparts.io._messages import decoding
from fewparts.io._numpy import as_variable
from fewparts.io._samples import Request
from fewparts.io._variables import Variable, find_named

IMAGE_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in (
        "bmp",
        "gif",
        "jpeg",
        "jpg",
        "pbm",
        "pgm",
        "png",
        "pnm",
        "ppm",
        "tif",
        "tiff",
        "webp",
    )
)
WORKBOOK_SUFFIXES = frozenset([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"])
PARQUET_SUFFIXES = frozenset([".parquet", ".pq"])
_SUFFIXES = {
    **dict.fromkeys(IMAGE_SUFFIXES, "images"),
    **dict.fromkeys([".h5", ".hdf5", ".hdf", ".h5ad"], "HDF5"),
    ".nc": "netCDF",
    **{suffix: suffix for suffix in (".mat", ".npy", ".npz")},
    **dict.fromkeys(WORKBOOK_SUFFIXES, "workbook"),
    **dict.fromkeys(PARQUET_SUFFIXES, "Parquet"),
}
_SIGNATURES = {
    b"MATLAB 5.0": ".mat",
    b"MATLAB 7.3": ".mat",
    b"\x93NUMPY": ".npy",
    b"\x89HDF": "HDF5",
    b"CDF\x01": "netCDF",
    b"CDF\x02": "netCDF",
    b"PAR1\x15": "Parquet",
}
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def find_format(request: Request) -> str:
    """A format that is known but not read is refused here, by its name."""
    if request.held is not None:
        return "DataFrame" if hasattr(request.held, "iloc") else "array"
    path = request.path
    with decoding(request.given, "file"):
        if not request.given or not path.exists():
            raise request.error("there is no such file or folder; check the path")
        if path.is_dir():
            return "Zarr" if _is_zarr(path) else "folder"
        if not path.is_file():  # a pipe can be read only once
            return "text"
        with path.open("rb") as file:
            start = file.read(START_BYTES)
    signed = (kind for signature, kind in _SIGNATURES.items() if start.startswith(signature))
    if (kind := next(signed, None)) is None and (foreign := find_foreign(path, start)):
        raise request.error(foreign.problem())
    kind = kind or _SUFFIXES.get(path.suffix.lower(), "text")
    if kind == "text" and is_envi(path):
        return "ENVI"
    if kind == "text" and start.startswith(_WORKBOOK_SIGNATURES):  # a workbook renamed to .csv
        return "workbook" if path.suffix.lower() in (".csv", ".tsv", ".txt") else kind
    if path.suffix.lower() == ".xls" and not start.startswith((*_WORKBOOK_SIGNATURES, b"<")):
        return "text"  # instruments give this name to tables with tabs
    if kind == "text" and path.suffix.lower() not in (".csv", ".tsv", ".txt", ".gz"):
        from fewparts.io._images import looks_like_image

        return "images" if looks_like_image(path) else kind
    return kind


def _is_zarr(path: Path) -> bool:
    return any((path / name).is_file() for name in ("zarr.json", ".zarray", ".zgroup"))


def list_variables(kind: str, request: Request) -> list[Variable] | None:
    """Without those that only locate or summarise the others, unless the request names them."""
    if (variables := all_variables(kind, request)) is None:
        return None
    auxiliary = auxiliary_names(variables)
    auxiliary |= slot_names(variables) if kind in ("HDF5", "Zarr") else set()
    trained = request.like and request.like.variable_name
    for name in (request.variable, request.label, request.id, request.group, request.bag, trained):
        if named := find_named(name or "", variables):
            auxiliary.discard(named.name)
    return [v for v in variables if v.name not in auxiliary] or variables


def all_variables(kind: str, request: Request) -> list[Variable] | None:
    if kind == "array":
        return [as_variable(request.held)]
    if kind == ".mat":
        from fewparts.io._mat import list_mat as list_file
    elif kind == ".npy":
        from fewparts.io._numpy import list_npy as list_file
    elif kind == ".npz":
        from fewparts.io._numpy import list_npz as list_file
    elif kind == "HDF5":
        from fewparts.io._hdf5 import list_hdf5 as list_file
    elif kind == "netCDF":
        from fewparts.io._netcdf import list_netcdf as list_file
    elif kind == "Zarr":
        from fewparts.io._zarr import list_zarr as list_file
    else:
        return None
    with decoding(request.given, "Zarr folder" if kind == "Zarr" else f"{kind} file"):
        return list_file(request.path)
