"""A many-way array as a matrix: `row_axes` index its rows, and the other axes its columns."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fewparts.core.errors import InputError
from fewparts.multiway._checks import check_axes


def as_row_axes(row_axes: Any, n_ways: int) -> tuple[int, ...]:
    axes = check_axes(row_axes, n_ways, "row_axes")
    if not 0 < len(axes) < max(n_ways, 2):
        raise InputError(
            f"row_axes must be some, but not all, of the axes 0 to {n_ways - 1}, not {row_axes!r}."
        )
    return axes


def column_axes(row_axes: Sequence[int], n_ways: int) -> tuple[int, ...]:
    return tuple(axis for axis in range(n_ways) if axis not in row_axes)


def matrix_shape(shape: Sequence[int], row_axes: Sequence[int]) -> tuple[int, int]:
    n_rows = math.prod(shape[axis] for axis in row_axes)
    return n_rows, math.prod(shape) // n_rows


def unfold(array: np.ndarray, row_axes: tuple[int, ...]) -> np.ndarray:
    order = row_axes + column_axes(row_axes, array.ndim)
    return array.transpose(order).reshape(matrix_shape(array.shape, row_axes))


def fold(matrix: np.ndarray, shape: tuple[int, ...], row_axes: tuple[int, ...]) -> np.ndarray:
    order = row_axes + column_axes(row_axes, len(shape))
    return matrix.reshape([shape[axis] for axis in order]).transpose(np.argsort(order))
