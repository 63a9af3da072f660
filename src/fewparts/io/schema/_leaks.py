"""Find the columns whose values show that they are no measurements, and would flatter a score."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fewparts.core.checks import as_dense
from fewparts.io.schema._labels import factorize, is_amount
from fewparts.io.schema._names import LABEL_NAMES, Means, in_series, meanings, words_of

ODDS_AGAINST_CHANCE = 50
COUNTS_ROWS, RECODES_LABEL = "counts the rows", "recodes the label"
_ODDS_AMONG_PEERS = 1000  # to lose a real feature in silence must be rare
_FEW_ROWS, _FEW_OF_A_CLASS, _CELLS_AT_ONCE = 64, 8, 2**22


def find_leaks(
    X: Any, y: np.ndarray | None, names: Sequence[str] | None, label_name: str | None
) -> dict[int, str]:
    """The features to leave out, each with the reason."""
    codes = None if y is None or is_amount(y) else factorize(y)[1]
    leaks = {
        j: "bookkeeping"
        for j, means in meanings(names or ()).items()
        if means & (Means.CIRCUMSTANCE | Means.BOOKKEEPING)
        and _follows_the_study(as_dense(X[:, [j]]), codes)
    }
    leaks |= dict.fromkeys(find_counters(X), COUNTS_ROWS)
    if codes is not None:
        leaks |= dict.fromkeys(_find_recodings(X, codes, names, label_name), RECODES_LABEL)
    elif y is not None:
        leaks |= dict.fromkeys(_find_copies(X, y), RECODES_LABEL)
    return leaks if len(leaks) < X.shape[1] else {}


def could_count(X: Any) -> np.ndarray:
    """The features whose first values are different whole numbers, but for a slip or two."""

    def test(values: np.ndarray) -> np.ndarray:
        ordered = np.sort(values, axis=0)
        n_steps = (ordered[:-1] < ordered[1:]).sum(axis=0)
        return ~(values % 1 > 0).any(axis=0) & (n_steps >= 0.9 * (len(values) - 1))

    return _features_where(X[:_FEW_ROWS], test)


def find_counters(X: Any, n_features: int | None = None) -> list[int]:
    """Columns such as 101, 102, ..., also with some rows removed, or all of them shuffled."""
    n_rows, n_features = X.shape[0], n_features or X.shape[1]
    if math.factorial(min(n_rows, 20)) < 2 * _ODDS_AMONG_PEERS * n_features:
        return []

    def test(values: np.ndarray) -> np.ndarray:
        steps = np.diff(values, axis=0)
        is_regular = (steps == steps[0]).all(axis=0) | ((np.abs(steps) == 1).mean(axis=0) > 0.6)
        is_shuffled = (np.ptp(values, axis=0) == n_rows - 1) & _are_distinct(values)
        # A table that is sorted by a measurement has ties wherever its steps are this small.
        is_thinned = (steps * steps[0] > 0).all(axis=0) & (np.median(abs(steps), axis=0) <= 3)
        is_long_run = (is_shuffled & (n_rows >= 20)) | (is_thinned & (n_rows >= 40))
        return (is_regular | is_long_run) & ~(values % 1 > 0).any(axis=0)

    found = _features_where(X, test, could_count(X))
    return found.tolist() if len(found) <= min(4, n_features / 2) else []  # more are ranks


def _follows_the_study(values: np.ndarray, codes: np.ndarray | None) -> bool:
    """Whether one column is in the order of the rows, or has its own whole range in each class."""
    known = values[~np.isnan(values)]
    if len(known) < 8 or known.min() == known.max():
        return False
    if (known[:-1] <= known[1:]).all() or (known[:-1] >= known[1:]).all():
        return True
    if codes is None or not 0 < codes.max() < len(codes) / 2 or (known % 1).any():
        return False
    low, high = (np.sort(ends.ravel()) for ends in _class_ranges(values, codes))
    return bool((high[:-1] <= low[1:]).all())


def _find_copies(X: Any, amounts: np.ndarray) -> list[int]:
    """Columns that are the amounts again, in any unit, wherever both are known."""
    rows = np.flatnonzero(~np.isnan(amounts))

    def copies(some: np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
        def test(values: np.ndarray) -> np.ndarray:
            is_known = ~np.isnan(values)
            both = np.where(is_known, np.broadcast_arrays(values, amounts[some, None]), 0)
            a, b = (both - both.sum(axis=1, keepdims=True) / is_known.sum(axis=0)) * is_known
            is_line = (a * b).sum(0) ** 2 >= (1 - 1e-9) * (a * a).sum(0) * (b * b).sum(0)
            return is_line & varies(values) & (is_known.sum(axis=0) >= _FEW_OF_A_CLASS)

        return _features_where(X[some], test, among)

    if len(np.unique(amounts[rows])) < 3:  # any two points lie on a line
        return []
    ordered = rows[np.argsort(amounts[rows])]
    few = np.r_[ordered[:: len(rows) // _FEW_ROWS + 1], ordered[-1]]
    found = copies(few)
    return copies(rows, found).tolist() if found.size else []


def _find_recodings(
    X: Any, codes: np.ndarray, names: Sequence[str] | None, label_name: str | None
) -> list[int]:
    """Columns with one value for each class that, alone or together, tell every class."""
    sizes = np.bincount(codes)
    if not 1 < len(sizes) <= len(codes) / 2:
        return []
    order = np.argsort(codes.astype(np.min_scalar_type(len(sizes))), kind="stable")  # by radix
    places = np.arange(len(codes)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    few = order[places < _FEW_OF_A_CLASS]
    found = _features_where(X[few], lambda values: _is_set_by_class(values, codes[few]))
    found = _features_where(X, lambda values: _is_set_by_class(values, codes), found)
    named = [j for j, name in enumerate(names or ()) if _names_the_label(name, label_name)]
    named = [j for j in named if j in found or _nearly_recodes(as_dense(X[:, [j]]).ravel(), codes)]
    found = np.setdiff1d(found, named)
    if not 0 < len(found) <= len(sizes) + 2:  # more are fixed differences, as between species
        return named
    values = as_dense(X[:, found])
    levels = _class_ranges(values, codes)[0]
    alone = _are_distinct(levels)
    # Indicators of all the classes are the label; those of a few, as milk is of mammals, are not.
    is_telling = alone | (len(np.unique(levels[:, ~alone], axis=0)) == len(sizes))
    numbered = in_series(names) if names else [True] * X.shape[1]
    return named + [
        int(found[k])
        for k in np.flatnonzero(is_telling)
        if not _could_be_real(X, found, values[:, k], codes, numbered[found[k]])
    ]


def _names_the_label(name: str, label_name: str | None) -> bool:
    """Such as Class, or sex_code beside the label Sex."""
    if name[-1:].isdigit():
        return False
    known = {*LABEL_NAMES, words_of(label_name or "")} - {"y"}
    return not known.isdisjoint(words_of(name).split())


def _nearly_recodes(values: np.ndarray, codes: np.ndarray) -> bool:
    """Whether a value of its own marks each class, but for mistakes in a tenth of the rows."""
    tallies = [np.unique_counts(values[codes == k]) for k in range(codes.max() + 1)]
    modes = {each.values[each.counts.argmax()] for each in tallies}
    n_modal = sum(each.counts.max() for each in tallies)
    return len(modes) == len(tallies) and bool(n_modal >= 0.9 * len(codes))


def _could_be_real(
    X: Any, suspects: np.ndarray, column: np.ndarray, codes: np.ndarray, is_numbered: bool
) -> bool:
    """Whether a match may be chance, or the column is one of many like it: a pixel, a genotype."""
    is_known = ~np.isnan(column)
    levels, some = np.unique(column[is_known]), X[:: len(codes) // (4 * _FEW_ROWS) + 1]

    def is_peer(values: np.ndarray) -> np.ndarray:
        shared = np.where(np.isin(values, levels), values, np.nan)
        return varies(shared) & (np.isnan(shared).mean(axis=0) <= 0.75)

    n_peers = len(np.setdiff1d(_features_where(some, is_peer), suspects))
    if is_numbered and n_peers > len(_features_where(some, varies)) / 4:
        return True
    odds = ODDS_AGAINST_CHANCE / 2 + _ODDS_AMONG_PEERS * n_peers
    return _log_partitions(np.bincount(codes[is_known])) < math.log(odds)


def _log_partitions(sizes: np.ndarray) -> float:
    """Of the number of ways to deal the samples into nameless classes of these sizes."""
    repeated = np.unique(sizes, return_counts=True)[1]
    return math.lgamma(sizes.sum() + 1) - sum(math.lgamma(n + 1) for n in (*sizes, *repeated))


def _is_set_by_class(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    low, high = _class_ranges(values, codes)
    return (low == high).all(axis=0) & varies(low)


def _class_ranges(values: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(codes, kind="stable")
    values, starts = values[order], np.unique(codes[order], return_index=True)[1]
    return np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)


def varies(values: np.ndarray) -> np.ndarray:
    return np.fmin.reduce(values) < np.fmax.reduce(values)


def _are_distinct(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values, axis=0)
    return np.logical_and.reduce(ordered[:-1] < ordered[1:])


@np.errstate(over="ignore", invalid="ignore")
def _features_where(
    X: Any, test: Callable[[np.ndarray], np.ndarray], among: np.ndarray | None = None
) -> np.ndarray:
    """A few columns are tested at a time, as `X` may be large or sparse."""
    if among is None:
        among = np.unique(X.indices) if hasattr(X, "indices") else np.arange(X.shape[1])
    step = max(_CELLS_AT_ONCE // X.shape[0], 1)
    parts = (among[start : start + step] for start in range(0, len(among), step))
    return np.concatenate([among[:0], *(part[test(as_dense(X[:, part]))] for part in parts)])
