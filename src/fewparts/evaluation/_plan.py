"""What is trained on and what is tested, with whatever would make the result mislead."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from fewparts.core.checks import Matrix, check_count
from fewparts.core.errors import InputError
from fewparts.core.options import option
from fewparts.core.text import natural_key
from fewparts.preprocessing import filled
from fewparts.selection import (
    Split,
    amount_strata,
    are_bags,
    as_rows,
    distinct_rows,
    find_units,
    stratified_folds,
    unmarked_replicates,
)


@dataclass(frozen=True)
class Plan:
    """Every repeat tests the same rows, once each, and its `splits` follow the last one's."""

    X: Matrix
    y: np.ndarray
    groups: np.ndarray | None  # for the methods
    units: np.ndarray  # the same for rows that are not independent, as intervals must know
    splits: list[Split]
    description: str
    notes: list[str]
    has_amounts: bool = False
    repeats: int = 1
    specimens: np.ndarray | None = None  # a number for each row, if groups have one label each
    fold_names: Sequence[str] = ()  # if the folds were given
    deal: Callable[[np.ndarray], list[Split]] | None = None  # the splits that other strata get

    @cached_property
    def tested(self) -> np.ndarray:
        """The rows in the order in which they are answered."""
        return np.concatenate([split.test for split in self.splits])

    @property
    def n_tested(self) -> int:
        """In one repeat, like `n_folds`."""
        return len(self.tested) // self.repeats

    @property
    def n_folds(self) -> int:
        return len(self.splits) // self.repeats

    @cached_property
    def repeat_of_answer(self) -> np.ndarray:
        return np.repeat(np.arange(self.repeats), self.n_tested)

    @cached_property
    def classes(self) -> np.ndarray:
        return np.unique(self.y)

    @property
    def strata(self) -> np.ndarray:
        return _strata(self.y, self.has_amounts)


