"""Kernels on rows of unit length, and dictionaries that are known only through a kernel."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg

from fewparts.core.checks import Matrix, as_dense
from fewparts.core.errors import InputError
from fewparts.core.threads import split
from fewparts.sparse._atoms import (
    Atoms,
    Queries,
    Rows,
    first_rows,
    has_direction,
    products,
    reciprocal,
    unit_rows,
)


@dataclass(frozen=True)
class Gaussian:
    """exp(-gamma |x - y|²), which for unit rows is exp(2 gamma (cosine - 1))."""

    gamma: float
    surely_definite = True

    def write(self, left: Matrix, right: Matrix, out: np.ndarray) -> None:
        products(left, right, out)
        out -= 1
        out *= 2 * self.gamma
        np.exp(out, out=out)

    def diagonal(self, rows: Matrix) -> np.ndarray:
        return np.ones(rows.shape[0])


@dataclass(frozen=True)
class Polynomial:
    """(gamma cosine + coef0)^degree, divided by its largest size so that it cannot overflow.

    A negative base keeps its sign under a fractional degree.
    """

    degree: float
    gamma: float
    coef0: float

    @property
    def surely_definite(self) -> bool:
        return self.degree.is_integer() and self.coef0 >= 0

    def write(self, left: Matrix, right: Matrix, out: np.ndarray) -> None:
        self._of_cosines(products(left, right, out))

    def diagonal(self, rows: Matrix) -> np.ndarray:
        return self._of_cosines(np.ones(rows.shape[0]))

    def _of_cosines(self, values: np.ndarray) -> np.ndarray:
        largest = self.gamma + abs(self.coef0)
        values *= self.gamma / largest
        values += self.coef0 / largest
        if self.degree.is_integer():
            return np.power(values, self.degree, out=values)
        return np.copysign(np.abs(values) ** self.degree, values, out=values)


@dataclass(frozen=True)
class Custom:
    """A caller's function from two sets of rows to the matrix of their kernel values."""

    function: Callable[[Any, Any], Any]
    surely_definite = False

    def write(self, left: Matrix, right: Matrix, out: np.ndarray) -> None:
        values = np.asarray(as_dense(self.function(left, right)))
        if values.shape != out.shape or not np.isfinite(values).all():
            raise InputError(
                "A callable kernel must take two sets of rows and return a finite matrix with a "
                f"value for each pair: of shape {out.shape} here, where it gave {values.shape}."
            )
        out[...] = values

    def diagonal(self, rows: Matrix) -> np.ndarray:
        parts = (rows[part] for part in split(rows.shape[0], 64, 1))
        return np.concatenate([np.diagonal(kernel_matrix(self, part, part)) for part in parts])


Kernel = Gaussian | Polynomial | Custom


def kernel_matrix(kernel: Kernel, left: Matrix, right: Matrix) -> np.ndarray:
    out = np.empty((left.shape[0], right.shape[0]))
    kernel.write(left, right, out)
    return out


def is_semidefinite(gram: np.ndarray) -> bool:
    """Whether no eigenvalue is negative by more than float32's rounding could make it."""
    lengths = np.sqrt(np.abs(np.diagonal(gram)))
    lengths[lengths == 0] = 1
    shifted = gram / lengths / lengths[:, None]
    shifted.flat[:: len(gram) + 1] += 1e-10 * len(gram)
    try:
        linalg.cholesky(shifted.T, overwrite_a=True, check_finite=False)
    except linalg.LinAlgError:
        return False
    return True


def positive_part(gram: np.ndarray) -> np.ndarray:
    """The map U L^-½ from kernel values to features, for the positive eigenpairs (U, L).

    Pursuit on an indefinite matrix fails outright, since lengths in it can be negative. Among the
    features that this map gives, inner products are the matrix's nearest semidefinite one.
    """
    values, vectors = linalg.eigh(gram, driver="evd", check_finite=False)
    kept = values > 1e-9 * np.abs(values).max()
    if not kept.any():
        raise InputError("The kernel has no positive eigenvalue; is it a distance?")
    return vectors[:, kept] / np.sqrt(values[kept])


class KernelAtoms(Atoms):
    """Atoms in a semidefinite kernel's space. Rows of zeros there too are zero."""

    def __init__(self, features: Matrix, kernel: Kernel) -> None:
        super().__init__(features.shape[0], features.shape[0], np.float64)
        self.features, self.kernel = features, kernel
        self.scales = reciprocal(self._lengths(features))

    def queries(self, X: Matrix) -> Queries:
        unit, _ = unit_rows(X)
        lengths, out = self._lengths(unit), self.empty_rows(unit.shape[0])
        self._write(unit, reciprocal(lengths), out[:, : self.n_atoms])
        return Queries(out, lengths)

    def write_gram(self, rows: Rows, out: np.ndarray) -> None:
        self._write(self.features[rows], self.scales[rows], out)

    def _lengths(self, unit: Matrix) -> np.ndarray:
        return np.sqrt(np.maximum(self.kernel.diagonal(unit), 0)) * has_direction(unit)

    def _write(self, unit: Matrix, scales: np.ndarray, out: np.ndarray) -> None:
        self.kernel.write(unit, first_rows(self.features, out.shape[1]), out)
        if (scales != 1).any():
            out *= scales[:, None]
        if (self.scales != 1).any():
            out *= self.scales[: out.shape[1]]


class PrecomputedAtoms(Atoms):
    """Atoms given as their semidefinite kernel matrix, and queries as kernel values with them.

    A query's value with itself is never given. If the atoms all have one length, it is taken to
    have that length too.
    """

    def __init__(self, matrix: np.ndarray) -> None:
        super().__init__(len(matrix), len(matrix), np.float64)
        self.matrix = matrix
        lengths = np.sqrt(np.maximum(np.diagonal(matrix), 0))
        self.scales = reciprocal(lengths)
        self.common_length = lengths.max()
        self.knows_lengths = bool(np.allclose(lengths, self.common_length, rtol=1e-6, atol=0))

    def queries(self, X: Matrix) -> Queries:
        return self._queries(as_dense(X) * self.scales)

    def own_queries(self, rows: np.ndarray) -> Queries:
        return self.queries(self.matrix[rows])

    def write_gram(self, rows: Rows, out: np.ndarray) -> None:
        n_columns = out.shape[1]
        out[...] = self.matrix[rows, :n_columns] * self.scales[rows, None] * self.scales[:n_columns]

    def _queries(self, correlations: np.ndarray) -> Queries:
        lengths = np.abs(correlations).max(axis=1)
        if self.knows_lengths:
            lengths = np.maximum(lengths, self.common_length)
        out = self.empty_rows(len(lengths))
        out[:, : self.n_atoms] = correlations * reciprocal(lengths)[:, None]
        return Queries(out, lengths)
