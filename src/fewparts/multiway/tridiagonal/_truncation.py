"""The two ways to stop the recurrence: by rank, and by terms."""

from typing import NamedTuple

import numpy as np

from fewparts.multiway.tridiagonal._recurrence import Recurrence, tridiagonal_matrix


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
