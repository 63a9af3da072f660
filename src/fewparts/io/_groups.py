"""Find the samples that belong together, by the ids and other names that they share."""

from collections.abc import Collection, Mapping

import numpy as np

from fewparts.core.groups import joined
from fewparts.io._column_names import GroupKind, source_named
from fewparts.io._labels import as_classes, as_names, is_amount, plainly_differ
from fewparts.io._samples import Request
from fewparts.io._spelling import name_keys
from fewparts.io._variables import stem_of

_ENOUGH_GROUPS = 5  # for the usual folds


def _repeats(cells: np.ndarray) -> bool:
    if plainly_differ(cells):
        return False
    keys = list(filter(None, name_keys(cells.tolist())))
    return len(set(keys)) < len(keys)


def find_groups(
    groups: np.ndarray | None,
    keys: Mapping[str, np.ndarray],
    y: np.ndarray | None,
    request: Request,
    columns: Collection[str],
) -> tuple[np.ndarray | None, list[str | None]]:
    """The groups, and the names of the `keys` that made them, with None for the given `groups`.

    People come first, and then the keys that repeat within classes. Others join
    their groups, unless too few would be left, as when a replicate's number recurs in every
    specimen. The keys that are not among the table's `columns` are variables.
    """
    used: list[str | None] = [] if groups is None else [None]
    sources = {name: _source(name, name in columns) for name in keys}
    found = {  # a person who occurs once may occur in the test set too
        name: _as_groups(cells, request)
        for name, cells in keys.items()
        if sources[name] is GroupKind.PERSON or _repeats(cells)
    }

    def rank(name: str) -> tuple[bool, bool, GroupKind]:
        crosses = y is not None and len(_pairs(found[name], y)) > _count(found[name])
        return sources[name] is not GroupKind.PERSON, crosses, sources[name]

    for name in sorted(found, key=rank):
        own = found[name]
        if groups is None:
            if _can_group(own, y, sources[name]):
                groups, used = own, [name]
            continue
        wider = joined(groups, own)
        n_groups = _count(wider)
        if _ENOUGH_GROUPS <= n_groups < _count(groups) and _can_group(wider, y, GroupKind.UNKNOWN):
            is_enough = n_groups == _count(own)
            groups, used = own if is_enough else wider, [*used * (not is_enough), name]
    return groups, used


def is_the_label(groups: np.ndarray, y: np.ndarray | None) -> bool:
    """As where people are recognised, and both `subject` and `label` hold their names."""
    return y is not None and groups.dtype.kind == y.dtype.kind and np.array_equal(groups, y)


def _source(name: str, is_column: bool) -> GroupKind:
    if not is_column and (name := stem_of(name)) == "groups":  # as scikit-learn calls them
        return GroupKind.SPECIMEN
    found = source_named(name)
    return GroupKind.UNKNOWN if found is None else found


def _pairs(groups: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The number of a class, once for each group that has it."""
    classes, codes = (np.unique(each, return_inverse=True)[1] for each in (y, groups))
    return np.unique(classes * len(y) + codes) // len(y)


def _count(groups: np.ndarray) -> int:
    return len(np.unique(groups))


def _as_groups(cells: np.ndarray, request: Request) -> np.ndarray:
    """A sample without a name is a group by itself."""
    names = as_names(cells, "group", request).astype(object)
    for row in np.flatnonzero(cells == ""):
        names[row] = f"(sample {row + 1})"
    return as_classes(names.astype(str))


def _can_group(groups: np.ndarray, y: np.ndarray | None, source: GroupKind) -> bool:
    """A name that may mean anything must not be the class again, or a category across classes."""
    n_groups = _count(groups)
    if n_groups < 2 or is_the_label(groups, y):
        return False
    if y is None or source is not GroupKind.UNKNOWN:
        return True
    if is_amount(y):  # which replicates share
        return n_groups >= _ENOUGH_GROUPS
    pairs = _pairs(groups, y)
    if n_groups < min(_ENOUGH_GROUPS, len(pairs)):
        return False
    sizes = np.unique(y, return_counts=True)[1]
    return bool(sizes[np.bincount(pairs) == 1].sum() < len(y) / 4)  # could never be trained on
