"""What is trained on and what is tested, with whatever would make the result mislead."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewparts.core.checks import Matrix, check_count
from fewparts.core.errors import InputError
from fewparts.core.options import option
from fewparts.preprocessing import filled
from fewparts.selection import (
    Split,
    are_bags,
    as_rows,
    distinct_rows,
    find_units,
    stratified_folds,
    unmarked_replicates,
)


@dataclass(frozen=True)
class Plan:
    X: Matrix
    y: np.ndarray
    groups: np.ndarray | None
    units: np.ndarray  # the same for rows that are not independent, as intervals must know
    splits: list[Split]
    description: str
    notes: list[str]


def plan_folds(
    X: Matrix, y: np.ndarray, groups: np.ndarray | None, n_folds: int, seed: int
) -> Plan:
    """Stratified folds that divide no group, and no set of duplicates or replicates."""
    check_count(n_folds, "The number of folds", least=2)
    X = as_rows(X)
    samples = _noun(X)
    notes, are_grouped = [], groups is not None
    units, originals, groups = find_units(_complete(X), y, groups, n_folds)
    if groups is not None and not are_grouped:
        notes.append(
            f"Near-identical samples are taken for replicates, and stay in one fold: {len(y)} "
            f"samples are {groups.max() + 1} groups. {option('group')} names others."
        )
    splits = stratified_folds(y, units, n_folds, seed)
    n_untrained = sum(int(np.isin(y[test], y[train], invert=True).sum()) for train, test in splits)
    if n_untrained == len(y):
        what = (
            f"two different {samples}; check {option('label')}"
            if not are_grouped
            else f"two groups; check {option('group')}, or give {option('drop')} the group column"
        )
        raise InputError(f"nothing can be held out, as no class has {what}.")
    if n_seen := sum(np.isin(originals[test], originals[train]).sum() for train, test in splits):
        notes.append(f"Tested {samples} that are also in another group, which flatters: {n_seen}.")
    elif n_copies := len(y) - len(np.unique(originals)):
        notes.append(f"Duplicates, which stay in one fold with their original: {n_copies}.")
    if n_untrained:
        notes.append(
            f"Tested {samples} whose class was not trained on, counted as wrong: {n_untrained}."
        )
    description = f"{len(splits)} stratified folds"
    if groups is not None or are_bags(X):
        description += f" of whole {'bags' if groups is None else 'groups'}"
    return Plan(X, y, groups, units, splits, description, notes)


def plan_test(
    X: Matrix,
    y: np.ndarray,
    groups: np.ndarray | None,
    X_test: Matrix,
    y_test: np.ndarray,
    test_groups: np.ndarray | None,
) -> Plan:
    """One split: all the training data against a separate test set."""
    X, X_test = as_rows(X), as_rows(X_test)
    samples = _noun(X)
    if (y.dtype.kind == "U") != (y_test.dtype.kind == "U"):
        y, y_test = y.astype(str), y_test.astype(str)
    n_train, n_test = len(y), len(y_test)
    if sparse.issparse(X) or sparse.issparse(X_test):
        both = sparse.vstack([sparse.csr_array(X), sparse.csr_array(X_test)], format="csr")
    else:
        both = np.concatenate([X, X_test])
    units = distinct_rows(both)
    n_seen = int(np.sum(units[n_train:] < n_train))
    if (sets := test_groups) is None:
        sets = unmarked_replicates(_complete(X_test), y_test, units[n_train:])
    if sets is not None:
        units[n_train:] = np.unique(sets, return_inverse=True)[1]
    n_untrained = int(np.isin(y_test, y, invert=True).sum())
    if n_untrained == n_test:
        raise InputError("none of its labels occurs in the training data; spell them alike.")
    notes = []
    if n_seen:
        notes.append(f"Test {samples} that are also training {samples}, which flatters: {n_seen}.")
    if n_untrained:
        notes.append(
            f"Tested {samples} whose class was not trained on, counted as wrong: {n_untrained}."
        )
    if groups is not None and test_groups is not None:
        trained, tested = (np.strings.lower(each.astype(str)) for each in (groups, test_groups))
        if n_shared := len(np.intersect1d(trained, tested)):
            notes.append(f"Groups on both sides, which flatters: {n_shared}.")
    split = Split(np.arange(n_train), n_train + np.arange(n_test))
    description = f"{n_train} training and {n_test} test {samples}"
    return Plan(both, np.concatenate([y, y_test]), groups, units, [split], description, notes)


def _complete(X: Matrix) -> Matrix:
    return X if are_bags(X) else filled(X)


def _noun(X: Matrix) -> str:
    return "bags" if are_bags(X) else "samples"
