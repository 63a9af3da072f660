"""`sparse_code`: every solver behind one function."""

from typing import Any

import numpy as np
from scipy import sparse

from fewparts.core.checks import (
    Matrix,
    as_dense,
    as_matrix,
    has_missing,
    incomplete_rows,
    reciprocal,
)
from fewparts.core.errors import InputError
from fewparts.core.progress import tracked
from fewparts.core.rows import unit_rows
from fewparts.core.threads import map_blocks, split, thread_count
from fewparts.sparse._atoms import LinearAtoms, Queries
from fewparts.sparse._pursuit import pursue
from fewparts.sparse._ridge import Ridge
from fewparts.sparse._screening import screened_codes
from fewparts.sparse._solver import Solver


def sparse_code(
    X: Any,
    atoms: Any,
    *,
    solver: str = "omp",
    n_nonzero: int | None = None,
    tol: float | None = None,
    alpha: float | None = None,
    positive: bool = False,
    n_jobs: int | None = None,
) -> sparse.csr_array:
    """Write each row of `X` with a few atoms, so that ``codes @ atoms`` is close to `X`.

    Parameters
    ----------
    X : array or sparse matrix of shape (n_samples, n_features)
        The samples. NaN is a missing value: that row is coded on its other features alone.
    atoms : array or sparse matrix of shape (n_atoms, n_features)
        The dictionary. Atoms may have any length. They are chosen and penalised as if they had
        length one, and the coefficients come back on the scale of the atoms as given.
    solver : {"omp", "ols", "mp", "lasso", "bp", "ridge"}
        ``"mp"`` adds the atom most correlated with the residual. ``"omp"`` does too, and refits
        all coefficients. ``"ols"`` adds the atom that lowers the residual most. ``"lasso"``
        minimises ½|residual|² + alpha |w|₁. ``"bp"`` finds the least |w|₁ within `tol`.
        ``"ridge"`` minimises |residual|² + alpha |w|².
    n_nonzero : int, optional
        An upper bound on a row's non-zeros; for ``"mp"``, on its steps. The first three solvers
        take 30 if `tol` is not given either. The lasso and ``"bp"`` stop on their path where
        one more atom would join; ridge picks its atoms as ``"omp"`` does.
    tol : float, optional
        Stop when the residual's norm is at most this share of the row's. Not for ridge.
    alpha : float, optional
        The penalty of the lasso (by default, 0.01 times each row's norm) or ridge (0.01).
    positive : bool
        Allow no negative coefficient.
    n_jobs : int, optional
        Threads; by default, as many as BLAS may use.

    Returns
    -------
    codes : scipy.sparse.csr_array of shape (n_samples, n_atoms)
        float32 if both inputs are, and otherwise float64.

    Examples
    --------
    >>> sparse_code([[2, 0, 1]], [[1, 0, 0], [0, 1, 0], [0, 0, 4]], n_nonzero=2).toarray()
    array([[2.  , 0.  , 0.25]])
    """
    options = Solver(solver, n_nonzero, tol, alpha, positive)
    return code_rows(X, atoms, options, thread_count(n_jobs))


def code_rows(X: Any, atoms: Any, options: Solver, n_threads: int) -> sparse.csr_array:
    X, atoms = as_matrix(X, "X"), as_matrix(atoms, "atoms")
    if X.shape[1] != atoms.shape[1]:
        raise InputError(
            f"X has {X.shape[1]} features and the atoms have {atoms.shape[1]}; "
            "both samples and atoms go in rows."
        )
    if has_missing(atoms, "atoms"):
        raise InputError("The atoms hold NaN; only X may have missing values.")
    dtype = np.result_type(X.dtype, atoms.dtype)
    gaps = incomplete_rows(X, "X")
    working = dtype if options.suits_float32 else np.float64

    if gaps.any():  # an atom's observed part may be far too short for float32
        codes = _in_rows(_code(X[gaps], atoms, options, np.float64, True, n_threads), gaps)
        if not gaps.all():
            codes += _in_rows(_code(X[~gaps], atoms, options, working, False, n_threads), ~gaps)
    elif screened := screened_codes(X, atoms, options, working == np.float64, n_threads):
        codes, is_left = screened
        if is_left.any():
            codes += _in_rows(_code(X[is_left], atoms, options, working, False, n_threads), is_left)
    else:
        codes = _code(X, atoms, options, working, False, n_threads)
    codes.data = codes.data.astype(dtype, copy=False)
    return codes


def compile_engine() -> None:
    """Compile the float64 engine, or load it from disk, so that later timings leave that out."""
    for atoms in tracked([np.eye(2)], "Preparing the engine", 1):
        sparse_code(atoms, atoms)


def _code(
    X: Matrix, atoms: Matrix, solver: Solver, dtype: Any, incomplete: bool, n_threads: int
) -> sparse.csr_array:
    features, lengths = unit_rows(atoms, dtype)
    dictionary, scales = LinearAtoms(features), reciprocal(lengths)

    def make_queries(rows: slice) -> Queries:
        if incomplete:
            return dictionary.incomplete_queries(as_dense(X[rows]))
        return dictionary.queries(X[rows])

    if solver.is_plain_ridge:
        ridge = Ridge(dictionary, solver.ridge, n_threads)

        def work(rows: slice) -> sparse.csr_array:
            queries = make_queries(rows)
            codes = ridge.codes(queries) * queries.lengths[:, None] * scales
            return sparse.csr_array(codes if queries.scales is None else codes * queries.scales)

        parts = map_blocks(work, split(X.shape[0], 256, n_threads), n_threads)
        return sparse.vstack(list(parts), format="csr")
    blocks, flags = zip(
        *pursue(
            dictionary,
            solver,
            X.shape[0],
            make_queries,
            lambda codes: (codes.to_csr(scales), codes.imprecise),
            incomplete=incomplete,
            n_threads=n_threads,
        ),
        strict=True,
    )
    codes = blocks[0] if len(blocks) == 1 else sparse.vstack(blocks, format="csr")
    redo = np.concatenate(flags)
    if redo.any():
        codes += _in_rows(_code(X[redo], atoms, solver, np.float64, incomplete, n_threads), redo)
    return codes


def _in_rows(codes: sparse.csr_array, rows: np.ndarray) -> sparse.csr_array:
    """`codes` in the rows that the mask `rows` marks, with empty rows between."""
    indptr = codes.indptr[np.concatenate([[0], np.cumsum(rows)])]
    return sparse.csr_array((codes.data, codes.indices, indptr), (len(rows), codes.shape[1]))
