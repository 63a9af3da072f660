"""Folds that keep together what must not be on both sides of a split."""

import hashlib
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fewparts.classify import MANY_FEATURES, first_duplicates
from fewparts.core.checks import Matrix, as_dense
from fewparts.core.rows import unit_rows


class Split(NamedTuple):
    train: np.ndarray
    test: np.ndarray


def are_bags(X: Matrix) -> bool:
    """Bags are held in a 1-D array of objects, which can be indexed and joined as rows can."""
    return bool(X.dtype == object)


def as_rows(X: Matrix | list[Matrix]) -> Matrix:
    return np.fromiter(X, object) if isinstance(X, list) else X


def _digest(bag: Matrix) -> str:
    """The same for bags of the same instances in any order."""
    keys = np.random.default_rng(0).normal(size=bag.shape[1])
    if sparse.issparse(bag):
        sums = (
            sparse.csr_array((np.nan_to_num(bag.data), bag.indices, bag.indptr), bag.shape) @ keys
        )
    else:
        sums = np.einsum("ij,j->i", np.nan_to_num(bag), keys)
    return hashlib.sha256(np.sort(sums).tobytes()).hexdigest()


def distinct_rows(X: Matrix) -> np.ndarray:
    """For each row, the first row that equals it or, among many features, is a multiple of it."""
    if are_bags(X):
        _, first, same = np.unique(
            [_digest(bag) for bag in X], return_index=True, return_inverse=True
        )
        return first[same]
    if X.shape[1] < MANY_FEATURES:
        X = np.nan_to_num(as_dense(X))
        X = np.column_stack([X, np.full(len(X), np.abs(X).max())])
    return first_duplicates(unit_rows(X)[0])


def stratified_folds(y: np.ndarray, units: np.ndarray, n_folds: int, seed: int) -> list[Split]:
    """At most `n_folds` splits that share out each class evenly and never divide a unit.

    The largest units go first, each to the fold that has least of its classes. Unlike
    scikit-learn's folds, these allow classes of any size.
    """
    class_of_row = np.unique(y, return_inverse=True)[1]
    unit_of_row = np.unique(units, return_inverse=True)[1]
    counts = sparse.csr_array((np.ones(len(y)), (unit_of_row, class_of_row)))
    n_units, n_classes = counts.shape
    n_folds, importance = min(n_folds, n_units), 1 / np.bincount(class_of_row) ** 2
    sizes, main_class = counts.sum(axis=1), counts.argmax(axis=1)
    taken, totals = np.zeros((n_folds, n_classes)), np.zeros(n_folds)
    fold_of_unit = np.empty(n_units, int)
    for unit in np.lexsort((np.random.default_rng(seed).random(n_units), main_class, -sizes)):
        cells = slice(counts.indptr[unit], counts.indptr[unit + 1])
        classes, amounts = counts.indices[cells], counts.data[cells]
        crowding = taken[:, classes] @ (amounts * importance[classes])
        fold = fold_of_unit[unit] = np.lexsort((totals, crowding))[0]
        taken[fold, classes] += amounts
        totals[fold] += sizes[unit]
    tested = fold_of_unit[unit_of_row] == np.arange(n_folds)[:, None]
    return [Split(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in tested]
