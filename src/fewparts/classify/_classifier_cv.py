"""`SparseClassifierCV`: a sparse classifier that chooses its own settings."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from fewparts.classify._classifier import SparseClassifier
from fewparts.classify._coder import Coder
from fewparts.classify._sample_classifier import SampleClassifier
from fewparts.classify._search import Search
from fewparts.core.checks import Matrix
from fewparts.core.description import Description
from fewparts.core.threads import serial_blas, thread_count
from fewparts.preprocessing import distinct_scalings
from fewparts.selection import Score, subsample

#: Settings are chosen on about this many training samples.
MAX_SEARCHED = 2500


class SparseClassifierCV(SampleClassifier):
    """A `SparseClassifier` whose scaling, kernel, solver and sparsity suit the training data.

    Each training sample is coded without itself, its duplicates and its group. That gives
    leave-one-out results for the price of one pass, and log loss decides between settings.

    Parameters
    ----------
    robust : bool or "auto"
        As for `SparseClassifier`, but "auto" by default.
    random_state : int, RandomState or None
        Draws the samples that are held out, if there are many.
    n_jobs : int, optional
        Threads; by default, as many as BLAS may use.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    best_params_ : dict
        The chosen parameters of `SparseClassifier`.
    cv_results_ : list of dict
        The ``params``, held-out ``accuracy`` and ``log_loss`` of each candidate, chosen one first.
    held_out_, held_out_accuracy_, stranger_rate_
        As for `SparseClassifier`. A sample is scored by settings that were chosen without it.
    """

    _is_tuned = True

    def __init__(
        self, *, robust: bool | str = "auto", random_state: Any = 0, n_jobs: int | None = None
    ) -> None:
        self.robust = robust
        self.random_state = random_state
        self.n_jobs = n_jobs

    def describe(self) -> Description:
        """The settings that were chosen, and those that were tried."""
        return replace(super().describe(), is_tuned=True, candidates=self.cv_results_)

    def _make_coder(
        self,
        X: Matrix,
        class_of_row: np.ndarray,
        units: np.ndarray | None,
        random: np.random.RandomState,
    ) -> Coder:
        rows = subsample(class_of_row, MAX_SEARCHED, random)
        search = Search(
            X if len(rows) == X.shape[0] else X[rows],
            class_of_row[rows],
            None if units is None else units[rows],
            thread_count(self.n_jobs),
        )
        with serial_blas():
            trials = search.run(distinct_scalings(X))
        self.best_params_, self.cv_results_ = trials[0].params, [asdict(each) for each in trials]
        answers = np.full(len(class_of_row), -1)
        answers[rows] = search.answers()
        self.held_out_ = Score.of(class_of_row, answers, self.classes_, units)
        self._nest_score(X, class_of_row, units)
        return SparseClassifier(**self.best_params_)._make_coder(X, class_of_row, units, random)
