"""Whether a row is like the labelled: how far the nearest of them is, for that one's class.

Subspaces, which serve for many features, let in whatever lies between classes in a few.
"""

from dataclasses import dataclass

import numpy as np

from fewparts.members import Space
from fewparts.selection import least_known

_MOST_AT_ONCE = 512


@dataclass(frozen=True)
class Familiarity:
    space: Space
    reaches: np.ndarray  # for each labelled row, its class's usual distance to another unit
    held_out_scores: np.ndarray  # sorted

    @classmethod
    def learn(cls, space: Space, y: np.ndarray, units: np.ndarray) -> "Familiarity":
        distances = _distances(space, space.rows)
        distances[units[:, None] == units] = np.inf
        to_own = np.where(y[:, None] == y, distances, np.inf).min(axis=1)
        if not (is_judged := np.isfinite(to_own)).any():  # then the other classes set the scale
            to_own, is_judged = distances.min(axis=1), ~is_judged
        usual = np.median(to_own[is_judged]) + 1e-12
        by_class = [np.median([*to_own[is_judged & (y == k)], usual]) for k in range(y.max() + 1)]
        reaches = np.maximum(by_class, usual / 100)[y]
        return cls(space, reaches, np.sort(_scores(distances[is_judged], reaches)))

    def is_known(self, X: np.ndarray, reject_rate: float) -> np.ndarray:
        blocks = np.array_split(self.space.features(X), len(X) // _MOST_AT_ONCE + 1)
        scores = [_scores(_distances(self.space, block), self.reaches) for block in blocks]
        return np.concatenate(scores) >= least_known(self.held_out_scores, reject_rate)


def _distances(space: Space, features: np.ndarray) -> np.ndarray:
    """Squared."""
    return np.maximum(
        np.vecdot(features, features)[:, None] + space.squares - 2 * space.kernel(features, 0), 0
    )


def _scores(distances: np.ndarray, reaches: np.ndarray) -> np.ndarray:
    nearest = distances.argmin(axis=1)
    return -distances[np.arange(len(nearest)), nearest] / reaches[nearest]
