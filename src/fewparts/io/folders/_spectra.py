"""Files with one spectrum each, in two columns, which could also pass for bags of two features."""

import math
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from statistics import mode

import numpy as np

from fewparts.core.checks import as_dense
from fewparts.core.errors import InputError
from fewparts.core.text import file_name
from fewparts.io._cells import as_number, as_text, is_monotonic, is_number
from fewparts.io._formats import TEXT, find_format, open_as, suffix_of
from fewparts.io._rows import Rows, bare_rows
from fewparts.io._source import Request, Source
from fewparts.io.folders._listing import Folder, kind_of
from fewparts.io.schema._matching import described_axis, interpolated, neighbours
from fewparts.io.tables._decode import read_lines

_MOST_BYTES, _LONGEST_PREAMBLE, _LEAST_POINTS, _FILES_TRIED = 2**25, 300, 8, 7
_CELL_END = re.compile(r",?[;\s]+")


def find_spectra(folder: Folder) -> list[str]:
    """The files of the commonest suffix, if most have an axis: sorted, and shared or even.

    Instances that were sorted by a feature have other values in each bag, at uneven steps.
    """
    request, names = folder.request, [x for x in folder.visible if kind_of(x) != "images"]
    suffixes = [re.sub(r"\d+", "0", suffix_of(Path(name))) for name in names]
    commonest = mode(suffixes or [""])
    files = [x for x, own in zip(names, suffixes, strict=True) if own == commonest]
    some = files[:: len(files) // _FILES_TRIED + 1]
    if len(files) <= len(folder.images) or not any(
        _read(request.path / x, request) for x in (some[0], some[-1], some[len(some) // 2])
    ):
        return []
    axes = [found[0] for x in some if (found := _read(request.path / x, request))]
    is_shared = len(axes) > 1 and all(np.array_equal(axis, axes[0]) for axis in axes)
    is_even = all(map(_is_even, axes)) and not all(map(_counts_rows, axes))
    has_axis = is_shared or is_even or (request.like and request.like.axis)
    return files if 2 * len(axes) >= len(some) and has_axis else []


def read_spectra(files: list[str], folder: Folder, request: Request) -> Rows:
    """On the model's axis, or else on that part of the commonest one which all of them cover."""
    request.refuse_options(
        "spectra in files of their own", "variable", "size", "transpose", "header"
    )
    found = {name: own for name in files if (own := _read(request.path / name, request))}
    for name in files:  # a file of notes may have the same suffix
        if name not in found and not re.match(r"(?i)read.?me|notes?\b|licen|info", file_name(name)):
            raise Source(str(request.path / name)).error(
                "it holds no spectrum, as the other files do in two columns; correct or remove it"
            )
    grids = Counter(axis.tobytes() for axis, _ in found.values())
    axis, notes = np.frombuffer(grids.most_common(1)[0][0]), ["a spectrum in each file"]
    if len(grids) > 1:
        if request.like and request.like.axis:
            axis, whose = np.array(request.like.axis), "the model's"
        else:
            low, high = (
                max(x.min() for x, _ in found.values()),
                min(x.max() for x, _ in found.values()),
            )
            is_shared, whose = (low <= axis) & (axis <= high), "that of the others"
            axis = axis[is_shared] if is_shared.mean() > 0.9 else axis
        notes.append(f"their axes differ, so they are interpolated onto {described_axis(axis)}")
        for name, (own, values) in found.items():
            found[name] = (
                axis,
                interpolated(
                    values, *neighbours(own, axis, whose, Source(str(request.path / name)))
                ),
            )
    X = np.array([values for _, values in found.values()])
    return folder.rows(
        list(found), request, X, names=as_text(axis).tolist(), axis=axis.tolist(), notes=notes
    )


def one_spectrum(request: Request) -> Rows | None:
    """New data for a model of spectra, as an instrument exports it."""
    if not (found := _read(request.path, request)):
        return None
    names, ids = as_text(found[0]).tolist(), np.array([request.given])
    notes = ["one spectrum in two columns"]
    return bare_rows(
        request,
        found[1][None],
        names=names,
        axis=found[0].tolist(),
        ids=ids,
        notes=notes,
        are_features=True,
    )


def _read(path: Path, request: Request) -> tuple[np.ndarray, np.ndarray] | None:
    """The axis and the values, if it has two columns and at most its rows' numbers before them."""
    rows = np.empty((0, 0))
    with suppress(InputError, OSError):
        if path.is_file() and path.stat().st_size <= _MOST_BYTES:
            rows = _numbers(Source(str(path), encoding=request.encoding))
    rows = rows[:, 1:] if rows.shape[1] == 3 and _counts_rows(rows[:, 0]) else rows
    if rows.shape[1] != 2 or len(rows) < _LEAST_POINTS:
        return None
    axes = [j for j in (0, 1) if is_monotonic(rows[:, j])]
    axes = [j for j in axes if _is_even(rows[:, j])] or axes
    return (rows[:, axes[0]].copy(), rows[:, 1 - axes[0]]) if axes else None


def _numbers(source: Source) -> np.ndarray:
    """The longest run of rows that are all numbers."""
    kind, nothing = find_format(source), np.empty((0, 0))
    if kind.kind == "arrays":
        found = [v for v in open_as(kind, source) if v.is_numeric]
        return (
            as_dense(found[0].values(source)).astype(float)
            if [v.shape[1:] for v in found] in ([(2,)], [(3,)])
            else nothing
        )
    if kind.name == TEXT.name:  # by the line, as an instrument's long preamble hides the delimiter
        lines = (line.replace('"', "").strip(" \t,;") for line in read_lines(source)[0])
        rows = (
            x if len(x := _CELL_END.split(line)) > 1 else line.split(",") for line in lines if line
        )
    elif kind.name in ("workbook", "Parquet file"):
        rows = (list(filter(None, line.cells)) for line in open_as(kind, source)[0].lines())
    else:
        return nothing
    runs: list[list[list[float]]] = [[]]
    for number, cells in enumerate(rows):
        values = [as_number(x.replace(",", ".")) for x in cells[:4]]
        if len(values) > 1 and math.isfinite(values[0]) and math.inf not in values:
            if runs[-1] and len(values) != len(runs[-1][0]):
                runs.append([])
            runs[-1].append(values)
        elif len(runs[-1]) < _LEAST_POINTS:
            runs[-1] = []
        elif cells and is_number(cells[0]) and len(runs[-1][0]) == 2 and len(cells) == 1:
            runs[-1].append([values[0], math.nan])
        elif cells and is_number(cells[0]):
            return nothing
        if (number > _LONGEST_PREAMBLE and not any(runs)) or (
            len(runs[-1]) > 9 and len(runs[-1][0]) > 3
        ):
            return nothing
    return np.array(longest) if (longest := max(runs, key=len)) else nothing


def _counts_rows(column: np.ndarray) -> bool:
    return bool(column[0] in (0, 1) and (np.diff(column) == 1).all())


def _is_even(axis: np.ndarray) -> bool:
    """Whether the steps change slowly, or it is a straight line but for rounding."""
    steps, line = np.abs(np.diff(axis)), np.linspace(axis[0], axis[-1], len(axis))
    is_slow = np.mean(np.abs(np.diff(steps)) <= 0.2 * steps[1:]) >= 0.9
    return bool(is_slow or np.abs(axis - line).max() <= steps[steps > 0].min())
