"""Running several methods over the same splits."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple, cast

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.metrics import roc_auc_score

from fewparts.core.checks import Matrix
from fewparts.core.cluster import distributed_map
from fewparts.core.progress import tracked
from fewparts.evaluation._plan import Plan
from fewparts.selection import Score, Split, are_bags, fit_in_groups, scored_elsewhere


class _Run(NamedTuple):
    """One method on one split."""

    predictions: np.ndarray
    seconds: float
    chosen: dict[str, Any]
    probabilities: np.ndarray | None  # with a column for every class
    finding: Any


#: Looks at a fitted classifier, given its split and its probabilities for the tested rows. Its
#: answer must be its likeliest class, as it is not asked twice.
Inspector = Callable[[Any, Split, np.ndarray], Any]


@dataclass(frozen=True, kw_only=True)
class MethodScore(Score):
    """Over all tested samples."""

    method: str
    deviation: float  # the folds' standard deviation or, for one split, the standard error
    seconds: float  # to tune, fit and predict, over all splits
    fold_accuracies: list[float] = field(repr=False)
    chosen: list[dict[str, Any]] = field(repr=False)  # what tuning chose in each split
    #: For bags and inspected methods: each tested row's, in the order of the splits.
    probabilities: np.ndarray | None = field(default=None, repr=False, compare=False)
    auc: float | None = None  # of those together; each class against the rest, averaged
    findings: list[Any] = field(default_factory=list, repr=False, compare=False)


def compare(
    methods: Mapping[str, Any], plan: Plan, inspectors: Mapping[str, Inspector] | None = None
) -> list[MethodScore]:
    """Fit a clone of each method on each split's training rows alone, and test it on the others.

    A method is any scikit-learn classifier. It gets the plan's groups if it takes groups.
    """
    return compare_on(methods, plan, [lambda X, _: X], inspectors)[0]


def compare_on(
    methods: Mapping[str, Any],
    plan: Plan,
    versions: Sequence[Callable[[Matrix, int], Matrix]],
    inspectors: Mapping[str, Inspector] | None = None,
) -> list[list[MethodScore]]:
    """As `compare`, for each version of the test rows, from one fit per method and split.

    A version is made from a split's test rows and the split's number.
    """
    X, (classes, y), groups = plan.X, np.unique(plan.y, return_inverse=True), plan.groups
    estimators, tasks = dict(methods), list(product(methods, range(len(plan.splits))))

    def run(task: tuple[str, int]) -> list[_Run]:
        try:
            return fit_and_test(*task)
        except Exception as error:
            error.add_note(f"It was raised by the method {task[0]!r}.")
            raise

    def fit_and_test(name: str, place: int) -> list[_Run]:
        start = time.perf_counter()
        train, test = split = plan.splits[place]
        trained, inspect = np.unique(y[train]), (inspectors or {}).get(name)
        model = clone(estimators[name]) if len(trained) > 1 else DummyClassifier()
        with scored_elsewhere():
            fit_in_groups(model, X[train], plan.y[train], None if groups is None else groups[train])
        fit_seconds, done = time.perf_counter() - start, []
        for version in versions:
            queries, start, odds = version(X[test], place), time.perf_counter(), cast(Any, None)
            if inspect or (are_bags(X) and hasattr(estimators[name], "predict_proba")):
                odds = np.zeros((len(test), len(classes)))
                odds[:, trained] = model.predict_proba(queries)
            if inspect:
                predictions = odds.argmax(axis=1)
            else:
                predictions = np.searchsorted(classes, np.ravel(model.predict(queries)))
            seconds = fit_seconds + time.perf_counter() - start
            finding = inspect(model, split, odds) if inspect and len(trained) > 1 else None
            done.append(
                _Run(predictions, seconds, getattr(model, "best_params_", {}), odds, finding)
            )
        return done

    runs = dict(
        zip(tasks, tracked(distributed_map(run, tasks), "Evaluating", len(tasks)), strict=True)
    )
    places = range(len(plan.splits))
    return [
        [_summary(name, plan, [runs[name, place][k] for place in places]) for name in methods]
        for k in range(len(versions))
    ]


def _summary(method: str, plan: Plan, runs: Sequence[_Run]) -> MethodScore:
    predictions, seconds, chosen, probabilities, findings = zip(*runs, strict=True)
    (classes, y), tests = np.unique(plan.y, return_inverse=True), [x.test for x in plan.splits]
    hits = [answers == y[test] for answers, test in zip(predictions, tests, strict=True)]
    right, by_fold = np.concatenate(hits), [float(each.mean()) for each in hits]
    deviation = np.std(by_fold, ddof=1) if len(hits) > 1 else right.std() / np.sqrt(len(right))
    truth = y[tested := np.concatenate(tests)]
    odds = None if probabilities[0] is None else np.concatenate(probabilities)
    return MethodScore(
        **vars(Score.of(truth, np.concatenate(predictions), classes, plan.units[tested])),
        method=method,
        deviation=float(deviation),
        seconds=sum(seconds),
        fold_accuracies=by_fold,
        chosen=list(chosen),
        probabilities=odds,
        auc=_auc(truth, odds) if odds is not None and are_bags(plan.X) else None,
        findings=[finding for finding in findings if finding is not None],
    )


def _auc(truth: np.ndarray, probabilities: np.ndarray) -> float | None:
    if len(classes := np.unique(truth)) < 2:
        return None
    return float(np.mean([roc_auc_score(truth == k, probabilities[:, k]) for k in classes]))
