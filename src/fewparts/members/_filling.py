"""A query's missing values, as expected from the rest under probabilistic PCA.

Members on derivatives magnify the least roughness, so a feature's mean would not do.
"""

from collections.abc import Iterator

import numpy as np

from fewparts.core.checks import Matrix, as_dense, incomplete_rows, reciprocal
from fewparts.core.threads import serial_blas
from fewparts.members._view_lists import stays_sparse
from fewparts.preprocessing import Scaling, feature_means, filled

_MOST_AXES = 100
_N_DRAWS = 16


class Filler:
    def __init__(self, X: Matrix) -> None:
        self.means, self.scaling = feature_means(X), None
        if stays_sparse(X):
            return
        self.scaling = Scaling.learn("standard", X)
        with serial_blas():
            _, lengths, axes = np.linalg.svd(self.scaling.apply(X)[:, :-1], full_matrices=False)
        variances, n_features = lengths**2 / X.shape[0], X.shape[1]
        rank = min(_MOST_AXES, n_features - 1, 3 * np.count_nonzero(variances > 1e-12) // 4)
        self.loadings = axes[:rank].T * np.sqrt(variances[:rank])
        # The rest is taken for noise, of which so few samples show only a part.
        unseen = X.shape[0] / max(X.shape[0] - rank - 1, 1)
        self.noise = max(unseen * variances[rank:].sum() / (n_features - rank), 1e-12)

    def fill(self, X: Matrix) -> tuple[Matrix, np.ndarray]:
        """Complete rows, and each one's doubt: the share of its variance that stays unknown."""
        rows, doubt = np.flatnonzero(incomplete_rows(X, "X")), np.zeros(X.shape[0])
        if self.scaling is None:
            return filled(X, self.means), (X != X).sum(axis=1) / X.shape[1]
        X = np.array(as_dense(X), np.float64)
        standard = np.clip(self.scaling.apply(X[rows]), -1e60, 1e60)
        for same, lost, system in self._patterns(X[rows]):
            gains = np.linalg.solve(system, self.loadings[lost].T)
            codes = standard[np.ix_(same, np.flatnonzero(~lost))] @ self.loadings[~lost]
            standard[np.ix_(same, np.flatnonzero(lost))] = codes @ gains
            left = self.noise * (1 + np.einsum("jk,kj->j", self.loadings[lost], gains))
            doubt[rows[same]] = np.minimum(left, 1).sum() / X.shape[1]
        X[rows] = np.where(np.isnan(X[rows]), self.scaling.undo(standard), X[rows])
        return X, doubt

    def errors(self, X: np.ndarray) -> np.ndarray:
        """What the filling may be off by: by draw, row and feature. All rows share the luck."""
        errors = np.zeros((_N_DRAWS, *X.shape))
        if self.scaling is None:
            return errors
        random, units = np.random.default_rng(0), reciprocal(self.scaling.factor)
        along, aside = (random.normal(size=(n, _N_DRAWS)) for n in self.loadings.shape[::-1])
        for same, lost, system in self._patterns(X):
            codes = np.linalg.solve(np.linalg.cholesky(system).T, along)
            errors[:, same] = ((self.loadings @ codes + aside).T * lost * units)[:, None]
        return errors * np.sqrt(self.noise)

    def _patterns(self, X: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """The rows with the same gaps, those gaps, and their codes' precision times the noise."""
        gaps = np.isnan(X)
        pattern_of_row = np.unique(np.packbits(gaps, axis=1), axis=0, return_inverse=True)[1]
        order, ends = (
            np.argsort(pattern_of_row, kind="stable"),
            np.bincount(pattern_of_row).cumsum(),
        )
        with serial_blas():
            for same in np.split(order, ends[:-1]):
                seen = self.loadings[~gaps[same[0]]]
                yield same, gaps[same[0]], seen.T @ seen + self.noise * np.eye(seen.shape[1])
