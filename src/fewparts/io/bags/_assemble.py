"""The checks and the summary that bags of every format go through."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np

from fewparts.core.checks import as_dense
from fewparts.core.options import option
from fewparts.core.text import count, quoted
from fewparts.io._blocks import Blocks
from fewparts.io._cells import row_numbers
from fewparts.io._data import Bags
from fewparts.io.bags._leak import find_bag_leaks, refuse_instance_labels
from fewparts.io.schema._amounts import holds_amounts
from fewparts.io.schema._columns import Columns
from fewparts.io.schema._features import count_missing
from fewparts.io.schema._labels import with_classes
from fewparts.io.schema._samples import counted


def assemble(
    X: list[Any],
    ids: np.ndarray,
    y: np.ndarray | None,
    groups: np.ndarray | None,
    instance_ids: Sequence[np.ndarray | None],
    columns: Columns,
    notes: list[str],
    about: Columns | None = None,
    **fields: Any,
) -> Bags:
    """Finish bags of one width. In a bag without `instance_ids`, instances count from 1.

    `about` has the roles of what describes whole bags, if that is not among the `columns`.
    """
    request, rows = (about or columns).request, columns.rows

    def gaps() -> list[int]:
        place = "instance {}".format
        return [
            count_missing(
                bag, columns.features, lambda i: place(i + 1), f"bag {quoted(name)}", request
            )
            for bag, name in zip(X, ids, strict=True)
        ]

    for name, bag, n_missing in zip(ids, X, missing := gaps(), strict=True):
        if n_missing == math.prod(bag.shape):
            raise request.error(empty_bag(name))
    _unify(X)
    _refuse_amounts(y, about or columns)
    if request.like is None:
        refuse_instance_labels(X, y, columns, request)
        names = rows.names and [rows.names[j] for j in columns.features]
        if leaks := find_bag_leaks(X, y, names, (about or columns).name_of("label")):
            left = columns.leave_out(leaks)
            X = [Blocks.of(bag).columns(left).whole() for bag in X]
            missing = gaps()
    sizes = [bag.shape[0] for bag in X]
    numbers, given = row_numbers(max(sizes)), zip_longest(instance_ids, sizes)
    fields |= {f"{x}_name": about.name_of(x) for x in ("bag", "label", "group") if about} | fields
    other_names = tuple(rows.names[j] for j in columns.others()) if rows.names else ()
    layout = replace(
        with_classes(columns.layout(), y, request), is_bags=True, other_names=other_names, **fields
    )
    notes = [*(about.notes() if about else ()), *columns.notes(), *notes]
    notes += [count(sum(missing), "missing value")] * any(missing)
    instances = [numbers[:size] if own is None else own for own, size in given]
    counts = counted(X[0].shape, y, sizes)
    return Bags(
        X, y, ids, groups, layout, request.given, counts, tuple(notes), request.like, instances
    )


def empty_bag(name: str) -> str:
    return f"bag {quoted(name)} is empty; give it an instance with values, or remove it"


def _refuse_amounts(y: np.ndarray | None, columns: Columns) -> None:
    """Stop before training takes each value of a measurement for a class."""
    request = columns.request
    if (
        y is not None
        and (request.needs_labels or request.task)
        and holds_amounts(y.astype(str), columns.name_of("label"), request)
    ):
        raise request.error(
            f"{columns.rows.heading(columns.roles['label'])} holds amounts, but bags can only be "
            f"classified; name the classes with {option('label')}, or give "
            f"{option('task', 'classes')} if each number is one"
        )


def _unify(X: list[Any]) -> None:
    """Give all bags one type, in place so that no second copy of them all is held."""
    dtype = np.result_type(*{bag.dtype for bag in X})
    is_sparse = not any(isinstance(bag, np.ndarray) for bag in X)
    if is_sparse:  # more than half full, it is smaller and faster as an array
        is_sparse = 2 * sum(bag.nnz for bag in X) <= sum(bag.shape[0] for bag in X) * X[0].shape[1]
    for i, bag in enumerate(X):
        X[i] = (bag if is_sparse else as_dense(bag)).astype(dtype, copy=False)
