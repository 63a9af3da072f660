"""The linear discriminant for more classes than ridge on their indicators can afford."""

import numpy as np
from scipy import sparse

from fewparts.members import Candidate, Problem, Recipe, RidgeScorer, Space
from fewparts.selection import N_FOLDS, deal

_PENALTIES = (1, 0.1, 0.003)  # times the mean variance within classes


def pooled_discriminant(
    recipe: Recipe, space: Space, problem: Problem, classes: np.ndarray
) -> Candidate:
    """It is held out in folds. The space's rows are dense, and `classes` are theirs."""
    mean, held = space.rows.mean(axis=0), problem.held
    rows, folds = space.rows - mean, deal(classes, problem.units, N_FOLDS)
    total, n_classes = rows.T @ rows, classes.max() + 1

    def scorers(is_left_out: np.ndarray) -> list[RidgeScorer]:
        members = sparse.csr_array((1.0 - is_left_out, (classes, np.arange(len(rows)))))
        sums, sizes, others = members @ rows, members.sum(axis=1), rows[is_left_out]
        centres = sums / np.maximum(sizes, 1)[:, None]
        variances, axes = np.linalg.eigh(total - others.T @ others - centres.T @ sums)
        usual = max(variances.mean(), 1e-9 * np.trace(total), 1e-300)
        found, turned = [], axes.T @ centres.T
        for penalty in _PENALTIES:
            slopes = axes @ (turned / (np.abs(variances) + penalty * usual)[:, None]) * sizes.sum()
            costs = np.vecdot(centres, slopes.T) / 2
            costs[sizes == 0] = costs.max()
            found.append(RidgeScorer(0, slopes, -costs - mean @ slopes))
        return found

    scores = np.empty((len(_PENALTIES), len(held), n_classes))
    for fold in np.unique(folds[held]):
        is_tested = folds[held] == fold
        for own, scorer in zip(scores, scorers(folds == fold), strict=True):
            own[is_tested] = scorer.scores(space, space.rows[held[is_tested]], 1)
    return Candidate(recipe, space, scores, scorers(np.zeros(len(rows), bool)).__getitem__)
