"""Judging members that predict an amount."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from fewparts.members import Recipe, Trials, screened_views, views_for

_WIDTHS = (0, 0.02, 1)  # the second bends a linear fit only a little, as spectra need


class AmountTrials(Trials):
    @cached_property
    def targets(self) -> np.ndarray:
        return self.y[self.rows, None]

    def recipes(self) -> list[Recipe]:
        views, screened = views_for(self.X, self.shape), screened_views(self.X, self.shape)
        whole = [Recipe(view, "ridge", width) for view in views for width in _WIDTHS]
        return whole + [Recipe(view, "ridge", n_best=size) for view, size in screened]

    def _judge(
        self, kind: str, scores: np.ndarray
    ) -> tuple[Sequence[None], np.ndarray, np.ndarray]:
        errors = (scores - self.targets[self.held])[..., 0] / (np.ptp(self.y) or 1)
        return [None] * len(scores), scores, np.square(errors)

    def _figure(self, answers: np.ndarray) -> float:
        return float(np.sqrt(np.square(answers - self.targets[self.held]).mean()))

    def _risk(self, mean_losses: np.ndarray) -> np.ndarray:
        return np.log(mean_losses + 1e-24) / 2
