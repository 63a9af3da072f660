"""Judging members that predict an amount."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fewparts.core.progress import silenced, tracked
from fewparts.members import Recipe, Trials, Verdict, screened_views, views_for
from fewparts.preprocessing import stays_sparse
from fewparts.selection import N_FOLDS, stratified_folds

_WIDTHS = (0, 0.02, 1)  # the second bends a linear fit only a little, as spectra need


class AmountTrials(Trials):
    def _targets(self) -> np.ndarray:
        return self.y[self.rows, None]

    def recipes(self) -> list[Recipe]:
        views, screened = views_for(self.X, self.shape), screened_views(self.X, self.shape)
        views += ["sized"] * stays_sparse(self.X)  # the others forget how large a row is
        whole = [Recipe(view, "ridge", width) for view in views for width in _WIDTHS]
        return whole + [Recipe(view, "ridge", n_best=size) for view, size in screened]

    def search(self) -> Verdict:
        first = self.first_round()
        return first.verdict(first.run(first.recipes()))

    def nested_predictions(self) -> np.ndarray:
        """Each row's amount, by a whole search without its fold."""
        predictions, n_folds = np.empty(len(self.y)), 10 if len(self.y) <= 60 else N_FOLDS
        folds = stratified_folds(self.strata, self.units, n_folds, self.seed)
        for train, test in tracked(folds, "Scoring", len(folds)):
            kept = {name: getattr(self, name)[train] for name in ("X", "y", "strata", "units")}
            with silenced():
                committee = replace(self, **kept, rows=np.arange(len(train))).search().committee
                predictions[test] = committee.answers(self.X[test], self.n_threads)[:, 0]
        return predictions

    def _judge(self, kind: str, scores: np.ndarray) -> tuple[Sequence[None], np.ndarray]:
        errors = (scores - self.y[self._judged_rows, None])[..., 0] / (np.ptp(self.y) or 1)
        return [None] * len(scores), np.square(errors)

    def _figure(self, answers: np.ndarray) -> float:
        return float(np.sqrt(np.square(answers - self.y[self._judged_rows, None]).mean()))

    def _risk(self, mean_losses: np.ndarray) -> np.ndarray:
        return np.log(mean_losses + 1e-24) / 2
