"""Files with one spectrum each, in two columns, which could also pass for bags of two features."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from pathlib import Path
from statistics import mode
from typing import NamedTuple

import numpy as np

from fewparts.core.checks import as_dense
from fewparts.core.errors import InputError
from fewparts.core.text import file_name
from fewparts.io._cells import as_number, as_text
from fewparts.io._formats import TEXT, find_format, open_as, suffix_of
from fewparts.io._rows import Rows, bare_rows
from fewparts.io._source import Request, Source
from fewparts.io.folders._listing import Folder, kind_of
from fewparts.io.schema._axes import Interpolation, described_axis
from fewparts.io.tables._decode import read_lines

_MOST_BYTES, _LONGEST_PREAMBLE, _LEAST_POINTS, _FILES_TRIED = 2**25, 300, 8, 7
_CELL_END = re.compile(r",?[;\s]+")


_NOTES = re.compile(r"(?i)read.?me|notes?\b|licen|info")


class _Spectrum(NamedTuple):
    axis: np.ndarray
    values: np.ndarray


def find_spectra(folder: Folder) -> list[str]:
    """The files of the commonest suffix, if most have an axis: sorted, and shared or even.

    Instances that were sorted by a feature have other values in each bag, at uneven steps.
    """
    request, names = folder.request, [x for x in folder.visible if kind_of(x) != "images"]
    suffixes = [re.sub(r"\d+", "0", suffix_of(Path(name))) for name in names]
    files = list(compress(names, np.equal(suffixes, mode(suffixes)))) if names else []
    some, axes = files[:: len(files) // _FILES_TRIED + 1], list[np.ndarray]()
    for n_tried, name in enumerate(some if len(files) > len(folder.images) else (), 1):
        axes += [found.axis] if (found := _read(request.path / name, request)) else []
        if 2 * (n_tried - len(axes)) > len(some):
            return []
    is_shared = len(axes) > 1 and all(np.array_equal(axis, axes[0]) for axis in axes)
    is_even = all(map(_is_even, axes)) and not all(map(_counts_rows, axes))
    return files if axes and (is_shared or is_even or (request.like and request.like.axis)) else []


def read_spectra(files: list[str], folder: Folder, request: Request) -> Rows:
    """On the model's axis, or else on that part of the commonest one which all of them cover."""
    request.refuse_options("a folder of spectra", "variable", "size", "transpose", "header")
    found = {name: own for name in files if (own := _read(request.path / name, request))}
    if odd := [x for x in files if x not in found and not _NOTES.match(file_name(x))]:
        problem = "has a row that is not two numbers, or holds no spectrum as the other files do"
        raise request.error(f"{odd[0]} {problem}; correct or remove it")
    grids = Counter(own.axis.tobytes() for own in found.values())
    axis, notes = np.frombuffer(grids.most_common(1)[0][0]), ["a spectrum in each file"]
    values, whose = [own.values for own in found.values()], "that of the others"
    if len(grids) > 1:
        ends = np.array([(own.axis.min(), own.axis.max()) for own in found.values()])
        is_shared = (ends[:, 0].max() <= axis) & (axis <= ends[:, 1].min())
        axis = axis[is_shared] if is_shared.mean() > 0.9 or request.columns else axis
        if request.like and request.like.axis:
            axis, whose = np.array(request.like.axis), "the model's"
        notes.append(f"their axes differ, so they are interpolated onto {described_axis(axis)}")
        sources = {name: Source(str(request.path / name)) for name in found}
        values = [
            Interpolation(x.axis, axis, whose, sources[name])(x.values) for name, x in found.items()
        ]
    return _along(axis, folder.rows(list(found), request, np.array(values), *notes))


def one_spectrum(request: Request) -> Rows | None:
    """New data for a model of spectra, as an instrument exports it."""
    if request.held is not None or not (found := _read(request.path, request)):
        return None
    ids, notes = np.array([request.given]), ["one spectrum in two columns"]
    return _along(found.axis, bare_rows(request, found.values[None], ids=ids, notes=notes))


