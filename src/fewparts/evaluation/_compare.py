"""Running several methods over the same splits."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from fewparts.core.progress import tracked
from fewparts.evaluation._plan import Plan


@dataclass(frozen=True)
class Result:
    method: str
    accuracy: float  # over all tested samples
    spread: float  # the folds' standard deviation or, for one split, the standard error
    balanced_accuracy: float  # the mean over classes
    seconds: float  # to tune, fit and predict, over all splits
    fold_accuracies: list[float]
    chosen: list[dict[str, Any]]  # what tuning chose in each split


def compare(methods: Mapping[str, Any], plan: Plan) -> list[Result]:
    """Fit a clone of each method on each split's training rows alone, and test it on the others."""
    X, y, groups, splits = (
        plan.X,
        np.unique(plan.y, return_inverse=True)[1],
        plan.groups,
        plan.splits,
    )
    tasks = [(name, each) for name in methods for each in splits]
    runs: dict[str, list[tuple[np.ndarray, float, dict[str, Any]]]] = {name: [] for name in methods}
    for name, (train, test) in tracked(tasks, "Evaluating", len(tasks)):
        model, start = clone(methods[name]), time.perf_counter()
        if len(np.unique(y[train])) == 1:
            predictions = y[train[:1]]
        else:
            model.fit(X[train], y[train], **({} if groups is None else {"groups": groups[train]}))
            predictions = model.predict(X[test])
        seconds = time.perf_counter() - start
        runs[name].append((predictions == y[test], seconds, getattr(model, "best_params_", {})))
    truth = np.concatenate([y[test] for _, test in splits])
    return [_summary(name, truth, *zip(*runs[name], strict=True)) for name in methods]


def _summary(
    method: str,
    truth: np.ndarray,
    hits: Sequence[np.ndarray],
    seconds: Sequence[float],
    chosen: Sequence[dict[str, Any]],
) -> Result:
    right, by_fold = np.concatenate(hits), [float(each.mean()) for each in hits]
    spread = np.std(by_fold, ddof=1) if len(hits) > 1 else right.std() / np.sqrt(len(right))
    tested = np.unique(truth, return_inverse=True)[1]
    balanced = np.mean(np.bincount(tested, right) / np.bincount(tested))
    return Result(
        method,
        float(right.mean()),
        float(spread),
        float(balanced),
        sum(seconds),
        by_fold,
        list(chosen),
    )
