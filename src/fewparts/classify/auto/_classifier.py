"""`AutoClassifier`: weighed members on views that suit the data."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fewparts.classify._base import Judgement
from fewparts.classify._coder import Coder
from fewparts.classify._evidence import Evidence
from fewparts.classify._repair import Repairs
from fewparts.classify._sample_classifier import SampleClassifier
from fewparts.classify.auto._inpainting import inpainted
from fewparts.classify.auto._parts import with_parts
from fewparts.classify.auto._sparse_scorer import SparseScorer, residual_scores
from fewparts.classify.auto._trials import ClassTrials, log_shares, pooled_sharpness
from fewparts.core.checks import Matrix, as_dense
from fewparts.core.description import Description
from fewparts.core.threads import thread_count
from fewparts.members import (
    Committee,
    Member,
    Recipe,
    Space,
    feature_importances,
    plain_views,
    views_for,
)
from fewparts.preprocessing import Shape, View, filled_for_training, shape_text
from fewparts.selection import Link, Score, class_weights

_FLAWLESS = 0.995  # held-out accuracy
_UNTESTED_SHARPNESS = 0.5  # at most, where no group could be held out


class AutoClassifier(SampleClassifier):
    """Recognises images, spectra and counts, and weighs members on the views that suit them.

    On each view there are sparse residuals, kernel ridge and discriminant analysis. Every training
    sample is held out with its duplicates and its group, and the members are calibrated and weighed
    on those answers. One sparse coder on the features themselves judges `known`, and repairs.

    Parameters
    ----------
    shape : "auto", "spectrum", "table", (height, width) or (height, width, channels)
        What a row is, which decides the views. An image is flattened line by line.
    class_weight : None, "balanced" or dict
        With "balanced", every class counts alike, however few its samples.
    robust : bool or "auto"
        As for `SparseClassifier`, but "auto" by default.
    random_state : int, RandomState or None
        Draws the weighings of the samples, and the samples that are held out if there are many.
    n_jobs : int, optional
        Threads; by default, as many as BLAS may use.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    shape_ : tuple, "spectrum" or "table"
    weights_ : dict
        Of the members that were kept, by name and the heaviest first. They sum to one.
    feature_importances_ : array of shape (n_features,)
        Each feature's share in the answers.
    held_out_, held_out_accuracy_, stranger_rate_
        As for `SparseClassifier`. A sample is scored by weights that were learned without it.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> model = AutoClassifier().fit(X[:100], y[:100])
    >>> model.shape_, model.predict(X[100:103]).tolist()
    ((8, 8), [4, 0, 5])
    """

    _is_tuned = True
    shape_: Shape
    sharpness_: float

    def __init__(
        self,
        *,
        shape: Any = "auto",
        class_weight: Any = None,
        robust: bool | str = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.shape = shape
        self.class_weight = class_weight
        self.robust = robust
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def weights_(self) -> dict[str, float]:
        return self.committee_.weights

    @property
    def n_samples_(self) -> int:
        return int(self.rows_.shape[0])

    def atom_rows(self, indices: np.ndarray) -> np.ndarray:
        """These training samples."""
        return as_dense(self.rows_[indices])

    def describe(self) -> Description:
        """What the rows were taken for, and the members that were kept."""
        members = self.committee_.members
        return Description(
            parts="samples",
            settings={
                "shape": shape_text(self.shape_),
                "balanced": self.class_weight == "balanced",
            },
            is_tuned=True,
            weights=self.weights_,
            accuracies={x.recipe.name: x.held_out for x in members if x.held_out is not None},
        )

    def _make_coder(
        self,
        X: Matrix,
        class_of_row: np.ndarray,
        units: np.ndarray | None,
        random: np.random.RandomState,
    ) -> Coder:
        """Trains the committee too. The coder guards it: the best sparse member of a plain view."""
        rows, weights = (
            np.arange(X.shape[0]),
            class_weights(self.class_weight, self.classes_, class_of_row),
        )
        self.priors_ = log_shares(weights * np.bincount(class_of_row))
        settings = self.shape_, rows, thread_count(self.n_jobs), random.randint(2**31), weights
        own = rows if units is None else units
        first = ClassTrials(X, class_of_row, class_of_row, own, *settings).first_round()
        is_honest = first.can_compare
        if not is_honest:  # flattered members still beat unweighed ones
            first = replace(first, units=rows)
        answers = np.full(len(rows), -1)
        if first.can_compare:
            judged, found = self._weigh_members(first)
            if is_honest:
                answers[judged] = found
            else:
                self.sharpness_ = min(self.sharpness_, _UNTESTED_SHARPNESS)
        else:
            self.committee_, self.sharpness_ = self._unweighed(class_of_row), 1.0
            self.guard_, self.is_guard_flawless_ = Recipe("none", "sparse"), False
        indicators = class_of_row[first.rows, None] == np.arange(len(weights))
        self.feature_importances_ = feature_importances(self.committee_, X[first.rows], indicators)
        self.held_out_ = Score.of(class_of_row, answers, self.classes_, units)
        if is_honest:
            by_number = dict(enumerate(weights)) if isinstance(self.class_weight, Mapping) else None
            self._nest_score(X, class_of_row, units, class_weight=by_number or self.class_weight)
        space = Space.learn(self.guard_.view, X, self.shape_)
        return SparseScorer(self.guard_.width, class_of_row).coder(space)

    def _weigh_members(self, first: ClassTrials) -> tuple[np.ndarray, np.ndarray]:
        """Gives the rows that were held out, and the committee's answers for them."""
        tried = first.run(first.recipes())
        self.committee_, judged, pooled = first.verdict(tried)
        truth = first.y[judged]
        self.sharpness_ = pooled_sharpness(pooled, truth, self.priors_, first.class_weights[truth])
        plain = [Recipe(view, "sparse") for view in plain_views(first.X)]
        coders = [x for x in tried if x.member.recipe._replace(width=0) in plain]
        guard = min(coders, key=lambda x: round(x.losses.mean(), 5)).member
        self.guard_, self.is_guard_flawless_ = guard.recipe, (guard.held_out or 0) >= _FLAWLESS
        return judged, self._costs(pooled).argmin(axis=1)

    def _unweighed(self, class_of_row: np.ndarray) -> Committee:
        """With nothing to hold out: one sparse member, on the finest gradients if there are any."""
        name = ["none", *(x for x in views_for(self.rows_, self.shape_) if "gradients" in x)][-1]
        space = Space(View.learn(name, self.rows_, self.shape_), self.rows_)
        link, scorer = Link(1.0, 3.0, self.priors_), SparseScorer(0, class_of_row)
        return Committee((Member(Recipe(name, "sparse"), space, scorer, link, None),))

    def _costs(self, pooled: np.ndarray) -> np.ndarray:
        return -self.priors_ - self.sharpness_ * (pooled - self.priors_)

    def _completed(self, X: Matrix) -> Matrix:
        self.rows_, self.shape_ = filled_for_training(X, self.shape)
        return self.rows_

    def _outlook(self, X: Matrix) -> tuple[Shape, bool]:
        return self.shape_, False

    def _weigh(self, X: Matrix) -> Evidence:
        return self._judge(X).repaired

    def _judge(self, X: Matrix, n_parts: int = 0, repair: bool = True) -> Judgement:
        as_it_came, outlier_scores, evidence, repairs = super()._judge(X, 1, repair)
        assert self.subspaces_
        X, n_threads = self.subspaces_.filled(X)[0], thread_count(self.n_jobs)
        costs = self._costs_of(X, {self.guard_: residual_scores(as_it_came.distances)})
        if self.is_guard_flawless_:  # a code extrapolates, as to new lighting, better than ridge
            scores = self.calibration_.scores(as_it_came, outlier_scores)
            is_far = scores < self.calibration_.thresholds.scores[0]
            costs[is_far] = self.calibration_.costs(as_it_came)[is_far]
        if repairs:
            X = np.array(as_dense(X), np.float64)
        for batch in repairs:
            costs[batch.rows] = self._costs_of_corrupt(X[batch.rows], costs[batch.rows], batch)
            X[batch.rows] = batch.samples
        evidence = replace(evidence, costs=costs)
        if n_parts:
            space, classes = self.committee_.leading_space, self.coder_.class_of_atom
            evidence = with_parts(evidence, X, space, classes, n_parts, n_threads)
        return Judgement(replace(as_it_came, costs=costs), outlier_scores, evidence, repairs)

    def _costs_of(self, X: Matrix, given: Mapping[Recipe, np.ndarray] | None = None) -> np.ndarray:
        return self._costs(self.committee_.answers(X, thread_count(self.n_jobs), given))

    def _costs_of_corrupt(
        self, X: np.ndarray, as_they_came: np.ndarray, repairs: Repairs
    ) -> np.ndarray:
        """What noise leaves after a repair ruins derivatives, so the coder answers alone.

        But for images that a linear code does not suit, the members are heard too.
        """
        coded = self.calibration_.costs(repairs.evidence)
        if isinstance(self.shape_, str) or not self.guard_.width:
            return coded
        mended = np.array(repairs.samples), inpainted(X, self.rows_, thread_count(self.n_jobs))
        return np.mean([coded, as_they_came, *map(self._costs_of, mended)], axis=0)