def _along(axis: np.ndarray, rows: Rows) -> Rows:
    return replace(rows, names=as_text(axis).tolist(), axis=axis.tolist(), are_features=True)


def _read(path: Path, request: Request) -> _Spectrum | None:
    """If it has two columns and at most its rows' numbers before them."""
    rows = np.empty((0, 0))
    with suppress(InputError, OSError):
        if path.is_file() and path.stat().st_size <= _MOST_BYTES:
            rows = _numbers(Source(str(path), encoding=request.encoding))
    rows = rows[:, 1:] if rows.shape[1] == 3 and _counts_rows(rows[:, 0]) else rows
    if rows.shape[1] != 2 or len(rows) < _LEAST_POINTS:
        return None
    rows = rows[1:] if rows[0, 0] == len(rows) - 1 and rows[0, 1] == 1 else rows  # its size
    found = [_Spectrum(*rows[_advances(rows[:, j])].T[:: 1 - 2 * j]) for j in (0, 1)]
    found = [each for each in found if len(each.axis) >= max(0.7 * len(rows), _LEAST_POINTS)]
    return next(iter([each for each in found if _is_even(each.axis)] or found), None)


def _advances(axis: np.ndarray) -> np.ndarray:
    """A mask without the points that repeat, as where two detectors overlap."""
    rising = axis if axis[-1] > axis[0] else -axis
    return np.r_[True, rising[1:] > np.maximum.accumulate(rising)[:-1]]


def _numbers(source: Source) -> np.ndarray:
    """The first long run of rows that are all numbers, unless a row in it is not."""
    kind, nothing = find_format(source), np.empty((0, 0))
    if kind.kind == "arrays":
        found = [v for v in open_as(kind, source) if v.is_numeric]
        is_narrow = [v.shape[1:] for v in found] in ([(2,)], [(3,)])
        return as_dense(found[0].values(source)).astype(float) if is_narrow else nothing
    rows: Iterable[list[str]]
    if kind.name == TEXT.name:  # by the line, as an instrument's long preamble hides the delimiter
        rows = map(_cells, read_lines(source)[0])
    elif kind.name in ("workbook", "Parquet file"):
        rows = (list(filter(None, line.cells)) for line in open_as(kind, source)[0].lines())
    else:
        return nothing
    run, faulty = list[list[float]](), math.nan
    for number, cells in enumerate(filter(None, rows)):
        values = [as_number(cell.replace(",", ".")) for cell in cells[:4]]
        is_long, starts_well = len(run) >= _LEAST_POINTS, math.isfinite(values[0])
        values += [math.nan] if is_long and len(values) == 1 else []
        if starts_well and math.inf not in values and len(values) == len(run[0] if run else values):
            run.append(values)
        elif is_long and starts_well:
            return nothing
        elif not is_long:
            run = [values] if starts_well and math.inf not in values else []
            faulty = faulty if run else values[0]
        if (number > _LONGEST_PREAMBLE and not run) or (is_long and len(run[0]) > 3):
            return nothing
    # A faulty row near the top has passed for the preamble, unless it continues the axis.
    if len(run) < 2 or abs(2 * run[0][0] - run[1][0] - faulty) < abs(run[1][0] - run[0][0]) / 2:
        return nothing
    return np.array(run)


def _cells(line: str) -> list[str]:
    line = line.replace('"', "").strip(" \t,;")
    return cells if len(cells := _CELL_END.split(line)) > 1 else line.split(",") if line else []


def _counts_rows(column: np.ndarray) -> bool:
    return bool(column[0] in (0, 1) and (np.diff(column) == 1).all())


def _is_even(axis: np.ndarray) -> bool:
    """Whether the steps change slowly, or it is a straight line but for rounding."""
    steps, line = np.abs(np.diff(axis)), np.linspace(axis[0], axis[-1], len(axis))
    is_slow = np.mean(np.abs(np.diff(steps)) <= 0.2 * steps[1:]) >= 0.9
    return bool(is_slow or np.abs(axis - line).max() <= steps[steps > 0].min())
