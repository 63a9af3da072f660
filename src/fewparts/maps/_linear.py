"""A linear map: its axes, and where they place samples that may lack values."""

from dataclasses import dataclass

import numpy as np

from fewparts.maps._scaled import Scaled


@dataclass(frozen=True)
class Axes:
    rows: np.ndarray  # orthonormal
    variances: np.ndarray
    noise: float  # the variance in each direction that is left

    def scores(self, Z: Scaled) -> np.ndarray:
        """Least squares on each sample's observed values; NaN if it has none that count.

        A mix of components that those values show less than they show noise would be placed
        wildly. It is drawn towards the centre, by as much as the noise is stronger.
        """
        scores, deviations = Z.times(self.rows.T), np.sqrt(self.variances)
        floor = max(self.noise, 1e3 * np.finfo(Z.precision).eps * self.variances[-1])
        for rows, products in Z.observed_products(self.rows):
            seen, mixes = np.linalg.eigh(products * np.outer(deviations, deviations))
            weights = np.einsum("ik,ikm->im", scores[rows] * deviations, mixes)
            weights /= np.maximum(seen, np.maximum(floor, 1e-14 * seen[:, -1:]))
            scores[rows] = np.einsum("im,ikm->ik", weights, mixes) * deviations
            scores[rows[np.trace(products, axis1=1, axis2=2) < 1e-12]] = np.nan
        return scores
