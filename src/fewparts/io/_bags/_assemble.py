"""The checks and the summary that bags of every format go through."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np

from fewparts.core.checks import as_dense
from fewparts.core.text import count
from fewparts.io._amounts import refuse_amounts
from fewparts.io._bags._leak import find_bag_leaks, refuse_instance_labels
from fewparts.io._columns import Columns
from fewparts.io._labels import row_numbers, with_classes
from fewparts.io._messages import counted, described, quoted
from fewparts.io._roles import Roles
from fewparts.io._rows import count_missing
from fewparts.io._samples import Bags, Layout, Request


def assemble(
    X: list[Any],
    ids: np.ndarray,
    request: Request,
    *,
    y: np.ndarray | None = None,
    groups: np.ndarray | None = None,
    instance_ids: Sequence[np.ndarray | None] = (),
    columns: Columns,
    layout: Layout,
    notes: list[str],
    keys: Mapping[str, np.ndarray] | None = None,
) -> Bags:
    """Finish bags of one width. In a bag without `instance_ids`, instances count from 1.

    The `keys`, which may hold groups, have a text for each bag.
    """
    missing = [count_missing(bag) for bag in X]
    for name, bag, n_missing in zip(ids, X, missing, strict=True):
        if n_missing == bag.shape[0] * bag.shape[1]:
            raise request.error(empty_bag(name))
    _unify(X)
    refuse_amounts(y, layout, request)
    roles = Roles(columns, layout, notes)
    groups = roles.find_groups(groups, keys or {}, y, request)
    if request.like is None:
        refuse_instance_labels(X, y, columns, request)
        if leaks := find_bag_leaks(X, y, layout):
            X = roles.leave_out(leaks, X)
            missing = [count_missing(bag) for bag in X]
    columns, notes = roles.columns, roles.notes
    sizes = [bag.shape[0] for bag in X]
    numbers, given = row_numbers(max(sizes)), zip_longest(instance_ids, sizes)
    names = [numbers[:size] if own is None else own for own, size in given]
    other_names = tuple(columns.names[j] for j in columns.others()) if columns.names else ()
    layout = replace(with_classes(roles.layout, y, request), is_bags=True, other_names=other_names)
    about = described(request, counted(X[0].shape, y, sizes), notes, sum(missing))
    return Bags(X, y, ids, groups, layout, instance_ids=names, **about)


def empty_bag(name: str) -> str:
    return f"bag {quoted(name)} is empty; give it an instance with values, or remove it"


def refuse_other_widths(widths: list[int], ids: np.ndarray, request: Request) -> None:
    typical = int(np.bincount(widths)[widths].argmax())
    for name, width in zip(ids, widths, strict=True):
        if width != widths[typical]:
            raise request.error(
                f"bag {quoted(name)} has {count(width, 'column')} but bag {quoted(ids[typical])} "
                f"has {widths[typical]}; give every bag the same features, with instances as rows"
            )


def _unify(X: list[Any]) -> None:
    """Give all bags one type, in place so that no second copy of them all is held."""
    dtype = np.result_type(*{bag.dtype for bag in X})
    is_sparse = not any(isinstance(bag, np.ndarray) for bag in X)
    if is_sparse:  # more than half full, it is smaller and faster as an array
        is_sparse = 2 * sum(bag.nnz for bag in X) <= sum(bag.shape[0] for bag in X) * X[0].shape[1]
    for i, bag in enumerate(X):
        X[i] = (bag if is_sparse else as_dense(bag)).astype(dtype, copy=False)
