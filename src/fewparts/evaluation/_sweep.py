"""Scores as one condition changes. Each sweep gives, per value, a result for every method."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fewparts.core.checks import Matrix
from fewparts.core.progress import tracked
from fewparts.evaluation._compare import compare, compare_on
from fewparts.evaluation._noise import corrupted, value_range
from fewparts.evaluation._plan import Plan
from fewparts.evaluation._scores import Scores
from fewparts.selection import Split


def sweep_noise(
    methods: Mapping[str, Any], plan: Plan, shares: Sequence[float], seed: int
) -> list[list[Scores]]:
    """Each method is fitted once per split, on clean rows, and meets the same noise."""
    spans = [value_range(plan.X[split.train]) for split in plan.splits]

    def spoil(share: float, X: Matrix, place: int) -> Matrix:
        return corrupted(X, share, spans[place], [seed, place])

    return compare_on(methods, plan, [partial(spoil, share) for share in shares])


def sweep_train_size(
    methods: Mapping[str, Any], plan: Plan, sizes: Sequence[float], seed: int
) -> list[list[Scores]]:
    """A size up to 1 is a share of each split's training rows, and a larger one is their number."""

    def cut(split: Split, size: float) -> Split:
        n_rows = round(size * len(split.train) if size <= 1 else size)
        return Split(
            split.train[stratified_part(plan.strata[split.train], n_rows, seed)], split.test
        )

    return [
        compare(methods, replace(plan, splits=[cut(split, size) for split in plan.splits]))
        for size in tracked(sizes, "Sweeping", len(sizes))
    ]


def sweep_setting(
    make: Callable[[Any], Mapping[str, Any]],
    fixed: Mapping[str, Any],
    plan: Plan,
    values: Sequence[Any],
) -> list[list[Scores]]:
    """The methods that `make` gives for each value, and then the `fixed` ones, which run once."""
    varied = [compare(make(value), plan) for value in tracked(values, "Sweeping", len(values))]
    level = compare(fixed, plan)
    return [[*results, *level] for results in varied]


def stratified_part(y: np.ndarray, n_rows: int, seed: int) -> np.ndarray:
    """`n_rows` rows, in order, with the classes in proportion and at least one row of each.

    Under one seed, a larger part holds every smaller one.
    """
    _, class_of_row, counts = np.unique(y, return_inverse=True, return_counts=True)
    luck = np.random.default_rng(seed).random(len(y))
    rank = np.empty(len(y))
    starts = np.cumsum(counts) - counts
    rank[np.lexsort((luck, class_of_row))] = np.arange(len(y)) - np.repeat(starts, counts)
    turn = np.lexsort((luck, rank / counts[class_of_row]))
    return np.sort(turn[: max(n_rows, len(counts))])
