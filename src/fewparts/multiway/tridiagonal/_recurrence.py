"""The TMEMPR recurrence: the tridiagonalisation of Saunders, Simon and Yip, with restarts.

With u_j and v_j the supports of step j, and both remainders made orthogonal to all earlier ones,

    alpha_j = u_j' A v_j,    beta_j u_(j+1) = rest of A v_j,    gamma_j v_(j+1) = rest of A' u_j.

A is only ever multiplied by vectors, so it may be sparse.
"""

import math
from functools import cached_property

import numpy as np

from fewparts.core.checks import Matrix

#: A probe must not repeat random numbers that made the data, so this is no customary seed.
PROBE_SEED = 0x7E3E9A51
_FIRST_CAPACITY = 32


class Basis:
    """A growing set of orthonormal rows."""

    def __init__(self, length: int, negligible: float, dtype: np.dtype) -> None:
        self._room = np.empty((min(_FIRST_CAPACITY, length), length), dtype)
        self.length, self.negligible, self.count = length, negligible, 0

    @property
    def rows(self) -> np.ndarray:
        return self._room[: self.count]

    def rest_of(self, vector: np.ndarray) -> np.ndarray:
        """What the rows leave of `vector`, orthogonal to them to rounding."""
        rows, latest = self.rows, self.rows[-2:]
        vector = vector.astype(rows.dtype, copy=False)
        vector = vector - (latest @ vector) @ latest  # in a step, all but rounding errors
        rest = vector - (rows @ vector) @ rows
        # A pass leaves errors in proportion to what it was given, which matter if most is gone.
        return rest if 2 * (rest @ rest) > vector @ vector else rest - (rows @ rest) @ rows

    def extend(self, vector: np.ndarray) -> float:
        """Add the rest of `vector` and return its length, or 0 if it is only rounding."""
        if self.count == self.length:
            return 0.0
        rest = self.rest_of(vector)
        norm = math.sqrt(rest @ rest)
        if norm <= self.negligible:
            return 0.0
        if self.count == len(self._room):
            self._room = np.concatenate([self._room, np.empty_like(self._room)])
        np.divide(rest, norm, out=self._room[self.count])
        self.count += 1
        return norm


class Recurrence:
    """U and V as rows, and the three diagonals of T = U A V', after some steps."""

    def __init__(self, A: Matrix, norm: float, start: tuple[np.ndarray, np.ndarray]) -> None:
        """`norm` is A's. A starting vector is taken for zero if it is negligible beside that."""
        self.A, self.transposed = A, A.T
        negligible = 4 * math.sqrt(max(A.shape)) * float(np.finfo(A.dtype).eps) * norm
        self.left, self.right = (Basis(length, negligible, A.dtype) for length in A.shape)
        self.alphas: list[float] = []
        self.betas: list[float] = []
        self.gammas: list[float] = []
        self.left.extend(start[0])
        self.right.extend(start[1])
        self._mend()

    @cached_property
    def _random(self) -> np.random.Generator:
        return np.random.default_rng(PROBE_SEED)

    @property
    def finished(self) -> bool:
        """Whether U' T V is all of A."""
        return min(self.left.count, self.right.count) == len(self.alphas)

    def run(self, n_steps: float) -> None:
        """Go on until there have been `n_steps` steps in all, or A is used up."""
        while len(self.alphas) < n_steps and not self.finished:
            u, v = self.left.rows[-1], self.right.rows[-1]
            column, row = self.A @ v, self.transposed @ u
            self.alphas.append(float(u @ column))
            self.betas.append(self.left.extend(column))
            self.gammas.append(self.right.extend(row))
            self._mend()

    def _mend(self) -> None:
        """After a breakdown, find the missing supports in what remains of A, if anything does."""
        done = len(self.alphas)
        sides = (self.left, self.A, self.right), (self.right, self.transposed, self.left)
        for own, matrix, other in sides:
            if own.count == done and other.count > done:
                own.extend(matrix @ other.rows[-1])
            if own.count == done and done < own.length:
                own.extend(matrix @ other.rest_of(self._random.standard_normal(other.length)))


def tridiagonal_matrix(
    shape: tuple[int, int], diagonal: np.ndarray, lower: np.ndarray, upper: np.ndarray
) -> np.ndarray:
    """The matrix whose three diagonals start with these values, and go on with zeros."""
    T = np.zeros(shape)
    for values, down, across in (diagonal, 0, 0), (lower, 1, 0), (upper, 0, 1):
        places = np.arange(len(values))
        T[places + down, places + across] = values
    return T
