"""Least squares to float64's precision, with a Cholesky factor that came from float32."""

from typing import Any, NamedTuple

import numpy as np

from fewparts.core.jit import called, inlined
from fewparts.core.simd import TILE_BYTES, load, repeat, store, total
from fewparts.sparse._compiled.sweep import TIE

_LANES = TILE_BYTES // 8
# A correction leaves about 1e-7 of itself, and more among nearly dependent atoms.
_LAST_CORRECTION = 1e-6
_MOST_ROUNDS = 6


class Exact(NamedTuple):
    """Queries and atoms of unit length in padded rows of float64, and scratch vectors."""

    queries: np.ndarray
    atoms: np.ndarray
    slack: float  # as in the engine's rule
    rivals: np.ndarray
    residual: np.ndarray
    other_residual: np.ndarray
    weights: np.ndarray
    correction: np.ndarray


@inlined
def solve_backward(triangle: Any, values: Any, out: Any) -> None:
    """Solve Lᵀ out = values. The diagonal of `triangle` holds reciprocals."""
    for i in range(len(out) - 1, -1, -1):
        rest = values[np.uintp(i)]
        for j in range(len(out) - 1, i, -1):
            rest -= triangle[np.uintp(j), np.uintp(i)] * out[np.uintp(j)]
        out[np.uintp(i)] = rest * triangle[np.uintp(i), np.uintp(i)]


@called
def refit(exact: Exact, vector: Any, triangle: Any, code: Any, weights: Any) -> bool:
    """Correct the `weights` of the atoms `code` until they fit `vector` best, if they will."""
    correction = exact.correction[: len(code)]
    for _ in range(_MOST_ROUNDS):
        _subtract(vector, exact.atoms, code, weights, exact.residual)
        for i in range(len(code)):
            correction[i] = _dot(exact.atoms[code[i]], exact.residual)
        for i in range(len(code)):
            rest = correction[i]
            for j in range(i):
                rest -= triangle[i, j] * correction[j]
            correction[i] = rest * triangle[i, i]
        solve_backward(triangle, correction, correction)
        largest = steepest = 0.0
        for i in range(len(code)):
            weights[i] += correction[i]
            largest, steepest = max(largest, abs(correction[i])), max(steepest, triangle[i, i])
        if largest * steepest * steepest < _LAST_CORRECTION:
            return True
    return False


@called
def best_atom(
    exact: Exact, query: int, triangle: Any, code: Any, n_rivals: int, least_squares: bool
) -> int:
    """Which of the first rivals the engine would add to `code`; -1 if a fit fails."""
    residual, best, best_score = exact.other_residual, -1, 0.0
    if not _project_out(exact, exact.queries[query], triangle, code, residual):
        return -1
    for atom in exact.rivals[:n_rivals]:
        score = abs(_dot(exact.atoms[atom], residual))
        if least_squares:
            if not _project_out(exact, exact.atoms[atom], triangle, code, exact.residual):
                return -1
            score *= score / (_dot(exact.residual, exact.residual) + exact.slack)
        if score * TIE > best_score:
            best, best_score = atom, score
    return best


@called
def _project_out(exact: Exact, vector: Any, triangle: Any, code: Any, out: Any) -> bool:
    weights = exact.weights[: len(code)]
    for i in range(len(code)):
        weights[i] = 0.0
    fits = refit(exact, vector, triangle, code, weights)
    _subtract(vector, exact.atoms, code, weights, out)
    return fits


@inlined
def _subtract(vector: Any, atoms: Any, code: Any, weights: Any, out: Any) -> None:
    for start in range(0, len(out), 2 * _LANES):
        left, right = load(vector, start), load(vector, start + _LANES)
        for i in range(len(code)):
            weight, atom = repeat(weights[i], out), atoms[np.uintp(code[i])]
            left = left - weight * load(atom, start)
            right = right - weight * load(atom, start + _LANES)
        store(out, start, left)
        store(out, start + _LANES, right)


@inlined
def _dot(left: Any, right: Any) -> float:
    products = repeat(0.0, left)
    for start in range(0, len(left), _LANES):
        products = products + load(left, start) * load(right, start)
    return total(products)
