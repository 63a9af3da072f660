"""Gather rows into bags, and give each bag the label and the group of its rows."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from fewparts.core.options import option
from fewparts.core.text import fold
from fewparts.io._bags._assemble import assemble
from fewparts.io._bags._positive import find_positive
from fewparts.io._columns import ROLES
from fewparts.io._labels import (
    are_errors,
    as_names,
    composed,
    to_groups,
    to_labels,
    without_unknowns,
)
from fewparts.io._messages import listing, quoted, spelling_notes
from fewparts.io._rows import Rows
from fewparts.io._samples import Bags, Request


@dataclass(frozen=True)
class _Membership:
    ids: np.ndarray  # of the bags, in order of first appearance
    first: np.ndarray  # each bag's first row
    bag: np.ndarray  # each row's bag

    @classmethod
    def of(cls, names: np.ndarray) -> "_Membership":
        _, first, codes = np.unique(names, return_index=True, return_inverse=True)
        starts = np.sort(first)
        return cls(names[starts], starts, np.searchsorted(starts, first)[codes])

    def split(self, values: Any) -> list[Any]:
        """Each bag's part of the values, as views of one array."""
        if (np.diff(self.bag) < 0).any():
            values = values[np.argsort(self.bag, kind="stable")]
        ends = np.cumsum(np.bincount(self.bag))
        return [values[start:end] for start, end in pairwise([0, *ends])]

    def disagreement(self, values: np.ndarray, role: str, rows: Rows) -> str | None:
        """Where two rows of a bag first differ, in words."""
        odd = np.flatnonzero(values != values[self.first][self.bag])
        if not odd.size:
            return None
        bag = self.bag[odd[0]]
        one, other = (
            f"{quoted(str(values[i]))} in {rows.place(i)}" for i in (self.first[bag], odd[0])
        )
        spellings = dict.fromkeys(composed(rows.texts["bag"][[self.first[bag], odd[0]]]).tolist())
        name = " or ".join(map(quoted, spellings))
        name += f" (one bag without {option('exact_names', True)})" * (len(spellings) > 1)
        return f"bag {name} has the {role} {one} but {other}"

    def of_bags(self, keys: dict[str, np.ndarray], request: Request) -> dict[str, np.ndarray]:
        """Those of the keys that have one value in each bag, with that value."""
        names = {name: as_names(cells, "group", request) for name, cells in keys.items()}
        return {
            name: cells[self.first]
            for name, cells in names.items()
            if np.array_equal(cells, cells[self.first][self.bag])
        }


def to_bags(rows: Rows, request: Request) -> Bags:
    if "bag" not in rows.texts:
        rows = _as_one_bag(rows, request)
    is_unnamed = (without_unknowns(rows.texts["bag"]) == "") | are_errors(rows.texts["bag"])
    if (unnamed := np.flatnonzero(is_unnamed)).size:
        raise request.error(f"{rows.place(unnamed[0])} has no bag; fill it in or remove it")
    names = as_names(rows.texts["bag"], "bag", request)
    members = _Membership.of(names)
    if request.positive_if_any or (request.like and request.like.positive_if_any):
        rows = replace(rows, labels_instances=True)
    y, notes = _bag_labels(rows, members, request)
    groups = to_groups(rows.texts.get("group"), request, rows.place)
    if groups is not None and (problem := members.disagreement(groups, "group", rows)):
        raise request.error(f"{problem}; give each bag one group, and a name of its own")
    return assemble(
        members.split(rows.X),
        members.ids,
        request,
        y=y,
        groups=None if groups is None else groups[members.first],
        instance_ids=_instance_ids(rows, members, request),
        columns=rows.columns,
        layout=replace(rows.layout, positive_if_any=rows.labels_instances),
        notes=[
            *rows.notes,
            *notes,
            *spelling_notes(rows.texts["bag"], names),
            *spelling_notes(rows.texts.get("group"), groups),
        ],
        keys=members.of_bags(rows.keys, request),
    )


def _as_one_bag(rows: Rows, request: Request) -> Rows:
    """New data without a bag column is one bag, unless it may hold that column under a new name."""
    like, columns = request.like, rows.columns
    if like is None:
        hint = f"one of {listing(map(quoted, columns.names))}" if columns.names else "its number"
        raise request.error(f"no column or variable is named bag; give {option('bag')} {hint}")
    known = {fold(name) for name in like.other_names}
    named = {columns.find(name, "drop", request) for name in request.drop}
    named |= {j for role, j in columns.roles.items() if role == "label" or getattr(request, role)}
    if "id" in rows.texts and len(set(rows.texts["id"].tolist())) == len(rows.numbers):
        named.add(columns.roles.get("id", -1))
    names = columns.names or ()
    for j in columns.others():
        if names and names[j] and j not in named and fold(names[j]) not in known:
            raise request.error(
                f"it has no bag column, but a new {columns.title(j)}; name that with "
                f"{option('bag')}, or with {option('drop')} to read the file as one bag"
            )
    varies = {role for role in ROLES if len(set(rows.texts.get(role, ()))) > 1}
    if "group" in varies or (
        "label" in varies and not (like.positive_if_any or request.positive_if_any)
    ):
        raise request.error(
            "it has no bag column, and its rows differ in label or group; add that column, "
            f"or name it with {option('bag')}"
        )
    texts = rows.texts | {"bag": np.full(len(rows.numbers), request.path.stem)}
    return replace(rows, texts=texts, notes=[*rows.notes, "no bag column, so the file is one bag"])


def _bag_labels(
    rows: Rows, members: _Membership, request: Request
) -> tuple[np.ndarray | None, list[str]]:
    y = to_labels(rows.texts.get("label"), request, rows.place)
    if y is None:
        return None, []
    problem = members.disagreement(y, "label", rows)
    if problem is None:
        return y[members.first], spelling_notes(rows.texts["label"], y)
    classes = np.unique(y)
    positive = find_positive(classes)
    if rows.labels_instances and positive is not None:
        is_positive = np.bincount(members.bag, weights=y == classes[positive]) > 0
        note = f"a bag is {quoted(str(classes[positive]))} if any of its instances is"
        return classes[np.where(is_positive, positive, 1 - positive)], [note]
    is_for_prediction = request.like and not request.needs_labels and not request.positive_if_any
    if is_for_prediction and len(classes) == 2:
        return None, [f"ignored the labels, as {problem}"]
    if_any = option("positive_if_any", True)
    if len(classes) > 2:
        remedy = "give all rows of a bag its label"
        remedy += f", as {if_any} needs two classes" * request.positive_if_any
    elif positive is None:
        remedy = (
            "if these label the instances, write the positive one as 1 and the other as 0, since "
            f"their names do not tell, and give {if_any}"
        )
    else:
        remedy = (
            f"if these label the instances, add {if_any} to call a bag "
            f"{quoted(str(classes[positive]))} when any of its rows is"
        )
    raise request.error(f"{problem}; {remedy}")


def _instance_ids(rows: Rows, members: _Membership, request: Request) -> list[np.ndarray]:
    if "id" in rows.texts and not np.array_equal(rows.texts["id"], rows.texts["bag"]):
        ids = members.split(rows.texts["id"])
        # A column such as slide_id is taken for an id by its name, yet tells no instances apart.
        if request.id or all(len({*part.tolist()} - {""}) == len(part) for part in ids):
            return ids
    if len(set(rows.numbers)) < len(rows.numbers):  # a whole bag stands in one row of the file
        return []
    return members.split(np.array([rows.place(i) for i in range(len(rows.numbers))]))
