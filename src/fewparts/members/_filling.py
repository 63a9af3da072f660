"""A query's missing values, as expected from the rest under probabilistic PCA.

Members on derivatives magnify the least roughness, so a feature's mean would not do.
"""

import numpy as np

from fewparts.core.checks import Matrix, as_dense, incomplete_rows
from fewparts.core.threads import serial_blas
from fewparts.members._view_lists import stays_sparse
from fewparts.preprocessing import Scaling, feature_means, filled

_MOST_AXES = 100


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

    def fill(self, X: Matrix, weights: np.ndarray | None = None) -> tuple[Matrix, np.ndarray]:
        """Complete rows, and each one's doubt: the share of its variance that stays unknown.

        `weights` say how much each feature counts in that; by default, all alike.
        """
        rows, doubt = np.flatnonzero(incomplete_rows(X, "X")), np.zeros(X.shape[0])
        weights = np.full(X.shape[1], 1 / X.shape[1]) if weights is None else weights
        if self.scaling is None:
            return filled(X, self.means), (X != X) @ weights
        X = np.array(as_dense(X), np.float64)
        standard = np.clip(self.scaling.apply(X[rows])[:, :-1], -1e60, 1e60)
        gaps = np.isnan(standard)
        packed, pattern_of_row = np.unique(np.packbits(gaps, axis=1), axis=0, return_inverse=True)
        order = np.argsort(pattern_of_row, kind="stable")
        with serial_blas():
            for same in np.split(order, np.cumsum(np.bincount(pattern_of_row))[: len(packed) - 1]):
                lost = gaps[same[0]]
                seen, unseen = self.loadings[~lost], self.loadings[lost]
                system = seen.T @ seen + self.noise * np.eye(seen.shape[1])
                gains = np.linalg.solve(system, unseen.T)
                standard[np.ix_(same, lost)] = standard[np.ix_(same, ~lost)] @ seen @ gains
                left = self.noise * (1 + np.einsum("jk,kj->j", unseen, gains))
                doubt[rows[same]] = np.minimum(left, 1) @ weights[lost]
        X[rows] = np.where(gaps, self.scaling.undo(np.pad(standard, [(0, 0), (0, 1)])), X[rows])
        return X, doubt
