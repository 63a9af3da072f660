"""Read the labels of a scene's pixels, from a raster or from a table of rows and columns."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from fewparts.core.text import count, dimensions, fold, listing, natural_key, quoted
from fewparts.io._cells import as_number
from fewparts.io._formats import find_format, open_as
from fewparts.io._read_array import Array, read_array
from fewparts.io._rows import Rows
from fewparts.io._source import Source, decoding
from fewparts.io.arrays._class_maps import class_names
from fewparts.io.schema._join import sheet_rows
from fewparts.io.schema._names import LABEL_NAMES

_ROLES = {
    "row": ("row", "line", "y", "r", "i"),
    "column": ("column", "col", "sample", "x", "c", "j"),
    "class": ("class", "label", *sorted(LABEL_NAMES), "name"),
}
_NO_CLASS = ("", "0", "na", "nan", "none", "unlabelled", "unlabeled", "unclassified")


@dataclass(frozen=True)
class LabelMap:
    """`values` are rows × columns, with 0 or NaN for no label. Some classes may have `names`."""

    values: np.ndarray
    name: str
    names: dict[int, str] = field(default_factory=dict)
    files: tuple[Path, ...] = ()
    is_numbered_here: bool = False  # the file has names or colours, and no numbers

    @property
    def summary(self) -> str:
        labelled = self.values[self.values > 0]
        classes = f"{len(np.unique(labelled))} classes"
        return f"{self.name}: {count(len(labelled), 'labelled pixel')} in {classes}"


def is_table(given: Any) -> bool:
    if isinstance(given, str | os.PathLike):
        return Path(given).exists() and find_format(Source.of(given)).kind == "tables"
    return hasattr(given, "columns")


def read_label_map(given: Any, cube: Array, plane: tuple[int, int]) -> LabelMap:
    """`given` may also name a variable of the cube's file. A table is laid out on the `plane`."""
    if is_table(given):
        return _from_table(Source.of(given), plane)
    if isinstance(given, str) and not Path(given).exists() and given.isidentifier() and cube.files:
        return _from_raster(read_array(cube.files[0], variable=given))
    return _from_raster(read_array(given, variable=_lone_map(given)))


def _lone_map(given: Any) -> str | None:
    """The one variable of two axes in a file that also holds a cube."""
    if (
        not isinstance(given, str)
        or (kind := find_format(source := Source.of(given))).kind != "arrays"
    ):
        return None
    found = [each for each in open_as(kind, source) if each.is_numeric and not each.is_auxiliary]
    maps = [each.name for each in found if len(each.shape) == 2 and not each.is_vector]
    return maps[0] if len(maps) == 1 < len(found) else None


def _from_raster(raster: Array) -> LabelMap:
    values = _palette_indices(raster)
    values = raster.values if values is None else values
    found = LabelMap(
        values.squeeze() if values.ndim > 2 else values,
        raster.name,
        class_names(raster.attributes),
        raster.files,
    )
    if found.values.ndim == 3 and values.shape[2] in (3, 4) and "image" in raster.summary:
        return _from_colours(found)
    if found.values.ndim != 2:
        raise Source(raster.name).error(
            f"it is {dimensions(values.shape)}; labels are one number for each pixel"
        )
    return found


def _palette_indices(raster: Array) -> np.ndarray | None:
    """`read_array` has checked the picture, but gives its colours."""
    if not raster.files or raster.files[0].suffix.lower() not in (
        ".png",
        ".tif",
        ".tiff",
        ".gif",
        ".bmp",
    ):
        return None
    with decoding(raster.name, "image"):
        if raster.files[0].suffix.lower().startswith(".tif"):
            import tifffile

            with tifffile.TiffFile(raster.files[0], is_ome=False) as file:
                page = file.pages.first
                indices = (
                    page.asarray() if page.photometric == tifffile.PHOTOMETRIC.PALETTE else None
                )
        else:
            from PIL import Image

            with Image.open(raster.files[0]) as image:
                indices = np.array(image) if image.mode == "P" else None
    if indices is None or indices.shape != raster.values.shape[:2]:
        return None
    return np.where(np.isnan(np.atleast_3d(raster.values)[..., 0]), 0, indices)


def _from_colours(picture: LabelMap) -> LabelMap:
    """Each colour is a class. Black, white and what is transparent have none."""
    pixels = np.nan_to_num(picture.values).astype(np.int64)
    codes = pixels[..., :3] @ [2**16, 2**8, 1] * (pixels[..., 3:] > 0).all(axis=2)
    codes[codes == 0xFFFFFF] = 0
    colours = np.union1d(codes, [0])
    names = {number: f"#{code:06X}" for number, code in enumerate(colours.tolist()) if number}
    return replace(
        picture, values=np.searchsorted(colours, codes), names=names, is_numbered_here=True
    )


def _from_table(source: Source, plane: tuple[int, int]) -> LabelMap:
    rows = sheet_rows(open_as(find_format(source), source)[0], None)
    *place_columns, class_column = _columns(rows)
    places = np.array([_indices(rows, *each) for each in zip(place_columns, plane, strict=True)])
    texts = [" ".join(text.split()) for text in rows.text(class_column).tolist()]
    spellings = {fold(text): text for text in reversed(texts) if text.lower() not in _NO_CLASS}
    found = {key: as_number(text, rows.decimal) for key, text in spellings.items()}
    names: dict[int, str] = {}
    if not all(0 < each < 2**16 and each % 1 == 0 for each in found.values()):
        found = {key: number for number, key in enumerate(sorted(spellings, key=natural_key), 1)}
        names = {int(found[key]): text for key, text in spellings.items()}
    numbers = np.array([found.get(fold(text), 0) for text in texts], np.int32)
    values = np.zeros(plane, np.int32)
    values[*places[:, numbers > 0]] = numbers[numbers > 0]
    for row in np.flatnonzero((values[*places] != numbers) & (numbers > 0)):
        raise source.error(
            f"{rows.place(int(row))} labels a pixel that another gives another class; keep one"
        )
    files = (source.path,) * (source.held is None)
    return LabelMap(values, source.given, names, files, is_numbered_here=bool(names))


def _columns(rows: Rows) -> list[int]:
    """Those of the row, the column and the class: by name or, of three without names, by place."""
    if rows.names is None and rows.width == 3:
        return [0, 1, 2]
    found: list[int] = []
    for role, names in _ROLES.items():
        matches = [j for name in names for j in rows.matches(name) if j not in found]
        if role == "class" and rows.width == 3:
            matches = [j for j in range(3) if j not in found]
        if not matches:
            raise rows.source.error(
                f"it has no column {quoted(role)} among {listing(map(quoted, rows.all_names))}; "
                "name three of them row, column and class"
            )
        found.append(matches[0])
    return found


def _indices(rows: Rows, column: int, length: int) -> np.ndarray:
    texts = rows.text(column)
    numbers = np.array([as_number(text, rows.decimal) for text in texts.tolist()], float)
    for row in np.flatnonzero(
        ~((numbers >= 0) & (numbers < length) & (numbers == np.floor(numbers)))
    ):
        raise rows.source.error(
            f"{rows.place(int(row))}, {rows.heading(column)}: {quoted(texts[row])} is no place "
            f"in the cube; count its pixels from 0 to {length - 1}"
        )
    return numbers.astype(int)
