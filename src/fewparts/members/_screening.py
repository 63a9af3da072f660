"""Linear ridge on the features that vary most with the target, chosen anew in each fold."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from fewparts.core.checks import reciprocal
from fewparts.members._candidates import Candidate, Problem
from fewparts.members._committee import Recipe
from fewparts.members._ridge_path import PENALTIES, RidgePath
from fewparts.members._ridge_scorer import RidgeScorer
from fewparts.members._space import Space
from fewparts.selection import N_FOLDS, deal

_STEADYING = 0.05  # of the mean variance, lest a feature that hardly varies lead by chance
_FEW_ROWS = 150  # which cannot spare a fifth


def screened_candidates(
    recipes: Sequence[Recipe], space: Space, problem: Problem
) -> Iterator[Candidate]:
    """The `space` is centred. Each candidate's view has the other features set aside."""
    rows, targets = space.rows[:, :-1], problem.targets  # less the anchor
    folds = deal(problem.strata, problem.units, 10 if len(rows) <= _FEW_ROWS else N_FOLDS)
    scores = np.empty((len(recipes), len(PENALTIES), *targets.shape))
    for is_tested in folds == np.unique(folds)[:, None]:
        ratios = relevance(rows[~is_tested], targets[~is_tested])
        for own, recipe in zip(scores, recipes, strict=True):
            best, weights = _best(ratios, recipe.n_best)
            kept = rows[:, best] * weights
            path, basis = _path(kept[~is_tested], targets[~is_tested])
            own[:, is_tested] = path.answers(
                kept[is_tested] if basis is None else kept[is_tested] @ basis.T
            )

    def scorer(best: np.ndarray, weights: np.ndarray, penalty: int) -> RidgeScorer:
        path, basis = _path(rows[:, best] * weights, targets)
        found, intercept = path.solution("ridge", penalty)
        coefficients = np.zeros((space.rows.shape[1], len(intercept)))
        coefficients[best] = found if basis is None else basis.T @ found
        return RidgeScorer(0, coefficients, intercept)

    ratios, scaling = relevance(rows, targets), space.view.scaling
    for own, recipe in zip(scores, recipes, strict=True):
        (best, weights), factor = _best(ratios, recipe.n_best), np.zeros(len(ratios))
        factor[best] = scaling.factor[best] * weights
        narrowed = replace(scaling, factor=factor, anchor=float(np.linalg.norm(weights)) or 1.0)
        kept_space = Space(replace(space.view, scaling=narrowed), space.X, space.atoms)
        yield Candidate(recipe, kept_space, own[:, problem.held], partial(scorer, best, weights))


def relevance(rows: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """For each feature, the variance that class indicators or an amount explain over the rest."""
    centred, mean = targets - targets.mean(axis=0), rows.mean(axis=0)
    sizes = targets.sum(axis=0) if targets.shape[1] > 1 else np.square(centred).sum(axis=0)
    explained = np.square(rows.T @ centred) @ reciprocal(sizes)
    total = np.maximum(np.einsum("ij,ij->j", rows, rows) - len(rows) * mean**2, explained)
    return explained * reciprocal(total - explained + _STEADYING * total.mean())


def _best(ratios: np.ndarray, n_best: int) -> tuple[np.ndarray, np.ndarray]:
    """Their weights are the roots of their ratios, so the cut matters less."""
    best = np.sort(np.argpartition(-ratios, n_best - 1)[:n_best])
    return best, np.sqrt(ratios[best] / (ratios.max() or 1))


def _path(rows: np.ndarray, targets: np.ndarray) -> tuple[RidgePath, np.ndarray | None]:
    """Also the rows, if its inputs are products with them."""
    if rows.shape[1] < len(rows):
        return RidgePath.of_inputs([rows], targets), None
    return RidgePath.of_kernel(rows @ rows.T, targets), rows
