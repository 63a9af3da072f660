"""Judging members that tell classes apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from fewparts.classify.auto._many_classes import pooled_discriminant
from fewparts.classify.auto._sparse_scorer import MOST_ATOMS, SparseScorer, residual_scores
from fewparts.members import (
    Candidate,
    Recipe,
    Space,
    Trials,
    plain_views,
    screened_views,
    views_for,
)
from fewparts.selection import Link, fit_sharpness, softened_targets

_WIDTHS = (0, 1)
_MOST_CLASSES = 400  # for ridge, whose cost grows with their square
_MOST_POOLED = 2048  # features of the discriminant that then stands in


@dataclass(frozen=True)
class ClassTrials(Trials):
    """`y` and `strata` are the classes' numbers. A subsample may lack some classes."""

    class_weights: np.ndarray

    def recipes(self) -> list[Recipe]:
        """The sparse members are also tried on every view that can be repaired."""
        views, screened = views_for(self.X, self.shape), screened_views(self.X, self.shape)
        coded = dict.fromkeys([*views, *plain_views(self.X)])
        codes = [Recipe(view, "sparse", width) for view in coded for width in _WIDTHS]
        if self._has_many_classes:
            is_narrow = self.X.shape[1] <= _MOST_POOLED and not sparse.issparse(self.X)
            pooled = [x for x in views if is_narrow or x.startswith(("gradients", "upright"))]
            return codes + [Recipe(view, "discriminant") for view in pooled]
        kinds = ["ridge", "discriminant"]
        return [
            *codes,
            *(Recipe(view, kind, width) for view in views for kind in kinds for width in _WIDTHS),
            *(Recipe(view, "ridge", n_best=size) for view, size in screened),
        ]

    @property
    def _has_many_classes(self) -> bool:
        return len(self.class_weights) > _MOST_CLASSES

    def _targets(self) -> np.ndarray:
        n_columns = 0 if self._has_many_classes else len(self._classes)
        return np.equal.outer(self._class_of_row, np.arange(n_columns)).astype(float)

    @cached_property
    def judged(self) -> np.ndarray:
        """Those that are left a classmate, and another class."""
        units, classes = self.problem.units, self._class_of_row
        counts = sparse.csr_array((np.ones(len(units)), (units, classes)))
        n_mates = np.bincount(classes)[classes] - counts[units, classes]
        is_left = (n_mates > 0) & (n_mates < len(units) - np.bincount(units)[units])
        return np.flatnonzero(is_left[self.problem.held])

    @property
    def can_compare(self) -> bool:
        return len(np.unique(self._truth)) > 1 and self._fold_of_judged.max() > 0

    @cached_property
    def row_weights(self) -> np.ndarray:
        weights = self.class_weights[self._classes][self._truth]
        return weights / (weights.mean() or 1)

    def _is_own(self, recipe: Recipe) -> bool:
        return recipe.kind == "sparse" or self._has_many_classes

    def _own_candidate(self, recipe: Recipe, space: Space, n_threads: int) -> Candidate:
        if recipe.kind != "sparse":
            return pooled_discriminant(recipe, space, self.problem, self._class_of_row)
        if len(self.rows) <= MOST_ATOMS:
            space.linear.whole_gram(n_threads)  # which the linear and the Gaussian coder share
        scorer = SparseScorer(recipe.width, self._class_of_row)
        evidence, _ = scorer.coder(space).hold_out(self.problem.held, self.problem.units, n_threads)
        return Candidate(recipe, space, residual_scores(evidence.distances)[None], lambda _: scorer)

    def _judge(self, kind: str, scores: np.ndarray) -> tuple[Sequence[Link], np.ndarray]:
        # Ridge and codes already favour a large class. The discriminant does not.
        sizes = np.bincount(self._class_of_row) if kind == "discriminant" else 1
        offsets = log_shares(self.class_weights[self._classes] * sizes)
        return Link.fit(scores, offsets, self._softened, self.row_weights)

    def _figure(self, answers: np.ndarray) -> float:
        return float(np.mean(answers.argmax(axis=1) == self._truth))

    @cached_property
    def _classes(self) -> np.ndarray:
        return np.unique(self.y[self.rows])

    @cached_property
    def _class_of_row(self) -> np.ndarray:
        return np.searchsorted(self._classes, self.y[self.rows])

    @cached_property
    def _softened(self) -> np.ndarray:
        return softened_targets(self._truth, len(self._classes))

    @cached_property
    def _truth(self) -> np.ndarray:
        return self._class_of_row[self.problem.held[self.judged]]


def log_shares(amounts: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(amounts / amounts.sum(), 1e-12))


def pooled_sharpness(
    answers: np.ndarray, truth: np.ndarray, priors: np.ndarray, weights: np.ndarray
) -> float:
    """How far to trust what weighed members add to the classes' logarithmic `priors`."""
    evidence = answers - priors
    gaps = evidence.max(axis=1, keepdims=True) - evidence
    unit = max(float(np.median(gaps.mean(axis=1))), 1e-6)
    targets = softened_targets(truth, len(priors))
    return float(fit_sharpness(gaps[None] / unit, priors, targets, weights)[0][0] / unit)
