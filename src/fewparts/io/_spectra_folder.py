"""Tell a folder with one spectrum in each file from one of bags with two features."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from fewparts.core.errors import InputError
from fewparts.io._arrays import dense, load_variable
from fewparts.io._formats import find_format, list_variables
from fewparts.io._samples import Request

_MOST_BYTES, _LONGEST_PREAMBLE, _LEAST_POINTS, _FILES_TRIED = 2**23, 300, 8, 7


def holds_spectra(files: list[Path]) -> bool:
    """Whether most files have two columns, the first an axis: sorted, and shared or evenly spaced.

    Instances that were sorted by a feature have other values in each bag, at uneven steps.
    """
    some, axes = files[:: len(files) // _FILES_TRIED + 1], list[np.ndarray]()
    for tried, file in enumerate(some):
        if 2 * (tried - len(axes)) >= len(some):
            return False
        with suppress(InputError, OSError):
            if file.stat().st_size <= _MOST_BYTES and (axis := _axis(Request(str(file)))).size:
                axes.append(axis)
    if 2 * len(axes) <= len(some) or len(axes) < 2:
        return False
    if all(np.array_equal(axis, axes[0]) for axis in axes):
        return True
    counts_instances = all(axis[0] in (0, 1) and (np.diff(axis) == 1).all() for axis in axes)
    return not counts_instances and all(map(_is_even, axes))


def _axis(request: Request) -> np.ndarray:
    """The first of two columns if it rises or falls throughout, or else nothing."""
    pairs = _pairs(request)
    steps = np.diff(pairs[:, 0])
    is_axis = len(pairs) >= _LEAST_POINTS and ((steps > 0).all() or (steps < 0).all())
    return pairs[:, 0] if is_axis else np.empty(0)


def _is_even(axis: np.ndarray) -> bool:
    steps = np.abs(np.diff(axis))
    return bool(np.mean(np.abs(np.diff(steps)) <= 0.2 * steps[1:]) >= 0.9)


def _pairs(request: Request) -> np.ndarray:
    """The rows of two numbers, if no row has more."""
    kind, nothing = find_format(request), np.empty((0, 2))
    if kind == "images":
        return nothing
    if (variables := list_variables(kind, request)) is not None:
        if len(variables) != 1 or variables[0].shape[1:] != (2,) or not variables[0].is_numeric:
            return nothing
        return dense(load_variable(variables[0], request)).astype(float)
    from fewparts.io._header import is_number
    from fewparts.io._table_file import read_cells
    from fewparts.io._text import read_lines

    if kind == "text":  # by the line, as an instrument's long preamble hides the delimiter
        rows = map(_cells, read_lines(request).lines)
    else:
        table = read_cells(request, is_number)
        rows = map(table.cells, table.rows)
    pairs: list[list[float]] = []
    for number, cells in enumerate(rows):
        if number > _LONGEST_PREAMBLE and not pairs:
            break
        if len(cells) > 1 and all(map(is_number, cells)):
            if len(cells) > 2:
                return nothing
            pairs.append([float(cell.replace(",", ".").replace("−", "-")) for cell in cells])
    return np.array(pairs).reshape(-1, 2)


def _cells(line: str) -> list[str]:
    cells = re.split(r",?[;\s]+", line.replace('"', "").strip(" \t\r\n,;"))
    return cells if len(cells) > 1 else cells[0].split(",")
