"""Running several methods over the same splits."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from fewparts.classify import Score
from fewparts.core.checks import Matrix
from fewparts.core.cluster import spread
from fewparts.core.progress import tracked
from fewparts.evaluation._plan import Plan
from fewparts.evaluation._splits import are_bags


class _Run(NamedTuple):
    """One method on one split."""

    predictions: np.ndarray
    seconds: float
    chosen: dict[str, Any]
    probabilities: np.ndarray | None  # of bags, with a column for every class
    finding: Any


#: Looks at a fitted model, given its method's name and its split's number. It is None if the
#: split trains on one class.
Inspector = Callable[[str, Any, int], Any]


@dataclass(frozen=True, kw_only=True)
class Result(Score):
    """Over all tested samples."""

    method: str
    spread: float  # the folds' standard deviation or, for one split, the standard error
    seconds: float  # to tune, fit and predict, over all splits
    fold_accuracies: list[float] = field(repr=False)
    chosen: list[dict[str, Any]] = field(repr=False)  # what tuning chose in each split
    findings: list[Any] = field(repr=False)  # of the inspector, in each split

    def to_dict(self) -> dict[str, Any]:
        facts = {name: value for name, value in vars(self).items() if name != "findings"}
        return {"method": self.method} | facts


@dataclass(frozen=True, kw_only=True)
class BagResult(Result):
    """`chosen` holds the weights of the views."""

    auc: float | None  # of all tested bags together; each class against the rest, averaged


def compare(
    methods: Mapping[str, Any], plan: Plan, inspect: Inspector | None = None
) -> list[Result]:
    """Fit a clone of each method on each split's training rows alone, and test it on the others."""
    return compare_on(methods, plan, [lambda X, _: X], inspect)[0]


def compare_on(
    methods: Mapping[str, Any],
    plan: Plan,
    versions: Sequence[Callable[[Matrix, int], Matrix]],
    inspect: Inspector | None = None,
) -> list[list[Result]]:
    """As `compare`, for each version of the test rows, from one fit per method and split.

    A version is made from a split's test rows and the split's number.
    """
    X, y, groups = plan.X, np.unique(plan.y, return_inverse=True)[1], plan.groups
    estimators, tasks = dict(methods), list(product(methods, range(len(plan.splits))))

    def run(task: tuple[str, int]) -> list[_Run]:
        name, place = task
        (train, test), model, start = (
            plan.splits[place],
            clone(estimators[name]),
            time.perf_counter(),
        )
        has_choice = len(np.unique(y[train])) > 1
        if has_choice:
            labels = (plan.y if are_bags(X) else y)[train]  # witnesses are named after their class
            model.fit(X[train], labels, **({} if groups is None else {"groups": groups[train]}))
        fit_seconds, done = time.perf_counter() - start, []
        chosen = getattr(model, "weights_" if are_bags(X) else "best_params_", {})
        finding = inspect and inspect(name, model if has_choice else None, place)
        for version in versions:
            queries, start = version(X[test], place), time.perf_counter()
            predictions, probabilities = np.full(len(test), y[train[0]]), None
            if are_bags(X):
                probabilities = np.zeros((len(test), y.max() + 1))
                probabilities[:, np.unique(y[train])] = (
                    model.predict_proba(queries) if has_choice else 1
                )
                predictions = probabilities.argmax(axis=1)
            elif has_choice:
                predictions = model.predict(queries)
            seconds = fit_seconds + time.perf_counter() - start
            done.append(_Run(predictions, seconds, chosen, probabilities, finding))
        return done

    runs = dict(zip(tasks, tracked(spread(run, tasks), "Evaluating", len(tasks)), strict=True))
    places = range(len(plan.splits))
    return [
        [_summary(name, plan, [runs[name, place][k] for place in places]) for name in methods]
        for k in range(len(versions))
    ]


def _summary(method: str, plan: Plan, runs: Sequence[_Run]) -> Result:
    predictions, seconds, chosen, probabilities, findings = zip(*runs, strict=True)
    (classes, y), tests = np.unique(plan.y, return_inverse=True), [x.test for x in plan.splits]
    hits = [answers == y[test] for answers, test in zip(predictions, tests, strict=True)]
    right, by_fold = np.concatenate(hits), [float(each.mean()) for each in hits]
    deviation = np.std(by_fold, ddof=1) if len(hits) > 1 else right.std() / np.sqrt(len(right))
    truth = y[tested := np.concatenate(tests)]
    result = Result(
        **vars(Score.of(truth, np.concatenate(predictions), classes, plan.units[tested])),
        method=method,
        spread=float(deviation),
        seconds=sum(seconds),
        fold_accuracies=by_fold,
        chosen=list(chosen),
        findings=list(findings),
    )
    if probabilities[0] is None:
        return result
    return BagResult(**vars(result), auc=_auc(truth, np.concatenate(probabilities)))


def _auc(truth: np.ndarray, probabilities: np.ndarray) -> float | None:
    if len(classes := np.unique(truth)) < 2:
        return None
    return float(np.mean([roc_auc_score(truth == k, probabilities[:, k]) for k in classes]))
