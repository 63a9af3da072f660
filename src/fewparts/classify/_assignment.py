"""The likeliest group of samples on a map, some of whose places are less sure than others."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fewparts.classify.auto import ClassTrials, Familiarity, Jury
from fewparts.core.progress import silenced
from fewparts.members import Recipe, Space
from fewparts.selection import REJECT_RATE, first_duplicates, subsample

_RECIPES = [Recipe("standard", "discriminant", width) for width in (0, 1)]
_MOST_TRAINED, _MOST_GROUPS = 2000, 400
_STEPS = 3  # of blur, each time that it doubles a group's variance
_UP = 0.85  # mostly round up, since a reference's own groups look a little further apart


class Assignment(NamedTuple):
    """A sample without a place has no group, and NaN for its probability."""

    groups: np.ndarray
    probabilities: np.ndarray
    is_known: np.ndarray


@dataclass(frozen=True, eq=False)
class Reference:
    """Samples whose groups are known."""

    scores: np.ndarray
    y: np.ndarray
    names: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, groups: np.ndarray) -> "Reference | None":
        """An empty text is no group. None unless most samples have another of their group."""
        rows = np.flatnonzero((groups != "") & np.isfinite(scores).all(axis=1))
        names, first, y = np.unique(groups[rows], return_index=True, return_inverse=True)
        sizes = np.bincount(y)
        if not (scores.size and np.sum(sizes > 1) > 1 and np.median(sizes[y]) > 2):
            return None
        kept = np.union1d(subsample(y, _MOST_TRAINED, np.random.RandomState(0)), first)
        found = cls(scores[rows[kept]], y[kept], names)
        return found if len(names) <= _MOST_GROUPS and found._trials(0).can_compare else None

    @cached_property
    def held_out_accuracy(self) -> float:
        return float(self._jury(0)[1].mean())

    def assign(self, scores: np.ndarray, blur: np.ndarray) -> Assignment:
        """`blur` is the variance that each score has beyond a reference sample's.

        The reference is blurred as much, so that a sample with few values gets no sure answer.
        """
        n, is_placed = len(scores), np.isfinite(scores).all(axis=1)
        found = Assignment(np.full(n, "", self.names.dtype), np.full(n, np.nan), np.zeros(n, bool))
        steps = np.floor(_STEPS * np.log2(1 + np.mean(blur / self._variances, axis=1)) + _UP)
        for step in np.unique(steps[is_placed]).tolist():
            jury, rows = self._jury(step)[0], is_placed & (steps == step)
            odds = jury.probabilities(scores[rows], 1)
            found.groups[rows] = self.names[odds.argmax(axis=1)]
            found.probabilities[rows] = odds.max(axis=1)
            found.is_known[rows] = jury.familiarity.is_known(scores[rows], REJECT_RATE)
        return found

    @cached_property
    def _variances(self) -> np.ndarray:
        """Within the groups."""
        sums = np.array([np.bincount(self.y, own) for own in self.scores.T]).T
        residuals = self.scores - (sums / np.bincount(self.y)[:, None])[self.y]
        return residuals.var(axis=0) + 1e-12 * self.scores.var(axis=0).max() + 1e-300

    def _trials(self, step: float) -> ClassTrials:
        noise = np.random.default_rng(0).standard_normal(self.scores.shape)
        X = self.scores + noise * np.sqrt((2 ** (step / _STEPS) - 1) * self._variances)
        units, rows = first_duplicates(self.scores / np.abs(self.scores).max()), np.arange(len(X))
        return ClassTrials(X, self.y, self.y, units, "table", rows, 1, 0, np.ones(len(self.names)))

    def _jury(self, step: float) -> tuple[Jury, np.ndarray]:
        trials = self._trials(step)
        # Not standardised, or the many components that know nothing of a stranger would hide it.
        space = Space.learn("center", trials.X, "table")
        with silenced():
            return Jury.learn(trials, _RECIPES, Familiarity.learn(space, self.y, trials.units))
