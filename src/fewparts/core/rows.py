"""The lengths and directions of rows."""

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from fewparts.core._compiled.rows import to_unit_length
from fewparts.core.checks import Matrix, read_only, reciprocal


def unit_rows(matrix: Matrix, dtype: DTypeLike = np.float64) -> tuple[Matrix, np.ndarray]:
    """A copy of `matrix` with rows of length one (or zero) and NaN as zero, and the lengths."""
    if sparse.issparse(matrix):
        return _unit_sparse_rows(matrix, dtype)
    unit = np.empty(matrix.shape, dtype)
    return unit, write_unit_rows(matrix, unit)


def write_unit_rows(matrix: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """`unit_rows` into the first columns of `unit`. Returns the lengths."""
    lengths = np.empty(len(matrix))
    to_unit_length(read_only(matrix), unit, lengths)
    return lengths


def _unit_sparse_rows(matrix: Matrix, dtype: DTypeLike) -> tuple[Matrix, np.ndarray]:
    unit = matrix.astype(np.float64)
    unit.sum_duplicates()
    unit.data[np.isnan(unit.data)] = 0
    per_row = np.diff(unit.indptr)
    largest = abs(unit).max(axis=1).toarray().ravel()
    unit.data *= np.repeat(reciprocal(largest), per_row)
    lengths = np.sqrt(unit.power(2).sum(axis=1))
    unit.data *= np.repeat(reciprocal(lengths), per_row)
    return unit.astype(dtype, copy=False), lengths * largest


def has_direction(unit: Matrix) -> np.ndarray:
    """Which of these rows have length one rather than zero."""
    if sparse.issparse(unit):
        return unit.power(2).sum(axis=1) > 0
    return np.einsum("ij,ij->i", unit, unit) > 0
