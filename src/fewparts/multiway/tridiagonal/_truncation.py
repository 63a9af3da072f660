"""The three ways to stop the recurrence: by rank, by terms, and refined."""

import math
from typing import NamedTuple

import numpy as np

from fewparts.multiway.tridiagonal._recurrence import Recurrence, tridiagonal_matrix

#: Refinement stops when further steps take less than this share off the squared error.
_SETTLED = 0.01


class Factors(NamedTuple):
    """The supports as rows, and the kept entries of T."""

    left: np.ndarray
    right: np.ndarray
    diagonal: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    def kernel(self) -> np.ndarray:
        return tridiagonal_matrix((len(self.left), len(self.right)), *self[2:])

    def product(self) -> np.ndarray:
        return self.left.T @ self.kernel() @ self.right

    def energy(self) -> float:
        return float(sum(entries @ entries for entries in self[2:]))


def by_terms(steps: Recurrence, terms: float) -> Factors:
    """Every entry that the first `terms` steps find."""
    steps.run(terms)
    left, right = steps.left.rows, steps.right.rows
    if not steps.alphas:
        left, right = left[:0], right[:0]
    lower, upper = steps.betas[: max(len(left) - 1, 0)], steps.gammas[: max(len(right) - 1, 0)]
    return Factors(left, right, np.array(steps.alphas), np.array(lower), np.array(upper))


def by_rank(steps: Recurrence, rank: int) -> Factors:
    """The leading square of T, or all of T if its shorter side is within `rank`."""
    all_found = by_terms(steps, rank)
    if steps.finished:
        return all_found
    left, right, diagonal, lower, upper = all_found
    return Factors(left[:rank], right[:rank], diagonal, lower[: rank - 1], upper[: rank - 1])


def refined(steps: Recurrence, rank: int, norm: float) -> Factors:
    """The leading singular triplets of T, after enough extra steps for them to settle."""
    stride = 2 + rank // 8
    n_steps = math.ceil(1.25 * rank) + 4
    while True:
        found = by_terms(steps, n_steps)
        # Unless A is used up, the last diagonal entry is unknown, and its column must go.
        T = found.kernel() if steps.finished else found.kernel()[:, :-1]
        if steps.finished:
            break
        kept, earlier = _leading_energy(T, rank), _leading_energy(T[:-stride, :-stride], rank)
        if kept - earlier <= _SETTLED * max(norm**2 - kept, np.finfo(float).eps * norm**2):
            break
        n_steps += stride
    P, lengths, W = np.linalg.svd(T, full_matrices=False)
    left, right = P.T[:rank] @ found.left, W[:rank] @ found.right[: T.shape[1]]
    peaks = np.take_along_axis(right, np.abs(right).argmax(axis=1, keepdims=True), axis=1)
    signs = np.sign(peaks)
    return Factors(left * signs, right * signs, lengths[:rank], np.empty(0), np.empty(0))


def _leading_energy(T: np.ndarray, rank: int) -> float:
    return float(np.linalg.eigvalsh(T.T @ T)[-rank:].sum())
