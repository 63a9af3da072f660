"""`AutoRegressor`: amounts from weighed ridge members on views that suit the data."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from scipy import special
from sklearn.base import RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from fewparts.core.checks import (
    Matrix,
    as_dense,
    canonical,
    check_count,
    check_number,
    forget_fit,
    incomplete_rows,
    unmasked,
)
from fewparts.core.cluster import in_blocks
from fewparts.core.description import Description
from fewparts.core.errors import InputError
from fewparts.core.threads import split, thread_count
from fewparts.members import FamiliarRows, feature_importances
from fewparts.preprocessing import ROWS, shape_text
from fewparts.regress._trials import AmountTrials
from fewparts.selection import COVERAGE, REJECT_RATE, AmountScore, amount_strata, least_known

# Up to here, choosing among the members flatters their errors by a tenth or more.
_MOST_NESTED = 200


@dataclass(frozen=True)
class AmountExplanation:
    """One amount with its interval, and the training samples that together resemble the row."""

    prediction: float
    low: float
    high: float
    known: bool
    indices: np.ndarray  # rows of the training data, the heaviest first
    labels: np.ndarray  # their amounts
    weights: np.ndarray


class AutoRegressor(RegressorMixin, FamiliarRows):
    """Predicts an amount by ridge on several views of the rows, weighed on held-out samples.

    Parameters
    ----------
    shape : "auto", "spectrum", "table", (height, width) or (height, width, channels)
        What a row is, which decides the views.
    random_state : int, RandomState or None
        Draws the weighings of the samples, and the samples that are held out if there are many.
    n_jobs : int, optional
        Threads; by default, as many as BLAS may use.

    Attributes
    ----------
    shape_, weights_, feature_importances_
        As for `AutoClassifier`.
    held_out_ : AmountScore
        Over training samples, each held out with its duplicates and its group.
    held_out_predictions_ : array of shape (n_samples,)
        The amounts behind that score. Of many samples, those that were not held out have NaN.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(40, 5))
    >>> model = AutoRegressor().fit(X, 3 * X[:, 0] + 10)
    >>> model.predict([[1, 0, 0, 0, 0]]).round(2).tolist()
    [13.0]
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self, *, shape: Any = "auto", random_state: Any = 0, n_jobs: int | None = None
    ) -> None:
        self.shape = shape
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Train and weigh the members.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_samples, n_features)
            A NaN is a missing value.
        y : array of shape (n_samples,)
            The measured amounts.
        groups : array of shape (n_samples,), optional
            Samples that belong together, such as one specimen's, and are held out together.
            By default, any sets of near-identical samples are.
        """
        forget_fit(self)
        n_threads, random = thread_count(self.n_jobs), check_random_state(self.random_state)
        X, y = validate_data(self, unmasked(X), unmasked(y), y_numeric=True, **ROWS)
        if y.dtype.kind not in "biuf":
            raise InputError(
                "The amounts are texts; give numbers, or use AutoClassifier for classes."
            )
        self.atom_labels_ = y = y.astype(np.float64)
        units = self._keep_rows(canonical(X), strata := amount_strata(y), groups)
        seed, everything = random.randint(2**31), np.arange(len(y))
        trials = AmountTrials(
            self.rows_, y, strata, units, self.shape_, everything, n_threads, seed
        )
        self.committee_, judged, answers = trials.search()
        some = trials.first_round().rows
        self.feature_importances_ = feature_importances(
            self.committee_, self.rows_[some], y[some, None]
        )
        self._trials = replace(trials)  # without what it has computed
        if len(y) > _MOST_NESTED:
            self.held_out_predictions_ = np.full(len(y), np.nan)
            self.held_out_predictions_[judged] = answers[:, 0]
        self._learn_familiarity(units, random)
        return self

    @in_blocks
    def predict(self, X: Any) -> np.ndarray:
        """The amounts. A NaN in `X` is a missing value."""
        return self._amounts(self._filled(X)[0])

    @in_blocks
    def predict_interval(self, X: Any, coverage: float = COVERAGE) -> np.ndarray:
        """Two ends for each row, between which this share of known rows' amounts lie."""
        X = self._rows(X, reset=False)
        return self._ends(X, self.subspaces_.filled(X)[0], coverage)[:, 1:]

    @in_blocks
    def explain(
        self,
        X: Any,
        *,
        n_parts: int = 30,
        reject_rate: float = REJECT_RATE,
        coverage: float = COVERAGE,
    ) -> list[AmountExplanation]:
        """Each row's answer, with at most `n_parts` training samples that rebuild the row."""
        check_count(n_parts, "n_parts")
        given = self._rows(X, reset=False)
        X, doubt = self.subspaces_.filled(given)
        known = self._passes(self._scores(X, doubt), reject_rate).tolist()
        ends = self._ends(given, X, coverage).tolist()
        parts = self._parts(self.committee_.leading_space, X, n_parts)
        return [
            AmountExplanation(
                amount, low, high, is_known, indices, self.atom_labels_[indices], weights
            )
            for (amount, low, high), is_known, (indices, weights) in zip(
                ends, known, parts, strict=True
            )
        ]

    @cached_property
    def held_out_predictions_(self) -> np.ndarray:
        return self._trials.nested_predictions()

    @cached_property
    def held_out_(self) -> AmountScore | None:
        return AmountScore.of(self.atom_labels_, self.held_out_predictions_, self._trials.units)

    @property
    def weights_(self) -> dict[str, float]:
        return self.committee_.weights

    def describe(self) -> Description:
        """What the rows were taken for, and the members that were kept."""
        settings = {"shape": shape_text(self.shape_)}
        return Description(parts="samples", settings=settings, is_tuned=True, weights=self.weights_)

    def _amounts(self, X: Matrix) -> np.ndarray:
        return self.committee_.answers(X, thread_count(self.n_jobs))[:, 0]

    def _ends(self, given: Matrix, X: Matrix, coverage: float) -> np.ndarray:
        """The amount, and its low and high ends, for rows as they were `given` and as filled.

        A new error is below the k-th of n held-out errors with probability k / (n + 1). Past the
        largest, Student's t is followed. An unknown row's error grows with its distance, and
        gaps add how far the amount moves with what fills them.
        """
        check_number(coverage, "coverage", above=0, below=1)
        errors = np.abs(self.held_out_predictions_ - self.atom_labels_)
        n = len(errors := np.sort(errors[~np.isnan(errors)]))
        half = np.interp(coverage * (n + 1), np.arange(n + 1), np.r_[0, errors])
        wanted, reached = special.stdtrit(n - 1, (1 + np.array([coverage, n / (n + 1)])) / 2)
        amounts, moves = self._amounts(X), np.zeros(X.shape[0])
        gaps = np.flatnonzero(incomplete_rows(given, "X"))
        for rows in (gaps[block] for block in split(len(gaps), 2**18 // X.shape[1], 1)):
            drawn = as_dense(X[rows]) + self.subspaces_.filler.errors(as_dense(given[rows]))
            others = self._amounts(np.concatenate(drawn)).reshape(len(drawn), -1)
            moves[rows] = np.sqrt(np.square(others - amounts[rows]).mean(axis=0))
        usual = self.subspaces_.remoteness(-least_known(self.held_out_scores_, REJECT_RATE))
        strangeness = self.subspaces_.strangeness(X, thread_count(self.n_jobs))
        half *= np.maximum(self.subspaces_.remoteness(strangeness) / usual, 1)
        halves = np.hypot(half * max(wanted / reached, 1), wanted * moves)
        return amounts[:, None] + np.outer(halves, [0, -1, 1])
