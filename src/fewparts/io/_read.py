"""Recognise a file's format and hand it to the reader, which is imported only then."""

import os
from collections.abc import Iterable
from typing import Literal

from fewparts.io._arrays import read_arrays
from fewparts.io._messages import decoding
from fewparts.io._samples import Layout, Request, Samples
from fewparts.io._variables import Variable

_IMAGE_SUFFIXES = frozenset(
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
_SUFFIXES = {
    **dict.fromkeys(_IMAGE_SUFFIXES, "images"),
    **dict.fromkeys([".h5", ".hdf5", ".hdf"], "HDF5"),
    **{suffix: suffix for suffix in (".mat", ".npy", ".npz")},
    # Some of these are text, and could pass for a table with odd titles.
    **dict.fromkeys(
        [".xlsx", ".xls", ".ods", ".parquet", ".arff", ".svm", ".json", ".jsonl", ".pkl", ".zip"],
        "unsupported",
    ),
}
_SIGNATURES = {
    b"MATLAB 5.0": ".mat",
    b"MATLAB 7.3": ".mat",
    b"\x93NUMPY": ".npy",
    b"\x89HDF": "HDF5",
}


def read_samples(
    path: str | os.PathLike[str],
    *,
    label: str | int | None = None,
    id: str | int | None = None,
    group: str | int | None = None,
    drop: Iterable[str | int] | str | int = (),
    variable: str | None = None,
    encoding: str | None = None,
    size: tuple[int, int] | None = None,
    like: Layout | None = None,
    labels: Literal["required", "optional"] = "required",
) -> Samples:
    """Read a text table, a .mat, .npy, .npz or HDF5 file, an image or a folder of images.

    Parameters
    ----------
    path
        The file or folder.
    label, id, group, drop
        A column's name in any case or, where no name matches, its number from 1. For arrays,
        the first three may also name a variable, or a .npy or text file of one value a sample.
    variable
        The variable that holds the samples, or its HDF5 group.
    encoding
        The encoding of a text file; detected by default.
    size
        The (width, height) to resize images to.
    like
        The layout of the training data, which this data must match. Other options override it.
    labels
        With "optional", data without a label for every sample gives ``y=None``.

    Raises
    ------
    InputError
        For anything wrong with the file or the options.
    """
    if labels not in ("required", "optional"):
        raise ValueError(f"labels must be 'required' or 'optional', not {labels!r}")
    request = Request(
        given=os.fspath(path),
        label=None if label is None else str(label),
        id=None if id is None else str(id),
        group=None if group is None else str(group),
        drop=tuple(map(str, [drop] if isinstance(drop, str | int) else drop)),
        variable=variable,
        encoding=encoding,
        size=size,
        like=like,
        needs_labels=labels == "required",
    )
    if size is not None and (len(size) != 2 or min(size) < 1):
        raise request.error("--size needs a positive width and height, such as 32x32")
    kind = _find_format(request)
    if kind == "images":
        from fewparts.io._images import read_images

        return read_images(request, _IMAGE_SUFFIXES)
    if (variables := _list_variables(kind, request)) is not None:
        return read_arrays(variables, request, is_matlab=kind == ".mat")
    if kind == "unsupported":
        raise request.error(f"{request.path.suffix} files cannot be read; save the data as CSV")
    from fewparts.io._table import read_table

    return read_table(request)


def describe_variables(
    path: str | os.PathLike[str],
) -> list[tuple[str, tuple[int, ...], str]] | None:
    """The name, shape and type of each variable of a .mat, .npz or HDF5 file; else None."""
    request = Request(os.fspath(path))
    kind = _find_format(request)
    variables = None if kind == ".npy" else _list_variables(kind, request)
    return None if variables is None else [(v.name, v.shape, v.dtype) for v in variables]


def _find_format(request: Request) -> str:
    path = request.path
    with decoding(request.given, "file"):
        if not request.given or not path.exists():
            raise request.error("there is no such file or folder; check the path")
        if path.is_dir():
            return "images"
        if not path.is_file():  # a pipe can be read only once
            return "table"
        with path.open("rb") as file:
            start = file.read(16)
    signed = (kind for signature, kind in _SIGNATURES.items() if start.startswith(signature))
    return next(signed, _SUFFIXES.get(path.suffix.lower(), "table"))


def _list_variables(kind: str, request: Request) -> list[Variable] | None:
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
