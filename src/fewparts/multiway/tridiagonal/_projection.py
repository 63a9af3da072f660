"""Rows as their products with a few orthonormal vectors."""

from typing import NamedTuple

import numpy as np

from fewparts.core.checks import Matrix, as_dense, incomplete_rows
from fewparts.multiway.tridiagonal._tmempr import tmempr

#: A row with gaps is fitted as if noise held this share of each component's weight.
_GAP_RIDGE = 0.01  # more steadies a row with few values, and draws it to the mean


class Projection(NamedTuple):
    components: np.ndarray
    mean: np.ndarray

    def __call__(self, X: Matrix) -> np.ndarray:
        """No mean is subtracted. A row of nothing but NaN gives nothing but NaN."""
        scores = np.asarray(X @ self.components.T)
        for row in np.flatnonzero(incomplete_rows(X, "X")):
            scores[row] = self.of_incomplete(as_dense(X[[row]])[0])
        return scores

    def of_incomplete(self, row: np.ndarray) -> np.ndarray:
        """By least squares, since means in the gaps would pull the row towards the mean."""
        seen = ~np.isnan(row)
        if not seen.any():
            return np.full(len(self.components), np.nan)
        axes = self.components[:, seen]
        gram = axes @ axes.T + _GAP_RIDGE * (1 - seen.mean()) * np.eye(len(axes))
        return self.components @ self.mean + np.linalg.solve(gram, axes @ (row - self.mean)[seen])


def column_supports(X: Matrix, most: int, *, refine: bool = False) -> np.ndarray:
    """V's leading columns as rows. If X is zero and so has none, the constant vector."""
    supports = tmempr(X, rank=most, refine=refine).V.T[:most]
    return supports.copy() if len(supports) else np.full((1, X.shape[1]), X.shape[1] ** -0.5)
