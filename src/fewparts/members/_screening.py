"""Keeping only the features that vary most with the target, chosen anew in each fold."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from fewparts.core.checks import reciprocal
from fewparts.members._ridge_path import PENALTIES, RidgePath
from fewparts.preprocessing import View

_STEADYING = 0.05  # of the mean variance, lest a feature that hardly varies lead by chance


def relevance(rows: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """For each feature, the variance that class indicators or an amount explain over the rest."""
    centred, mean = targets - targets.mean(axis=0), rows.mean(axis=0)
    sizes = targets.sum(axis=0) if targets.shape[1] > 1 else np.square(centred).sum(axis=0)
    explained = np.square(rows.T @ centred) @ reciprocal(sizes)
    total = np.maximum(np.einsum("ij,ij->j", rows, rows) - len(rows) * mean**2, explained)
    return explained * reciprocal(total - explained + _STEADYING * total.mean())


def screened(view: View, ratios: np.ndarray, n_best: int) -> tuple[View, np.ndarray]:
    """The centred `view` with all but its best features set aside, and which those are."""
    best, weights = _best(ratios, n_best)
    factor = np.zeros(len(ratios))
    factor[best] = view.scaling.factor[best] * weights
    scaling = replace(view.scaling, factor=factor, anchor=float(np.linalg.norm(weights)) or 1.0)
    return replace(view, scaling=scaling), best


def screened_held_out(
    rows: np.ndarray,
    targets: np.ndarray,
    fold_of_row: np.ndarray,
    wanted: Iterable[tuple[int, str]],
) -> dict[tuple[int, str], np.ndarray]:
    """For each number of features and kind of member, the scores at every penalty."""
    scores = {each: np.empty((len(PENALTIES), *targets.shape)) for each in wanted}
    for fold in np.unique(fold_of_row):
        train, test = np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold)
        ratios = relevance(rows[train], targets[train])
        for n_best in {n_best for n_best, _ in scores}:
            best, weights = _best(ratios, n_best)
            kept = rows[:, best] * weights
            if n_best < len(train):
                path, inputs = RidgePath.of_inputs([kept[train]], targets[train]), kept[test]
            else:
                products = kept @ kept[train].T
                path, inputs = RidgePath.of_kernel(products[train], targets[train]), products[test]
            for kind in _kinds(scores, n_best):
                scores[n_best, kind][:, test] = path.scores(kind, inputs)
    return scores


def _kinds(wanted: Iterable[tuple[int, str]], n_best: int) -> Iterator[str]:
    return (kind for size, kind in wanted if size == n_best)


def _best(ratios: np.ndarray, n_best: int) -> tuple[np.ndarray, np.ndarray]:
    """Their weights are the roots of their ratios, so the cut matters less."""
    best = np.sort(np.argpartition(-ratios, n_best - 1)[:n_best])
    return best, np.sqrt(ratios[best] / (ratios.max() or 1))
