"""Kernels on rows of unit length, and the positive part of an indefinite one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg

from fewparts.core.checks import Matrix, as_dense
from fewparts.core.errors import InputError
from fewparts.core.rows import has_direction
from fewparts.core.threads import split
from fewparts.sparse._atoms import products


@dataclass(frozen=True)
class Gaussian:
    """exp(-gamma |x - y|²), which for unit rows is exp(2 gamma (cosine - 1))."""

    gamma: float
    surely_definite = True

    def write(self, left: Matrix, right: Matrix, out: np.ndarray) -> None:
        self.of_cosines(products(left, right, out))

    def of_cosines(self, values: np.ndarray) -> np.ndarray:
        values -= 1
        np.minimum(values, 0, out=values)  # a huge gamma would blow up a cosine's rounding
        values *= 2 * self.gamma
        return np.exp(values, out=values)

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
        self.of_cosines(products(left, right, out))

    def diagonal(self, rows: Matrix) -> np.ndarray:
        return self.of_cosines(np.ones(rows.shape[0]))

    def of_cosines(self, values: np.ndarray) -> np.ndarray:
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
    """Whether no eigenvalue is negative by more than rounding could make it."""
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
    features that this map gives, inner products are close to the nearest semidefinite matrix.
    Eigenvalues under the typical negative one go too: they are what is left of a cancellation,
    and would magnify new rows, but not the training rows, until every query looked strange.
    """
    values, vectors = linalg.eigh(gram, driver="evd", check_finite=False)
    if not values.any():
        return np.zeros((len(gram), 1))
    least = 1e-9 * np.abs(values).max()
    if values.max() <= least:
        raise InputError("The kernel has no positive eigenvalue; is it a distance?")
    if values.min() < -least:
        least = min(-np.median(values[values < -least]), 0.01 * values.max())
    kept = values > least
    return vectors[:, kept] / np.sqrt(values[kept])


def natural_gamma(rows: Matrix) -> float:
    """One over the mean squared distance between the unit rows."""
    mean = rows.sum(axis=0) / max(has_direction(rows).sum(), 1)
    return 0.5 / max(1 - float(mean @ mean), 1e-9)