def plan_folds(
    X: Matrix,
    y: np.ndarray,
    groups: np.ndarray | None,
    n_folds: int,
    seed: int,
    *,
    repeats: int = 1,
    has_amounts: bool = False,
) -> Plan:
    """Stratified folds that divide no group, and no set of duplicates or replicates.

    Each further repeat has the folds of the next seed.
    """
    check_count(n_folds, "The number of folds", least=2)
    check_count(repeats, "The number of repeats", least=1)
    X = as_rows(X)
    samples = _noun(X)
    notes, are_grouped, strata = [], groups is not None, _strata(y, has_amounts)
    units, originals, groups = find_units(_complete(X), strata, groups, n_folds)
    if groups is not None and not are_grouped:
        notes.append(
            f"Near-identical samples are taken for replicates, and stay in one fold: {len(y)} "
            f"samples are {groups.max() + 1} groups. {option('group')} names others."
        )
    deal = partial(_dealt, units, n_folds, range(seed, seed + repeats))
    splits = deal(strata)
    first = splits[: len(splits) // repeats]
    if (n_untrained := _n_untrained(y, first, has_amounts)) == len(y):
        what = (
            f"two different {samples}; check {option('label')}"
            if not are_grouped
            else f"two groups; check {option('group')}, or give {option('drop')} the group column"
        )
        lack = "there are no" if has_amounts else "no class has"
        raise InputError(f"nothing can be held out, as {lack} {what}.")
    if n_seen := _n_seen(originals, first):
        notes.append(f"Tested {samples} that are also in another group, which flatters: {n_seen}.")
    elif n_copies := len(y) - len(np.unique(originals)):
        notes.append(f"Duplicates, which stay in one fold with their original: {n_copies}.")
    notes += _untrained_note(samples, n_untrained)
    if repeats > 1 and len({split.test.tobytes() for split in splits}) == len(first):
        notes.append("Every repeat has the same folds, as there is only one even way to deal them.")
    description = f"{repeats} repeats of " * (repeats > 1) + f"{len(first)} stratified folds"
    if groups is not None or are_bags(X):
        description += f" of whole {'bags' if groups is None else 'groups'}"
    common = X, y, groups, units, splits, description, notes, has_amounts
    return Plan(*common, repeats, _specimens(y, groups), deal=deal)


def plan_given_folds(
    X: Matrix,
    y: np.ndarray,
    groups: np.ndarray | None,
    folds: np.ndarray,
    *,
    has_amounts: bool = False,
) -> Plan:
    """The rows that share a value of `folds` are tested together, whatever that divides."""
    X, folds = as_rows(X), np.asarray(folds).astype(str)
    samples, kind = _noun(X), "Sets of near-identical samples" if groups is None else "Groups"
    if len(names := sorted(set(folds.tolist()), key=natural_key)) < 2:
        raise InputError(f"all {samples} are in one fold; check {option('fold')}.")
    splits = [Split(np.flatnonzero(folds != x), np.flatnonzero(folds == x)) for x in names]
    if (n_untrained := _n_untrained(y, splits, has_amounts)) == len(y):
        raise InputError(
            f"nothing can be held out, as no class is in two folds; check {option('fold')}."
        )
    units, originals, groups = find_units(_complete(X), _strata(y, has_amounts), groups)
    notes = []
    if groups is not None and (n_divided := len(mixed(groups, folds))):
        notes.append(f"{kind} that the folds divide, which flatters: {n_divided}.")
    if n_seen := _n_seen(originals, splits):
        notes.append(f"Tested {samples} that are also in another fold, which flatters: {n_seen}.")
    notes += _untrained_note(samples, n_untrained)
    common = X, y, groups, units, splits, f"{len(splits)} given folds", notes, has_amounts
    return Plan(*common, specimens=_specimens(y, groups), fold_names=names)


def plan_test(
    X: Matrix,
    y: np.ndarray,
    groups: np.ndarray | None,
    X_test: Matrix,
    y_test: np.ndarray,
    test_groups: np.ndarray | None,
    *,
    has_amounts: bool = False,
) -> Plan:
    """One split: all the training data against a separate test set."""
    X, X_test = as_rows(X), as_rows(X_test)
    samples = _noun(X)
    if (y.dtype.kind == "U") != (y_test.dtype.kind == "U"):
        y, y_test = y.astype(str), y_test.astype(str)
    n_train, n_test, labels = len(y), len(y_test), np.concatenate([y, y_test])
    if sparse.issparse(X) or sparse.issparse(X_test):
        both = sparse.vstack([sparse.csr_array(X), sparse.csr_array(X_test)], format="csr")
    else:
        both = np.concatenate([X, X_test])
    splits = [Split(np.arange(n_train), n_train + np.arange(n_test))]
    units = distinct_rows(both)
    n_seen = _n_seen(units, splits)
    if (sets := test_groups) is None:
        sets = unmarked_replicates(_complete(X_test), _strata(y_test, has_amounts), units[n_train:])
    if sets is not None:
        units[n_train:] = np.unique(sets, return_inverse=True)[1]
    if (n_untrained := _n_untrained(labels, splits, has_amounts)) == n_test:
        raise InputError("none of its labels occurs in the training data; spell them alike.")
    notes = []
    if n_seen:
        notes.append(f"Test {samples} that are also training {samples}, which flatters: {n_seen}.")
    notes += _untrained_note(samples, n_untrained)
    if groups is not None and test_groups is not None:
        trained, tested = (np.strings.lower(each.astype(str)) for each in (groups, test_groups))
        if n_shared := len(np.intersect1d(trained, tested)):
            notes.append(f"Groups on both sides, which flatters: {n_shared}.")
    description = f"{n_train} training and {n_test} test {samples}"
    specimens = None if _specimens(y_test, sets) is None else units
    return Plan(both, labels, groups, units, splits, description, notes, has_amounts, 1, specimens)


def training_units(plan: Plan) -> tuple[np.ndarray, np.ndarray]:
    """The rows that are ever trained on, and their units."""
    if len(plan.splits) > 1:
        return np.arange(len(plan.y)), plan.units
    rows = plan.splits[0].train
    strata = _strata(plan.y[rows], plan.has_amounts)
    return rows, find_units(_complete(plan.X[rows]), strata, plan.groups).units


def mixed(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The groups whose rows differ in their values."""
    _, first, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
    return np.unique(groups[values != values[first][group_of_row]])


def _dealt(units: np.ndarray, n_folds: int, seeds: range, strata: np.ndarray) -> list[Split]:
    return [split for seed in seeds for split in stratified_folds(strata, units, n_folds, seed)]


def _specimens(y: np.ndarray, groups: np.ndarray | None) -> np.ndarray | None:
    if groups is None or len(mixed(groups, y)):
        return None
    names, numbers = np.unique(groups, return_inverse=True)
    return numbers if len(names) < len(y) else None


def _strata(y: np.ndarray, has_amounts: bool) -> np.ndarray:
    return amount_strata(y) if has_amounts else y


def _n_untrained(y: np.ndarray, splits: list[Split], has_amounts: bool) -> int:
    kinds = np.zeros(len(y)) if has_amounts else y
    return sum(int(np.isin(kinds[test], kinds[train], invert=True).sum()) for train, test in splits)


def _n_seen(originals: np.ndarray, splits: list[Split]) -> int:
    return sum(int(np.isin(originals[test], originals[train]).sum()) for train, test in splits)


def _untrained_note(samples: str, number: int) -> list[str]:
    note = f"Tested {samples} whose class was not trained on, counted as wrong: {number}."
    return [note] if number else []


def _complete(X: Matrix) -> Matrix:
    return X if are_bags(X) else filled(X)


def _noun(X: Matrix) -> str:
    return "bags" if are_bags(X) else "samples"
