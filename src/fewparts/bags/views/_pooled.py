"""A bag's mean as one sample, with the views and members that a sample gets."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewparts.classify import ClassTrials
from fewparts.core.checks import Matrix
from fewparts.core.progress import silenced
from fewparts.members import Committee, Recipe, views_for
from fewparts.preprocessing import Shape, feature_means, filled, filled_for_training

_NEVER = -5.0  # the score of a class that has no training bag


@dataclass(frozen=True)
class PooledMembers:
    committee: Committee | None  # None if no bag could be held out
    rows: Matrix  # of the training bags
    shape: Shape
    classes: np.ndarray  # a mask of those that it has learned

    @classmethod
    def learn(
        cls, X: Matrix, truth: np.ndarray, n_classes: int, units: np.ndarray, seed: int
    ) -> "PooledMembers":
        """Only the linear members; the other views of bags are the curved ones."""
        X, shape = filled_for_training(X, "table" if sparse.issparse(X) else "auto")
        classes, truth = np.unique(truth, return_inverse=True)
        settings = shape, np.arange(len(truth)), 1, seed, np.ones(len(classes))
        trials, committee = ClassTrials(X, truth, truth, units, *settings).first_round(), None
        if sparse.issparse(X):
            recipes = [Recipe("sqrt", "ridge")]
        else:  # in a table, each feature may have a unit of its own
            views = set(views_for(X, shape)) - ({"center", "sqrt"} if shape == "table" else set())
            recipes = [x for x in trials.recipes() if x.kind != "sparse" and not x.width]
            recipes = [x for x in recipes if x.view in views]
        if trials.can_compare and trials.problem.targets.size:
            with silenced():
                committee = trials.verdict(trials.run(recipes)).committee
        return cls(committee, X, shape, np.isin(np.arange(n_classes), classes))

    def scores(self, X: Matrix, n_threads: int) -> np.ndarray:
        scores = np.full((X.shape[0], len(self.classes)), _NEVER)
        if self.committee:
            found = self.committee.answers(filled(X, feature_means(self.rows)), n_threads)
            scores[:, self.classes] = found - found.mean(axis=1, keepdims=True)
        return scores
