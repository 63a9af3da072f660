"""The members that are linear in their kernel values: ridge and the discriminant."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewparts.core.checks import Matrix, as_dense
from fewparts.core.threads import map_blocks, split
from fewparts.members._space import Space

_BLOCK_CELLS = 2**19


@dataclass(frozen=True)
class RidgeScorer:
    """The coefficients are of Gaussian kernel values or, with no `gamma`, of the features."""

    gamma: float
    coefficients: np.ndarray
    intercept: np.ndarray

    def scores(self, space: Space, features: Matrix, n_threads: int) -> np.ndarray:
        if not self.gamma:
            return features @ self.coefficients + self.intercept

        def work(rows: slice) -> np.ndarray:
            return space.kernel(features[rows], self.gamma) @ self.coefficients + self.intercept

        size = max(_BLOCK_CELLS // len(space.squares), 1)
        blocks = split(features.shape[0], size, n_threads if features.shape[0] > size else 1)
        return np.concatenate(list(map_blocks(work, blocks, n_threads)))

    def reliance(self, space: Space, features: Matrix, targets: np.ndarray) -> np.ndarray:
        """Each feature's share of the scores' covariance with the centred `targets`.

        It is the slope times the distance from the mean, which for a linear member is Pratt's
        product of a coefficient and a covariance.
        """
        if not self.gamma:
            return (self.coefficients * (features.T @ targets)).sum(axis=1)
        pulls = space.kernel(features, self.gamma) * (targets @ self.coefficients.T)
        mean, own = features.mean(axis=0), pulls.sum(axis=1)
        toward = _weighed_products(features, pulls, space.rows) - mean * (pulls.sum(0) @ space.rows)
        return as_dense(toward - own @ (features * features) + mean * (own @ features))


def _weighed_products(left: Matrix, weights: np.ndarray, right: Matrix) -> np.ndarray:
    """For each feature f, the sum of ``left[i, f] * weights[i, j] * right[j, f]``."""
    found, columns = np.zeros(left.shape[1]), np.flatnonzero((left != 0).sum(axis=0))
    left, right = (x.T.tocsr() if sparse.issparse(x) else x.T for x in (left, right))
    for block in split(len(columns), 4 * _BLOCK_CELLS // len(weights), 1):
        own = columns[block]
        found[own] = np.vecdot(as_dense(left[own]), right[own] @ weights.T)
    return found
