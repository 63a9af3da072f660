"""The rows that a reader has parsed, before they become samples or are gathered into bags."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from fewparts.core.options import option
from fewparts.io._amounts import task_notes, to_targets
from fewparts.io._columns import Columns
from fewparts.io._groups import is_the_label
from fewparts.io._labels import row_numbers, to_groups, with_classes
from fewparts.io._leaks import find_leaks
from fewparts.io._messages import counted, described, spelling_notes
from fewparts.io._roles import Roles
from fewparts.io._samples import Layout, Request, Samples


@dataclass(frozen=True)
class Rows:
    X: Any
    texts: dict[str, np.ndarray]  # for each role that is filled, a text a row
    columns: Columns
    layout: Layout
    numbers: Sequence[int] | np.ndarray  # where each row stands in the file
    notes: list[str]
    unit: str = "row"  # what the numbers count
    labels_instances: bool = False  # by the format's custom, a bag is positive if any row is
    aside: dict[str, np.ndarray] = field(default_factory=dict)
    skipped: Sequence[int] = ()  # the numbers of a table's rows that are no samples
    set_aside: Sequence[int] = ()  # those of them that were parsed, and proved totals or captions
    keys: dict[str, np.ndarray] = field(default_factory=dict)  # by name, what may hold groups
    decimal: str = "."

    def place(self, row: int) -> str:
        return f"{self.unit} {self.numbers[row]}"

    @property
    def targets(self) -> Callable[..., np.ndarray | None]:
        """`to_targets`, for a label that stands beside these features."""
        return partial(to_targets, name=self.layout.label_name, decimal=self.decimal)

    def leaks(self, y: np.ndarray | None, request: Request) -> dict[int, str]:
        """New data has the training data's features, and an image has all its pixels."""
        if request.like or self.layout.image_shape:
            return {}
        return find_leaks(self.X, y, self.layout.feature_names, self.layout.label_name)


def count_missing(X: Any) -> int:
    values = X if isinstance(X, np.ndarray) else X.data
    has_any = values.size and np.isnan(values.max())  # cheaper than a mask
    return int(np.count_nonzero(np.isnan(values))) if has_any else 0


def to_samples(rows: Rows, request: Request) -> Samples:
    request.refuse_options(f"plain samples (name the bags with {option('bag')})", "positive_if_any")
    texts, roles = rows.texts, Roles(rows.columns, rows.layout, rows.notes)
    y = rows.targets(texts.get("label"), request, rows.place)
    named = texts.get("group", texts.get("bag"))
    groups = to_groups(named, request, rows.place)
    notes = spelling_notes(texts.get("label"), y) + spelling_notes(named, groups)
    notes += task_notes(y, request)
    if request.seeks_groups and groups is not None and is_the_label(groups, y):
        groups = None
        roles.forget_group()
    groups = roles.find_groups(groups, rows.keys, y, request)
    ids, name = texts.get("id"), roles.layout.group_name or ""
    if ids is None and name in rows.columns.keys:  # then the groups name the samples too
        ids = rows.keys[name]
        roles.layout = replace(roles.layout, id_name=name, id_column=rows.columns.keys[name])
    (X,) = roles.leave_out(rows.leaks(y, request), [rows.X])
    return Samples(
        X=X,
        y=y,
        ids=row_numbers(X.shape[0]) if ids is None else ids,
        groups=groups,
        layout=with_classes(roles.layout, y, request),
        aside=rows.aside,
        words=rows.columns.words(),
        **described(request, counted(X.shape, y), roles.notes + notes, count_missing(X)),
    )
