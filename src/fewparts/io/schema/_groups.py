"""Find the samples that belong together, by the ids and other names that they share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fewparts.core.groups import joined
from fewparts.io.schema._columns import Columns
from fewparts.io.schema._labels import (
    are_errors,
    as_classes,
    as_names,
    is_amount,
    name_keys,
    plainly_differ,
    spelling_notes,
)
from fewparts.io.schema._names import GroupKind, source_named

_ENOUGH_GROUPS = 5  # for the usual folds


def _repeats(cells: np.ndarray) -> bool:
    if plainly_differ(cells):
        return False
    keys = list(filter(None, name_keys(cells.tolist())))
    return len(set(keys)) < len(keys)


def find_groups(
    columns: Columns, y: np.ndarray | None, of_bag: Callable[[np.ndarray, bool], Any] | None = None
) -> tuple[np.ndarray | None, list[str]]:
    """The groups, by the column with that role and by the keys that repeat; and notes.

    People come first, and then the keys that repeat within classes. Others join their groups,
    unless too few would be left, as when a replicate's number recurs in every specimen. `of_bag`
    gives each bag the value of its rows; if they differ it gives None, or raises if told to.
    """
    rows, request, groups, notes = columns.rows, columns.request, None, []
    of_bag = of_bag or (lambda values, _: values)
    if (texts := columns.text("group")) is not None:
        if not (empty := np.flatnonzero((texts == "") | are_errors(texts))).size:
            groups = as_classes(as_names(texts, "group", request))
            notes, groups = spelling_notes(texts, groups), of_bag(groups, True)
        elif request.group or (request.needs_labels and not request.like):
            raise request.error(
                f"{rows.place(int(empty[0]))} has no group; fill it in or remove it"
            )
    if request.seeks_groups and groups is not None and _is_the_label(groups, y):
        groups, _ = None, columns.roles.pop("group")
    kinds = {j: source_named(columns.stems.get(j, "")) for j in columns.keys}
    found = {}
    for j, kind in kinds.items():  # a person who occurs once may occur in the test set too
        if kind is GroupKind.PERSON or _repeats(rows.text(j)):
            if (names := of_bag(as_names(rows.text(j), "group", request), False)) is not None:
                found[j] = _as_groups(names), GroupKind.UNKNOWN if kind is None else kind

    def rank(j: int) -> tuple[bool, bool, GroupKind]:
        own, kind = found[j]
        return (
            kind is not GroupKind.PERSON,
            y is not None and len(_pairs(own, y)) > _count(own),
            kind,
        )

    for j in sorted(found, key=rank):
        own, kind = found[j]
        wider = own if groups is None else joined(groups, own)
        is_useful = groups is None or _ENOUGH_GROUPS <= _count(wider) < _count(groups)
        if is_useful and _can_group(wider, y, kind if groups is None else GroupKind.UNKNOWN):
            if is_enough := _count(wider) == _count(own):
                columns.roles.pop("group", None)
                notes = spelling_notes(rows.text(j), own) if len(own) == len(rows) else []
            groups, columns.grouping = (own, [j]) if is_enough else (wider, [*columns.grouping, j])
    return groups, notes


def _is_the_label(groups: np.ndarray, y: np.ndarray | None) -> bool:
    """As where people are recognised, and both `subject` and `label` hold their names."""
    return y is not None and groups.dtype.kind == y.dtype.kind and np.array_equal(groups, y)


def _pairs(groups: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The number of a class, once for each group that has it."""
    classes, codes = (np.unique(each, return_inverse=True)[1] for each in (y, groups))
    return np.unique(classes * len(y) + codes) // len(y)


def _count(groups: np.ndarray) -> int:
    return len(np.unique(groups))


def _as_groups(cells: np.ndarray) -> np.ndarray:
    """A sample without a name is a group by itself."""
    names = cells.astype(object)
    for row in np.flatnonzero(cells == ""):
        names[row] = f"(sample {row + 1})"
    return as_classes(names.astype(str))


def _can_group(groups: np.ndarray, y: np.ndarray | None, source: GroupKind) -> bool:
    """A name that may mean anything must not be the class again, or a category across classes."""
    n_groups = _count(groups)
    if n_groups < 2 or _is_the_label(groups, y):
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
