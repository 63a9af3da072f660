"""Dealing samples into folds, for evaluation, tuning and calibration alike."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from fewparts.selection._sampling import subsample

N_FOLDS = 5
# A thousand held-out samples fix a share to within three points.
_ENOUGH_HELD_OUT, _MOST_HELD_OUT = 1000, 2000


class Split(NamedTuple):
    train: np.ndarray
    test: np.ndarray

    def answerable(self, y: np.ndarray) -> "Split":
        """With only those tested rows that have their own class and another to choose from."""
        trained = np.unique(y[self.train])
        return Split(self.train, self.test[np.isin(y[self.test], trained) & (len(trained) > 1)])


def deal(
    y: np.ndarray,
    units: np.ndarray | None,
    n_folds: int,
    random: np.random.Generator | np.random.RandomState | None = None,
) -> np.ndarray:
    """Each row's fold. Each class is shared out evenly, and no unit is divided.

    The largest units go first, each to the fold that has least of its classes. Unlike
    scikit-learn's folds, these allow classes of any size. Without `random`, ties go in order.
    """
    class_of_row = np.unique(y, return_inverse=True)[1]
    unit_of_row = np.arange(len(y)) if units is None else np.unique(units, return_inverse=True)[1]
    counts = sparse.csr_array((np.ones(len(y)), (unit_of_row, class_of_row)))
    n_units, n_classes = counts.shape
    n_folds, importance = min(n_folds, n_units), 1 / np.bincount(class_of_row) ** 2
    sizes, owners = counts.sum(axis=1), np.repeat(np.arange(n_units), np.diff(counts.indptr))
    # SciPy's argmax would loop over the units in Python.
    main_class = counts.indices[np.lexsort((-counts.data, owners))[counts.indptr[:-1]]]
    luck = np.arange(n_units) if random is None else random.random(n_units)
    order, n_large = np.lexsort((luck, main_class, -sizes)), np.count_nonzero(sizes > 1)
    taken, totals = np.zeros((n_folds, n_classes)), np.zeros(n_folds)
    fold_of_unit = np.empty(n_units, int)
    for unit in order[:n_large]:
        cells = slice(counts.indptr[unit], counts.indptr[unit + 1])
        classes, amounts = counts.indices[cells], counts.data[cells]
        crowding = taken[:, classes] @ (amounts * importance[classes])
        fold = fold_of_unit[unit] = np.lexsort((totals, crowding))[0]
        taken[fold, classes] += amounts
        totals[fold] += sizes[unit]
    # By the same rule, a class's single rows can all be placed at once.
    for label, rows in enumerate(rows_by_class(order[n_large:], main_class, n_classes)):
        turns = np.arange(len(rows))
        keys = [np.add.outer(counted, turns).ravel() for counted in (totals, taken[:, label])]
        fold_of_unit[rows] = np.lexsort(keys)[: len(rows)] // max(len(rows), 1)
        totals += np.bincount(fold_of_unit[rows], minlength=n_folds)
    return fold_of_unit[unit_of_row]


def stratified_folds(
    y: np.ndarray, units: np.ndarray | None, n_folds: int, random: int | np.random.RandomState
) -> list[Split]:
    """At most `n_folds` splits, by `deal`."""
    generator = (
        random if isinstance(random, np.random.RandomState) else np.random.default_rng(random)
    )
    folds = deal(y, units, n_folds, generator)
    tested = folds == np.unique(folds)[:, None]
    return [Split(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in tested]


def calibration_folds(
    class_of_row: np.ndarray, units: np.ndarray | None, random: np.random.RandomState
) -> list[Split]:
    """Of five folds, as many as calibration needs."""
    folds: list[Split] = []
    for train, test in stratified_folds(class_of_row, units, N_FOLDS, random):
        folds.append(Split(train, test[subsample(class_of_row[test], _MOST_HELD_OUT, random)]))
        # With few groups, a fold may hold only some classes, or all there is of one.
        seen = class_of_row[np.concatenate([each.test for each in folds])]
        if len(seen) >= _ENOUGH_HELD_OUT and (units is None or len(set(seen)) > class_of_row.max()):
            break
    return folds


def rows_by_class(rows: np.ndarray, class_of_row: np.ndarray, n_classes: int) -> list[np.ndarray]:
    classes = class_of_row[rows]
    ends = np.cumsum(np.bincount(classes, minlength=n_classes))
    return np.split(rows[np.argsort(classes, kind="stable")], ends[:-1])


def amount_strata(y: np.ndarray) -> np.ndarray:
    """Up to five ranges of about 30 amounts or more, to stand for classes when dealing."""
    n_strata = np.clip(len(y) // 30, 1, 5)
    edges = np.quantile(y, np.arange(1, n_strata) / n_strata)
    return np.unique(np.searchsorted(edges, y), return_inverse=True)[1]
