"""Tell the files of a folder apart: bags, the table of their labels, and others."""

import re
from dataclasses import replace
from pathlib import Path

from fewparts.core.options import option
from fewparts.io._envi import is_envi
from fewparts.io._foreign import commonest_foreign
from fewparts.io._formats import IMAGE_SUFFIXES, PARQUET_SUFFIXES, WORKBOOK_SUFFIXES
from fewparts.io._messages import decoding, listing, quoted
from fewparts.io._samples import Request
from fewparts.io._spectra_folder import holds_spectra
from fewparts.io._walk import list_files

_ARRAYS = frozenset([".npy", ".npz", ".h5", ".hdf5", ".mat", ".nc"])
_TABLES = frozenset([".csv", ".tsv", ".gz"]) | WORKBOOK_SUFFIXES | PARQUET_SUFFIXES
_LABEL_FILE = re.compile(
    r"(?i)((.*[ _.-])?labels?|classes|targets|metadata|manifest)"
    r"\.((csv|tsv|txt)(\.gz)?|xls[xmb]?|ods|parquet|pq)"
)


def holds_bags(request: Request) -> bool:
    """Whether to read a folder as bags rather than as images, beside which other files may lie."""
    if request.wants == "bags":
        return True
    files, others = list_folder(request)
    n_images = sum(Path(name).suffix.lower() in IMAGE_SUFFIXES for name in others)
    return len(files) > (min(n_images, 1) if request.label else n_images)


def refuse_unread_folder(request: Request) -> None:
    """Name what a folder holds, if that is mostly neither bags nor images."""
    bags, others = list_folder(request)
    paths = (request.path / name for name in sorted([*bags, *others]))
    files = [p for p in paths if not (p.name.startswith(".") or _LABEL_FILE.fullmatch(p.name))]
    n_images = sum(file.suffix.lower() in IMAGE_SUFFIXES for file in files)
    files = [file for file in files if file.suffix.lower() not in IMAGE_SUFFIXES]
    if len(files) <= 2 * n_images:
        return
    files = list(filter(Path.is_file, files))
    if 3 * len(bags) <= len(files) + 3 and (foreign := commonest_foreign(files)):
        raise request.error(foreign.problem())
    if not (bags[1:] or n_images) and any(map(is_envi, files[:9])):
        raise request.error("it holds ENVI cubes; give one to fewparts decompose or compress")
    if request.wants != "bags" and not (request.keep or n_images) and holds_spectra(files):
        raise request.error(
            "each file holds one spectrum in two columns, and a folder of spectra cannot be read; "
            "join them into one table with a row for each"
            + (
                f", or give {option('keep', 1)} if they are bags of two features"
                * request.allows_bags
            )
        )


def list_folder(request: Request) -> tuple[list[str], list[str]]:
    """The files that could be bags and the others, as paths within the folder."""
    with decoding(request.given, "folder"):
        files, others = list_files(request.path, _ARRAYS | _TABLES)
    # Excel keeps a lock file beside a workbook that is open.
    return [file.as_posix() for file in files if not file.name.startswith("~$")], others


def names_a_table(name: str) -> bool:
    return Path(name).suffix.lower() in _TABLES


def names_a_workbook(name: str) -> bool:
    return Path(name).suffix.lower() in WORKBOOK_SUFFIXES


def find_label_table(files: list[str], strays: list[str], request: Request) -> Request | None:
    """The request for the table of labels, in which `label` can only be a column."""
    if label := request.label:
        name, _, column = label.rpartition(":")
        for file, wanted in ((label, None), (name, column)):
            for path in (Path(file), request.path / file):
                with decoding(path, "table"):
                    if path.is_file():
                        return replace(request, given=str(path), label=wanted)
        if names_a_table(label) or names_a_table(name):
            raise request.error(
                f"there is no file {quoted(label)}; check the path of {option('label')}"
            )
    top = [name for name in files + strays if "/" not in name and not name.startswith(".")]
    found = [name for name in top if _LABEL_FILE.fullmatch(name)]
    found = [name for name in found if name.lower().startswith("labels.")] or found
    tables = [name for name in files if name in top and names_a_table(name)]
    # A lone table among arrays, or above folders, is no bag.
    if not found and len(tables) == 1 < len(files) - 1:
        found = tables
    if len(found) > 1:
        raise request.error(
            f"several tables could hold the labels; give {option('label')} one of {listing(found)}"
        )
    return replace(request, given=str(request.path / found[0])) if found else None
