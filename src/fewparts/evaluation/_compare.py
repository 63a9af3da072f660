"""Running several methods over the same splits."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import clone

from fewparts.core.checks import Matrix
from fewparts.core.progress import stepper
from fewparts.evaluation._plan import Plan

_Run = tuple[np.ndarray, float, dict[str, Any]]  # one split's hits, seconds and chosen settings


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
    return compare_on(methods, plan, [lambda X, _: X])[0]


def compare_on(
    methods: Mapping[str, Any], plan: Plan, versions: Sequence[Callable[[Matrix, int], Matrix]]
) -> list[list[Result]]:
    """As `compare`, for each version of the test rows, from one fit per method and split.

    A version is made from a split's test rows and the split's number.
    """
    X, y, groups = plan.X, np.unique(plan.y, return_inverse=True)[1], plan.groups
    step = stepper("Evaluating", len(methods) * len(plan.splits) * len(versions))
    runs: list[dict[str, list[_Run]]] = [{name: [] for name in methods} for _ in versions]
    for name, (place, (train, test)) in product(methods, enumerate(plan.splits)):
        model, start = clone(methods[name]), time.perf_counter()
        has_choice = len(np.unique(y[train])) > 1
        if has_choice:
            model.fit(X[train], y[train], **({} if groups is None else {"groups": groups[train]}))
        fit_seconds, chosen = time.perf_counter() - start, getattr(model, "best_params_", {})
        for version, done in zip(versions, runs, strict=True):
            queries, start = version(X[test], place), time.perf_counter()
            predictions = model.predict(queries) if has_choice else y[train[:1]]
            seconds = fit_seconds + time.perf_counter() - start
            done[name].append((predictions == y[test], seconds, chosen))
            step()
    truth = np.concatenate([y[test] for _, test in plan.splits])
    return [
        [_summary(name, truth, *zip(*done[name], strict=True)) for name in methods] for done in runs
    ]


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
