"""Samples that must be held out together: groups, duplicates and replicates."""

import hashlib
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fewparts.core.checks import Matrix, as_dense
from fewparts.core.groups import joined
from fewparts.core.rows import unit_rows
from fewparts.selection._folds import N_FOLDS
from fewparts.selection._replicates import MANY_FEATURES, replicate_sets

_TOLERANCE = 1e-13  # a few hundred roundings of a unit row's product with a direction


class Units(NamedTuple):
    """Each field has an entry for every sample."""

    units: np.ndarray  # equal for samples that are not independent
    originals: np.ndarray  # the first sample that equals it
    groups: np.ndarray | None  # as given, or else any sets of replicates

    @property
    def shared(self) -> np.ndarray | None:
        """The units, numbered from 0; None if each sample is one of its own."""
        names, numbers = np.unique(self.units, return_inverse=True)
        return numbers if len(names) < len(numbers) else None


def find_units(
    X: Matrix, y: np.ndarray, groups: np.ndarray | None, n_folds: int = N_FOLDS
) -> Units:
    """Groups that share a sample are one unit, unless too few would be left for the folds."""
    originals = distinct_rows(X)
    if groups is None and (groups := unmarked_replicates(X, y, originals)) is None:
        return Units(originals, originals, None)
    units = joined(groups, originals)
    are_enough = len(np.unique(units)) >= min(n_folds, len(np.unique(groups)))
    return Units(units if are_enough else groups, originals, groups)


def unmarked_replicates(X: Matrix, y: np.ndarray, originals: np.ndarray) -> np.ndarray | None:
    """Sets of near-identical rows, unless they are no more than the duplicates."""
    if are_bags(X):
        return None
    sets = replicate_sets(X, np.unique(y, return_inverse=True)[1])
    return None if sets is None or sets.max() + 1 >= len(np.unique(originals)) else sets


def are_bags(X: Matrix) -> bool:
    """Bags are held in a 1-D array of objects, which can be indexed and joined as rows can."""
    return bool(X.dtype == object)


def as_rows(X: Matrix | list[Matrix]) -> Matrix:
    return np.fromiter(X, object) if isinstance(X, list) else X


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


def first_duplicates(unit: Matrix) -> np.ndarray:
    """For each of these unit rows, the first row that equals it up to rounding."""
    sets = np.zeros(unit.shape[0], np.int64)
    for seed in range(2):  # rows that agree along two random directions are equal
        keys = np.random.default_rng(seed).normal(size=unit.shape[1])
        keys = unit @ keys if sparse.issparse(unit) else np.einsum("ij,j->i", unit, keys)
        order = np.lexsort((keys, sets))
        is_new = (np.diff(sets[order]) != 0) | (np.diff(keys[order]) > _TOLERANCE)
        sets[order] = np.concatenate([[0], np.cumsum(is_new)])
    return np.unique(sets, return_index=True)[1][sets]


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
