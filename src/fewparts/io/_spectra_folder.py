"""Tell a folder with one spectrum in each file from one of bags with two features."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from fewparts.core.checks import as_dense
from fewparts.core.errors import InputError
from fewparts.io._arrays import load_variable
from fewparts.io._formats import find_format, list_variables
from fewparts.io._header import is_number
from fewparts.io._samples import Request
from fewparts.io._table_file import read_cells
from fewparts.io._text import read_lines

_MOST_BYTES, _LONGEST_PREAMBLE, _LEAST_POINTS, _FILES_TRIED = 2**23, 300, 8, 7


def holds_spectra(files: list[Path]) -> bool:
    """Whether most files have two columns, one an axis: sorted, and shared or evenly spaced.

    Instances that were sorted by a feature have other values in each bag, at uneven steps.
    """
    some, found = files[:: len(files) // _FILES_TRIED + 1], list[np.ndarray]()
    for tried, file in enumerate(some):
        if 2 * (tried - len(found)) >= len(some):
            return False
        with suppress(InputError, OSError):
            if file.stat().st_size <= _MOST_BYTES:
                pairs = _pairs(Request(str(file)))
                found += [pairs] if any(map(_is_sorted, pairs.T)) else []
    columns = ([pairs[:, at] for pairs in found if _is_sorted(pairs[:, at])] for at in (0, 1))
    return any(2 * len(axes) > max(len(some), 2) and _are_axes(axes) for axes in columns)


def _are_axes(columns: list[np.ndarray]) -> bool:
    if all(np.array_equal(column, columns[0]) for column in columns):
        return True
    return not all(map(_counts_rows, columns)) and all(map(_is_even, columns))


def _is_sorted(column: np.ndarray) -> bool:
    """Whether it rises or falls throughout. Values that were rounded may repeat."""
    steps = np.diff(column)
    is_monotonic = (steps >= 0).all() or (steps <= 0).all()
    return bool(is_monotonic and np.count_nonzero(steps) + 1 >= _LEAST_POINTS)


def _counts_rows(column: np.ndarray) -> bool:
    return bool(column[0] in (0, 1) and (np.diff(column) == 1).all())


def _is_even(axis: np.ndarray) -> bool:
    """Whether the steps change slowly, or it is a straight line but for rounding."""
    steps = np.abs(np.diff(axis))
    if steps.all():
        return bool(np.mean(np.abs(np.diff(steps)) <= 0.2 * steps[1:]) >= 0.9)
    line = np.linspace(axis[0], axis[-1], len(axis))
    return bool(np.abs(axis - line).max() <= steps[steps > 0].min())


def _pairs(request: Request) -> np.ndarray:
    """The rows of two numbers, if no row has more than those and its own number before them."""
    rows = _rows(request)
    if len(rows) and rows.shape[1] == 3 and _counts_rows(rows[:, 0]):
        return rows[:, 1:]
    return rows if rows.shape[1] == 2 else np.empty((0, 2))


def _rows(request: Request) -> np.ndarray:
    """The rows of two numbers or of three, if all are alike."""
    kind, nothing = find_format(request), np.empty((0, 2))
    if kind == "images":
        return nothing
    if (variables := list_variables(kind, request)) is not None:
        if [v.is_numeric and v.shape[1:] in ((2,), (3,)) for v in variables] != [True]:
            return nothing
        return as_dense(load_variable(variables[0], request)).astype(float)
    if kind == "text":  # by the line, as an instrument's long preamble hides the delimiter
        rows = map(_cells, read_lines(request).lines)
    else:
        table = read_cells(request, is_number)
        rows = map(table.cells, table.rows)
    found: list[list[float]] = []
    for number, cells in enumerate(rows):
        if number > _LONGEST_PREAMBLE and not found:
            break
        if len(cells) > 1 and all(map(is_number, cells)):
            if len(cells) > 3 or (found and len(cells) != len(found[0])):
                return nothing
            found.append([float(cell.replace(",", ".").replace("−", "-")) for cell in cells])
    return np.array(found) if found else nothing


def _cells(line: str) -> list[str]:
    cells = re.split(r",?[;\s]+", line.replace('"', "").strip(" \t\r\n,;"))
    return cells if len(cells) > 1 else cells[0].split(",")
