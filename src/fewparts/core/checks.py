"""Checks on what callers pass in."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from fewparts.core.errors import InputError

#: A 2-D NumPy array or a SciPy CSR array, with samples or atoms in its rows.
Matrix: TypeAlias = Any
#: The most cells of sparse data that are ever filled in: 512 MB.
MAX_DENSE_CELLS = 2**26


def as_matrix(values: Any, name: str) -> Matrix:
    """`values` as a 2-D float32 or float64 array, dense or CSR, with at least one cell."""
    matrix = sparse.csr_array(values) if sparse.issparse(values) else _as_dense(values, name)
    if matrix.dtype.kind == "c":
        raise InputError(f"{name} is complex; pass its real and imaginary parts as features.")
    if matrix.ndim != 2:
        raise InputError(
            f"{name} has shape {matrix.shape}, but must be 2-D with one row each; "
            "use reshape(1, -1) for a single row."
        )
    if 0 in matrix.shape:
        raise InputError(f"{name} has shape {matrix.shape}, but needs a row and a column.")
    return matrix if matrix.dtype == np.float32 else matrix.astype(np.float64, copy=False)


def _as_dense(values: Any, name: str) -> np.ndarray:
    try:
        if np.ma.isMaskedArray(values):
            values = np.ma.filled(values.astype(np.result_type(values, np.float32)), np.nan)
        array = np.asarray(values)
        if array.dtype == object and hasattr(values, "isna"):  # pandas has its own missing value
            array = np.where(values.isna(), np.nan, array)
        return array if array.dtype.kind in "biufc" else array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be rows of numbers, all of one length: {error}.") from None


def as_dense(matrix: Matrix) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def read_only(array: np.ndarray) -> np.ndarray:
    """In C order and unwritable, as a mapped file is, so that one compiled form serves all."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def canonical(X: Matrix) -> Matrix:
    if sparse.issparse(X):
        X = sparse.csr_array(X, copy=not X.has_canonical_format)
        X.sum_duplicates()
    return X


def unmasked(X: Any) -> Any:
    return np.ma.filled(X.astype(np.float64), np.nan) if np.ma.isMaskedArray(X) else X


def may_be_dense(matrix: Matrix) -> bool:
    return not sparse.issparse(matrix) or matrix.shape[0] * matrix.shape[1] <= MAX_DENSE_CELLS


def has_missing(matrix: Matrix, name: str) -> bool:
    """Whether `matrix` holds NaN. Infinity is an error."""
    values = matrix.data if sparse.issparse(matrix) else matrix
    with np.errstate(all="ignore"):
        if np.isfinite(np.einsum(values, range(values.ndim), ())):  # the fastest sum NumPy has
            return False
    if np.isinf(values).any():
        rows, columns = (abs(matrix) == np.inf).nonzero()
        raise InputError(
            f"{name}[{rows[0]}, {columns[0]}] is infinity; use a finite number, or NaN if it is "
            "missing."
        )
    return bool(np.isnan(values).any())


def incomplete_rows(matrix: Matrix, name: str) -> np.ndarray:
    """A mask of the rows that hold NaN. Infinity is an error."""
    if not has_missing(matrix, name):
        return np.zeros(matrix.shape[0], bool)
    return (matrix != matrix).sum(axis=1) > 0


def check_choice(value: object, name: str, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_count(value: Any, name: str, *, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number from {least} up, not {value!r}.")


def check_number(
    value: Any,
    name: str,
    *,
    above: float = -math.inf,
    least: float = -math.inf,
    below: float = math.inf,
) -> None:
    if isinstance(value, Real) and above < float(value) < below and float(value) >= least:
        return
    bounds = {"above": above, "at least": least, "below": below}
    wanted = " and".join(f" {word} {end:g}" for word, end in bounds.items() if math.isfinite(end))
    raise InputError(f"{name} must be a finite number{wanted}, not {value!r}.")


def check_n_jobs(n_jobs: Any) -> None:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of threads, -1 or None, not {n_jobs!r}.")


def forget_fit(estimator: object) -> None:
    """Begin a fit, so that a failure leaves no half-fitted model, and nothing stale outlives it."""
    for name in [name for name in vars(estimator) if name.endswith("_") and name[0] != "_"]:
        del vars(estimator)[name]


def reciprocal(values: np.ndarray) -> np.ndarray:
    """One over each positive value, and zero for the others."""
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)


def check_varied(X: Matrix) -> None:
    if X.shape[0] > 1 and not (X[1:] != X[:-1]).sum():
        raise InputError("The samples are all equal, so there is nothing to learn from.")
