"""A bag's least dissimilarity to each prototype (Cheplygina, Tax and Loog 2016).

One matrix product of a block of instances with the prototypes serves all three metrics.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from fewparts.bags._compiled.pooling import nearest
from fewparts.bags._packed import PackedBags
from fewparts.core.checks import Matrix, as_dense, reciprocal

METRICS = ("euclidean", "cosine", "inner")
_ROUNDING = 32  # in units of the last place of a squared length
_FILLED_CELLS = 2**22


def draw_instances(bags: PackedBags, n_most: int, random: np.random.RandomState) -> np.ndarray:
    """Different instances in random order. Each bag has the same chance, whatever its size."""
    waits = random.standard_exponential(bags.offsets[-1]) * np.repeat(bags.sizes, bags.sizes)
    return np.argsort(waits)[:n_most]


def squared_lengths(X: Matrix) -> np.ndarray:
    return X.power(2).sum(axis=1) if sparse.issparse(X) else np.einsum("ij,ij->i", X, X)


@dataclass(frozen=True)
class Prototypes:
    rows: Matrix

    def __len__(self) -> int:
        return int(self.rows.shape[0])

    @cached_property
    def squares(self) -> np.ndarray:
        return squared_lengths(self.rows)

    @cached_property
    def _columns(self) -> Matrix:
        """A sparse block times dense columns is much faster than times sparse ones."""
        if not sparse.issparse(self.rows):
            return self.rows.T
        is_small = len(self) * self.rows.shape[1] <= _FILLED_CELLS
        return self.rows.T.toarray(order="C") if is_small else self.rows.T.tocsr()

    def products(self, instances: Matrix) -> np.ndarray:
        return np.ascontiguousarray(as_dense(instances @ self._columns))

    def least(self, instances: Matrix, starts: np.ndarray) -> np.ndarray:
        """For each metric, bag and prototype, the least dissimilarity of the bag's instances.

        They are |x - p|, 1 - cos(x, p), which is 1 for a vector of zeros, and -x·p.
        """
        inner, squares = self.products(instances), squared_lengths(instances)
        least = np.empty((len(METRICS), len(starts) - 1, len(self)), inner.dtype)
        nearest(inner, squares, reciprocal(np.sqrt(squares)), starts, least)
        gaps, angles, _ = least
        gaps += self.squares
        angles *= reciprocal(np.sqrt(self.squares))
        angles += 1
        # An instance is at exactly zero from itself; a root would magnify the rounding.
        rounding = _ROUNDING * np.finfo(inner.dtype).eps
        gaps[gaps < rounding * self.squares] = 0
        angles[angles < rounding] = 0
        np.sqrt(gaps, out=gaps)
        return least

    def closeness(self, instances: Matrix, gamma: float) -> np.ndarray:
        """The Gaussian kernel, exp(-gamma |x - p|²)."""
        values = self.products(instances)
        values *= 2 * gamma
        values -= gamma * self.squares
        values -= gamma * squared_lengths(instances)[:, None]
        return np.exp(np.clip(values, -60, 0, out=values), out=values)  # subnormals are slow

    def total_variance(self) -> float:
        """The mean squared distance of the prototypes from their mean, or 1 if they are equal."""
        mean, square = self.rows.mean(axis=0, dtype=np.float64), self.squares.mean(dtype=np.float64)
        variance = float(square - mean @ mean)
        return variance if variance > 1e-5 * square else 1.0

    def whitening(self, gamma: float, jitter: float) -> np.ndarray:
        """A basis in which the length of weights is that of their function under the kernel."""
        exact = Prototypes(self.rows.astype(np.float64))
        gram = exact.closeness(exact.rows, gamma) + jitter * np.eye(len(self))
        return linalg.lapack.dtrtri(linalg.cholesky(gram))[0]
