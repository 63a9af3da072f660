"""A few chosen members of the default classifier, for rows of a few dense features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from fewparts.classify.auto._familiarity import Familiarity
from fewparts.classify.auto._trials import ClassTrials, log_shares, pooled_sharpness
from fewparts.members import Committee, Recipe


@dataclass(frozen=True)
class Jury:
    """A committee, and how far to trust what it adds to the classes' logarithmic priors."""

    committee: Committee
    priors: np.ndarray
    sharpness: float
    familiarity: Familiarity

    @classmethod
    def learn(
        cls, trials: ClassTrials, recipes: Sequence[Recipe], familiarity: Familiarity
    ) -> tuple["Jury", np.ndarray]:
        """Also whether each row that was held out got its class."""
        committee, judged, pooled = trials.verdict(trials.run(recipes))
        truth, priors = trials.y[judged], log_shares(np.bincount(trials.y))
        sharpness = pooled_sharpness(pooled, truth, priors, np.ones(len(judged)))
        is_right = (priors + sharpness * (pooled - priors)).argmax(axis=1) == truth
        return cls(committee, priors, sharpness, familiarity), is_right

    def joined(self, other: "Jury", share: float) -> "Jury":
        """Their log-probabilities, mixed."""
        parts = (self, (1 - share) * self.sharpness + 1e-9), (other, share * other.sharpness + 1e-9)
        sharpness = sum(say for _, say in parts)
        members = (
            replace(x, weight=x.weight * say / sharpness)
            for jury, say in parts
            for x in jury.committee.members
        )
        return replace(
            self,
            committee=Committee(tuple(sorted(members, key=lambda x: -x.weight))),
            sharpness=sharpness,
        )

    def probabilities(self, X: np.ndarray, n_threads: int) -> np.ndarray:
        evidence = self.committee.answers(X, n_threads) - self.priors
        return special.softmax(self.priors + self.sharpness * evidence, axis=1)
