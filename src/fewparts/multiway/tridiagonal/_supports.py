"""The first pair of supports."""

import math
from functools import reduce
from typing import Any

import numpy as np

from fewparts.core.checks import Matrix, check_choice
from fewparts.core.errors import InputError
from fewparts.multiway._checks import SUPPORT_KINDS
from fewparts.multiway.tridiagonal._recurrence import PROBE_SEED, Recurrence
from fewparts.multiway.tridiagonal._unfolding import column_axes, matrix_shape

Pair = tuple[np.ndarray, np.ndarray]
_STRIDE, _MOST_STEPS = 8, 200  # steps between tests of convergence, and a bound on the time


def as_supports(supports: Any, shape: tuple[int, ...], row_axes: tuple[int, ...]) -> str | Pair:
    """A kind's name, or unit vectors for the rows and the columns of the unfolded array."""
    if isinstance(supports, str):
        check_choice(supports, "supports", SUPPORT_KINDS)
        return supports
    try:
        vectors = [np.asarray(v).astype(np.float64, casting="same_kind") for v in supports]
    except (TypeError, ValueError):
        vectors = []
    n_rows, n_columns = matrix_shape(shape, row_axes)
    shapes = [vector.shape for vector in vectors]
    if shapes == [(side,) for side in shape]:
        return _product(vectors, row_axes), _product(vectors, column_axes(row_axes, len(shape)))
    if shapes == [(n_rows,), (n_columns,)]:
        return _unit(vectors[0]), _unit(vectors[1])
    raise InputError(
        f"supports must be one of {', '.join(map(repr, SUPPORT_KINDS))}, a vector for each axis "
        f"of {shape}, or two vectors of lengths {n_rows} and {n_columns}."
    )


def starting_pair(A: Matrix, norm: float, supports: str | Pair) -> Pair:
    """The first supports, on A's scale so that a vanishing average can be told."""
    if not isinstance(supports, str):
        return supports[0] * norm, supports[1] * norm
    rows, columns = (np.full(side, 1 / math.sqrt(side), A.dtype) for side in A.shape)
    if supports == "constant":
        return rows * norm, columns * norm
    if supports == "averaged" or norm == 0:
        return A @ columns, A.T @ rows
    return _leading_pair(A, norm)


def _leading_pair(A: Matrix, norm: float) -> Pair:
    """The first singular vectors, which are a matrix's RMAD and its best supports for order 0."""
    # The averages can be another singular pair, from which the recurrence would never move.
    column = A @ np.random.default_rng(PROBE_SEED + 1).standard_normal(A.shape[1])
    steps = Recurrence(A, norm, (column, np.zeros(A.shape[1])))
    for n_steps in range(_STRIDE, _MOST_STEPS + 1, _STRIDE):
        steps.run(n_steps)
        done = len(steps.alphas)
        lower = np.diag(steps.betas, -1)[:, :done]
        _, _, W = np.linalg.svd(lower + np.eye(done + 1, done) * steps.alphas)
        if abs(W[0, -1]) <= 1e-14 or steps.finished:
            break
    row = W[0] @ steps.right.rows[:done]
    row *= np.sign(row[np.abs(row).argmax()])
    return A @ row, row * norm


def _product(vectors: list[np.ndarray], axes: tuple[int, ...]) -> np.ndarray:
    return reduce(np.kron, (_unit(vectors[axis]) for axis in axes), np.ones(1))


def _unit(vector: np.ndarray) -> np.ndarray:
    peak = np.abs(vector).max()
    if not 0 < peak < np.inf:
        raise InputError("Each of the supports must be finite and not all zero.")
    return vector / peak / np.linalg.norm(vector / peak)
