"""`NoveltyDetector`: whether a sample is like those of one class."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import OutlierMixin
from sklearn.utils import check_random_state

from fewparts.core.checks import check_count
from fewparts.core.cluster import in_blocks
from fewparts.core.description import Description
from fewparts.members import FamiliarRows, Space
from fewparts.preprocessing import shape_text
from fewparts.selection import REJECT_RATE, least_known


@dataclass(frozen=True)
class NoveltyExplanation:
    """One answer, and the training samples that together come nearest to the row."""

    known: bool
    p_value: float  # the share of genuine samples that are at least as strange
    indices: np.ndarray  # rows of the training data, the heaviest first
    weights: np.ndarray


class NoveltyDetector(OutlierMixin, FamiliarRows):
    """Learns what genuine samples are like, and tells others from them.

    In a few views, a row's residual from the training rows' subspace is joined with its distance
    inside it. Held-out samples set the threshold.

    Parameters
    ----------
    shape : "auto", "spectrum", "table", (height, width) or (height, width, channels)
        What a row is, which decides the views.
    random_state : int, RandomState or None
        Draws the samples that are used, if there are many.
    n_jobs : int, optional
        Threads; by default, as many as BLAS may use.

    Attributes
    ----------
    shape_
        As for `AutoClassifier`.
    offset_ : float
        The least of `score_samples` that is known, at the default `reject_rate`.

    Examples
    --------
    >>> genuine = np.random.default_rng(0).normal(size=(50, 4))
    >>> NoveltyDetector().fit(genuine).is_known([[0, 1, 0, 0], [0, 9, 0, 0]]).tolist()
    [True, False]
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self, *, shape: Any = "auto", random_state: Any = 0, n_jobs: int | None = None
    ) -> None:
        self.shape = shape
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Learn from genuine samples alone. `y` is ignored, and `groups` are held out whole."""
        X = self._rows(X, reset=True)
        units = self._keep_rows(X, np.zeros(X.shape[0], int), groups)
        self._learn_familiarity(units, check_random_state(self.random_state))
        return self

    @property
    def offset_(self) -> float:
        return float(least_known(self.held_out_scores_, REJECT_RATE))

    def decision_function(self, X: Any) -> np.ndarray:
        """Negative for the rows that are not known."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> np.ndarray:
        """1 for the rows that are known, and -1 for the others."""
        return np.where(self.is_known(X), 1, -1)

    @in_blocks
    def explain(
        self, X: Any, *, n_parts: int = 30, reject_rate: float = REJECT_RATE
    ) -> list[NoveltyExplanation]:
        """Each row's answer, with at most `n_parts` training samples that rebuild the row."""
        check_count(n_parts, "n_parts")
        X, doubt = self._filled(X)
        scores, held = self._scores(X, doubt), self.held_out_scores_
        shares = (1 + np.searchsorted(held, scores, side="right")) / (len(held) + 1)
        verdicts = zip(self._passes(scores, reject_rate).tolist(), shares.tolist(), strict=True)
        parts = self._parts(Space(self.subspaces_.views[0], self.rows_), X, n_parts)
        return [NoveltyExplanation(*x, *own) for x, own in zip(verdicts, parts, strict=True)]

    def describe(self) -> Description:
        """What the rows were taken for, and the views in which they are compared."""
        views = " + ".join(view.name for view in self.subspaces_.views)
        return Description(
            parts="samples", settings={"shape": shape_text(self.shape_), "views": views}
        )
