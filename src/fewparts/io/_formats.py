"""Recognise a file's format, and list the variables of those that have some."""

from fewparts.io._messages import decoding
from fewparts.io._samples import Request
from fewparts.io._variables import Variable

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
    **dict.fromkeys([".h5", ".hdf5", ".hdf"], "HDF5"),
    **{suffix: suffix for suffix in (".mat", ".npy", ".npz")},
    **dict.fromkeys(WORKBOOK_SUFFIXES, "workbook"),
    **dict.fromkeys(PARQUET_SUFFIXES, "Parquet"),
    # Some of these are text, and could pass for a table with odd titles.
    **dict.fromkeys([".json", ".jsonl", ".pkl", ".zip"], "unsupported"),
}
_SIGNATURES = {
    b"MATLAB 5.0": ".mat",
    b"MATLAB 7.3": ".mat",
    b"\x93NUMPY": ".npy",
    b"\x89HDF": "HDF5",
    b"PAR1\x15": "Parquet",
}
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def find_format(request: Request) -> str:
    path = request.path
    with decoding(request.given, "file"):
        if not request.given or not path.exists():
            raise request.error("there is no such file or folder; check the path")
        if path.is_dir():
            return "folder"
        if not path.is_file():  # a pipe can be read only once
            return "text"
        with path.open("rb") as file:
            start = file.read(16)
    signed = (kind for signature, kind in _SIGNATURES.items() if start.startswith(signature))
    kind = next(signed, _SUFFIXES.get(path.suffix.lower(), "text"))
    if kind == "text" and start.startswith(_WORKBOOK_SIGNATURES):  # a workbook renamed to .csv
        return "workbook" if path.suffix.lower() in (".csv", ".tsv", ".txt") else kind
    if path.suffix.lower() == ".xls" and not start.startswith((*_WORKBOOK_SIGNATURES, b"<")):
        return "text"  # instruments give this name to tables with tabs
    if kind == "text" and path.suffix.lower() not in (".csv", ".tsv", ".txt", ".gz"):
        from fewparts.io._images import looks_like_image

        return "images" if looks_like_image(path) else kind
    return kind


def list_variables(kind: str, request: Request) -> list[Variable] | None:
    if kind == ".mat":
        from fewparts.io._mat import list_mat as list_file
    elif kind == ".npy":
        from fewparts.io._numpy import list_npy as list_file
    elif kind == ".npz":
        from fewparts.io._numpy import list_npz as list_file
    elif kind == "HDF5":
        from fewparts.io._hdf5 import list_hdf5 as list_file
    else:
        return None
    with decoding(request.given, f"{kind} file"):
        return list_file(request.path)
