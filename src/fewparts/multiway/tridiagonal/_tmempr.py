"""`tmempr`: the Tridiagonal Matrix Enhanced Multivariance Products Representation."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from fewparts.core.checks import Matrix, as_matrix, canonical, check_count, may_be_dense
from fewparts.core.errors import InputError
from fewparts.multiway._checks import as_sliceable
from fewparts.multiway._fill import Filled, fill
from fewparts.multiway.products import gap_errors_of
from fewparts.multiway.tridiagonal._decomposition import TridiagonalDecomposition
from fewparts.multiway.tridiagonal._recurrence import Recurrence
from fewparts.multiway.tridiagonal._refinement import refined
from fewparts.multiway.tridiagonal._supports import as_supports, starting_pair
from fewparts.multiway.tridiagonal._truncation import Factors, by_rank, by_terms
from fewparts.multiway.tridiagonal._unfolding import as_row_axes, unfold

#: Below this relative error, the difference of two energies is too rough to report.
_CANCELLATION = 1e-3


def tmempr(
    X: Any,
    *,
    rank: int | None = None,
    terms: int | None = None,
    supports: str | Sequence[Any] = "averaged",
    row_axes: int | Sequence[int] = 0,
    refine: bool = False,
) -> TridiagonalDecomposition:
    """Write a matrix, or an unfolded array, as ``U @ T @ V.T`` with T tridiagonal.

    Each step is an EMPR of what the earlier steps left, whose one-way components become the next
    supports. With neither `rank` nor `terms`, the steps go on until nothing is left.

    Parameters
    ----------
    X : array of any number of ways, or sparse matrix
        NaN is missing, and is filled as by `fill`.
    rank : int, optional
        Keep T's leading square of this side, to compare with an SVD of that rank.
    terms : int, optional
        Keep all that this many steps find, which takes one more support on each side.
    supports : {"averaged", "constant", "rmad", "optimized"} or vectors
        The first supports. For a matrix, "rmad" and "optimized" both mean its leading singular
        vectors. Give a vector for each axis, or one for the rows and one for the columns.
    row_axes : int or sequence of int
        The axes that index the rows. The default unfolds an RGB image to height × (width · 3).
    refine : bool
        Take extra steps and keep T's leading singular triplets. T is then diagonal, and the
        error is close to SVD's.

    Examples
    --------
    >>> tmempr([[1, 2, 3], [4, 6, 8]]).T[:, :2].round(3)
    array([[11.391,  0.214],
           [ 0.131, -0.428]])
    """
    _check_truncation(rank, terms, refine)
    is_sparse = sparse.issparse(X) and X.ndim == 2
    given, X = X, canonical(as_matrix(X, "X")) if is_sparse else np.asarray(as_sliceable(X))
    axes = as_row_axes(row_axes, X.ndim)
    first = as_supports(supports, X.shape, axes)
    A, exponent, norm = _on_a_safe_scale(_as_float_matrix(X, axes))
    if math.isnan(norm):
        if not may_be_dense(A):
            raise InputError(
                "X is too large a sparse matrix to hold NaN; replace the missing values."
            )
        given = fill(X)
        A, exponent, norm = _on_a_safe_scale(_as_float_matrix(given.to_array(), axes))
    if refine:
        factors = refined(A, norm, first, int(rank or min(A.shape)))
    else:
        steps = Recurrence(A, norm, starting_pair(A, norm, first))
        factors = by_rank(steps, rank) if rank else by_terms(steps, terms or math.inf)
    with np.errstate(over="ignore"):
        diagonal, lower, upper = (np.ldexp(entries, exponent) for entries in factors[2:])
    if not np.isfinite(np.concatenate([diagonal, lower, upper])).all():
        raise InputError("The norm of X is beyond float64's range; divide X by a constant.")
    result = TridiagonalDecomposition(
        U=factors.left.T.copy(),
        V=factors.right.T.copy(),
        diagonal=diagonal,
        lower=lower,
        upper=upper,
        shape=X.shape,
        row_axes=axes,
        relative_error=_relative_error(A, norm, factors),
    )
    if not (isinstance(given, Filled) and given.n_filled):
        return result
    error, held_out_error, _ = gap_errors_of(given, result.to_array().__getitem__)
    return replace(result, relative_error=error, held_out_error=held_out_error)


def _check_truncation(rank: int | None, terms: int | None, refine: bool) -> None:
    for name, count in ("rank", rank), ("terms", terms):
        if count is not None:
            check_count(count, name)
    if rank is not None and terms is not None:
        raise InputError("rank and terms are two ways to truncate; give only one.")
    if refine and terms is not None:
        raise InputError("Refinement keeps singular triplets, not terms; give rank instead.")


def _as_float_matrix(X: Matrix, row_axes: tuple[int, ...]) -> Matrix:
    if sparse.issparse(X):
        return (X if row_axes == (0,) else X.T).astype(np.float64, copy=False)
    A = unfold(X, row_axes)
    return A.astype(np.float64, order="F" if A.flags.f_contiguous else "C", copy=False)


def _on_a_safe_scale(A: Matrix) -> tuple[Matrix, int, float]:
    """A over a power of two, so that squares stay in range; that power; and the new norm."""
    values = A.data if sparse.issparse(A) else A.ravel("K")
    with np.errstate(all="ignore"):
        norm = math.sqrt(values @ values)
    if 1e-60 < norm < 1e60:
        return A, 0, norm
    peak = np.fmax.reduce(np.abs(values), initial=0)
    if peak == np.inf:
        raise InputError("X holds infinity; use a finite number, or NaN if it is missing.")
    exponent, A = math.frexp(peak)[1], A.copy()
    values = A.data if sparse.issparse(A) else A
    np.ldexp(values, -exponent, out=values)
    return A, exponent, float(np.linalg.norm(values))


def _relative_error(A: Matrix, norm: float, factors: Factors) -> float:
    if norm == 0:
        return 0.0
    error = math.sqrt(max(1 - factors.energy() / norm**2, 0))
    if error > _CANCELLATION or not may_be_dense(A):
        return error
    return float(np.linalg.norm(A - factors.product())) / norm
