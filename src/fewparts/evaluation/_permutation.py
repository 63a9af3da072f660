"""How often shuffled labels score as well as the true ones."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fewparts.core.progress import silenced, tracked
from fewparts.evaluation._compare import compare
from fewparts.evaluation._plan import Plan, mixed, training_units
from fewparts.evaluation._scores import Scores


class Permutations(NamedTuple):
    figures: list[float]  # the accuracy, balanced accuracy or RMSE of each
    n_as_good: int

    @property
    def p_value(self) -> float:
        return (self.n_as_good + 1) / (len(self.figures) + 1)


def permutation_test(
    method: Any, plan: Plan, found: Scores, n_shuffles: int, seed: int, *, balanced: bool = False
) -> Permutations:
    """Deal, tune, fit and test again for each shuffle. A separate test set keeps its labels."""
    (rows, units), random = training_units(plan), np.random.default_rng(seed)
    measure, figures = "balanced_accuracy" if balanced else "figure", []
    for _ in tracked(range(n_shuffles), "Shuffling", n_shuffles):
        y = plan.y.copy()
        y[rows] = shuffled(y[rows], units, random)
        again = replace(plan, y=y)
        if plan.deal:
            again = replace(again, splits=plan.deal(again.strata))
        with silenced():
            figures.append(getattr(compare({found.method: method}, again)[0], measure))
    gains = (np.array(figures) - getattr(found, measure)) * (-1 if plan.has_amounts else 1)
    return Permutations(figures, int(np.sum(gains >= -1e-12 * np.abs(figures))))


def shuffled(y: np.ndarray, units: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Units of one label exchange theirs. Any other has its labels shuffled within it."""
    result, is_mixed = y.copy(), np.isin(units, mixed(units, y))
    _, first, owners = np.unique(units[~is_mixed], return_index=True, return_inverse=True)
    result[~is_mixed] = random.permutation(y[~is_mixed][first])[owners]
    rows = np.flatnonzero(is_mixed)
    in_order, at_random = (
        rows[np.lexsort((ties, units[rows]))] for ties in (rows, random.random(len(rows)))
    )
    result[in_order] = y[at_random]
    return result
