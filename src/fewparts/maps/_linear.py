"""A linear map: its axes, and where they place samples that may lack values."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewparts.maps._scaled import Scaled


class Placed(NamedTuple):
    scores: np.ndarray
    explained: np.ndarray  # of each sample's sum of squares
    variances: np.ndarray  # of its scores, from the noise


@dataclass(frozen=True)
class Axes:
    rows: np.ndarray  # orthonormal
    variances: np.ndarray
    noise: float  # the variance in each direction that is left

    def place(self, Z: Scaled) -> Placed:
        """Least squares on each sample's observed values; NaN if it has none that count.

        A mix of components that those values show less than they show noise would be placed
        wildly. It is drawn towards the centre, by as much as the noise is stronger.
        """
        scores, deviations = Z.times(self.rows.T), np.sqrt(self.variances)
        floor = max(self.noise, 1e3 * np.finfo(Z.precision).eps * self.variances[-1])
        plain, variances = scores.copy(), np.full(scores.shape, self.noise)
        for rows, products in Z.observed_products(self.rows):
            seen, mixes = np.linalg.eigh(products * np.outer(deviations, deviations))
            weights = np.einsum("ik,ikm->im", scores[rows] * deviations, mixes)
            seen = np.maximum(seen, np.maximum(floor, 1e-14 * seen[:, -1:]))
            weights /= seen
            variances[rows] = (
                np.einsum("im,ikm,ikm->ik", floor / seen, mixes, mixes) * self.variances
            )
            scores[rows] = np.einsum("im,ikm->ik", weights, mixes) * deviations
            scores[rows[np.trace(products, axis1=1, axis2=2) < 1e-12]] = np.nan
        return Placed(scores, np.vecdot(scores, plain), variances)
