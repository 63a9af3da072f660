"""A linear map: its axes, and where they place samples that may lack values."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewparts.core.threads import map_blocks, split
from fewparts.maps._scaled import Scaled, Stack

_MOST_AT_ONCE = 1024  # rows, whose matrices stay in the cache


class Placed(NamedTuple):
    scores: np.ndarray
    explained: np.ndarray  # of each sample's sum of squares
    variances: np.ndarray  # of its scores, from the noise


@dataclass(frozen=True)
class Axes:
    rows: np.ndarray  # orthonormal
    variances: np.ndarray
    noise: float  # the variance in each direction that is left

    def place(self, Z: Scaled, n_threads: int) -> Placed:
        """Least squares on each sample's observed values; NaN if it has none that count.

        A mix of components that those values show less than they show noise would be placed
        wildly. It is drawn towards the centre, by as much as the noise is stronger.
        """
        scores, deviations = Z.times(self.rows.T), np.sqrt(self.variances)
        floor = max(self.noise, 1e3 * np.finfo(Z.precision).eps * self.variances[-1])
        plain, variances = scores.copy(), np.full(scores.shape, self.noise)

        def refit(stack: Stack) -> None:
            rows, products = stack
            is_new = np.append(True, (products[1:] != products[:-1]).any(axis=(1, 2)))
            found = np.linalg.eigh(products[is_new] * np.outer(deviations, deviations))
            seen, mixes = (each[is_new.cumsum() - 1] for each in found)
            weights = np.einsum("ik,ikm->im", scores[rows] * deviations, mixes)
            seen = np.maximum(seen, np.maximum(floor, 1e-14 * seen[:, -1:]))
            weights /= seen
            variances[rows] = (
                np.einsum("im,ikm,ikm->ik", floor / seen, mixes, mixes) * self.variances
            )
            scores[rows] = np.einsum("im,ikm->ik", weights, mixes) * deviations
            scores[rows[np.trace(products, axis1=1, axis2=2) < 1e-12]] = np.nan

        for rows, products in Z.observed_products(self.rows):
            order = np.argsort(products[:, 0, 0])  # so that rows with the same gaps are together
            parts = [order[k] for k in split(len(rows), _MOST_AT_ONCE, 1)]
            list(map_blocks(refit, [(rows[k], products[k]) for k in parts], n_threads))
        return Placed(scores, np.vecdot(scores, plain), variances)
