"""Gather rows into bags, and give each bag the label and the group of its rows."""

import re

import numpy as np

from fewparts.core.options import option
from fewparts.core.text import fold, listing, quoted
from fewparts.io._data import Bags, Places
from fewparts.io._source import Request
from fewparts.io.bags._assemble import assemble
from fewparts.io.bags._leak import find_positive
from fewparts.io.bags._members import Members
from fewparts.io.schema._columns import Columns
from fewparts.io.schema._features import feature_values
from fewparts.io.schema._groups import find_groups
from fewparts.io.schema._labels import (
    are_errors,
    spelling_notes,
    to_labels,
    without_unknowns,
)
from fewparts.io.schema._samples import choose_rows

_SLIDE = re.compile(r"(?i)(slide|wsi|image|fov|file)([ _.-]?(id|name))?")


def to_bags(columns: Columns) -> Bags:
    request, like = columns.request, columns.request.like
    if "bag" not in columns.roles:
        _check_one_bag(columns)
        columns.remarks.append("no bag column, so the file is one bag")

    def bags() -> np.ndarray:
        found = columns.text("bag")
        return np.full(len(columns.rows), request.path.stem) if found is None else found

    choose_rows(columns, bags())
    rows, texts = columns.rows, bags()
    if unnamed := np.flatnonzero((without_unknowns(texts) == "") | are_errors(texts)).tolist():
        raise request.error(f"{rows.place(unnamed[0])} has no bag; fill it in or remove it")
    members = Members(rows, texts, request)
    if_any = rows.labels_instances or request.positive_if_any or bool(like and like.positive_if_any)
    y, notes = _bag_labels(columns.text("label"), members, if_any, request)
    columns.remarks += [*notes, *spelling_notes(texts, members.names)]
    groups = find_groups(columns, y, members.group)
    X, ids = members.split(feature_values(columns).whole()), members.names[members.first]
    instances = _instance_ids(columns, members)
    slides = [
        j
        for j in columns.others()
        if _SLIDE.fullmatch(rows.all_names[j]) and j != columns.roles.get("bag")
    ]
    located = columns.places(), rows.text(slides[0]) if slides else None
    places = list(
        map(Places, *([None] * len(X) if x is None else members.split(x) for x in located))
    )
    found = X, ids, y, groups, instances, places, members.aside(columns)
    return assemble(*found, columns, columns, positive_if_any=if_any)


def _check_one_bag(columns: Columns) -> None:
    """New data without a bag column is one bag, unless it may hold that column under a new name."""
    rows, request, roles, bag = columns.rows, columns.request, columns.roles, option("bag")
    like, names, ids = request.like, rows.names, columns.text("id")
    if like is None:
        hint = (
            f"give {bag} one of {listing(map(quoted, names))}"
            if names
            else f"give {bag} its number"
        )
        hint = "write qid:BAG after each label" if "first_index" in rows.form else hint
        raise request.error(f"its rows name no bags, as no column or variable is named bag; {hint}")
    known = set(map(fold, [*like.other_names, *request.named]))
    named = {
        *columns.unwanted,
        *(j for x, j in roles.items() if x == "label" or getattr(request, x)),
    }
    named.update([roles["id"]] if ids is not None and len(set(ids)) == len(rows) else ())
    for j in columns.others():
        if names and names[j] and j not in named and fold(names[j]) not in known:
            raise request.error(
                f"it has no bag column, but a new {rows.heading(j)}; name that with {bag}, or with "
                f"{option('drop')} to read the file as one bag"
            )
    varies = {role for role, j in roles.items() if len(set(rows.text(j))) > 1}
    if varies & (
        {"group"} if like.positive_if_any or request.positive_if_any else {"group", "label"}
    ):
        problem = "it has no bag column, and its rows differ in label or group"
        raise request.error(f"{problem}; add that column, or name it with {bag}")


def _bag_labels(
    texts: np.ndarray | None, members: Members, if_any: bool, request: Request
) -> tuple[np.ndarray | None, list[str]]:
    if (y := to_labels(texts, request, members.rows.place)) is None:
        return None, []
    if (problem := members.disagreement(y, "label")) is None:
        return y[members.first], spelling_notes(texts, y)
    positive = find_positive(classes := np.unique(y))
    if if_any and positive is not None:
        is_positive = np.bincount(members.bag, weights=y == classes[positive]) > 0
        note = f"a bag is {quoted(str(classes[positive]))} if any of its instances is"
        return classes[np.where(is_positive, positive, 1 - positive)], [note]
    if request.like and not (request.needs_labels or request.positive_if_any) and len(classes) == 2:
        return None, [f"ignored the labels, as {problem}"]
    flag = option("positive_if_any", True)
    if len(classes) > 2:
        remedy = (
            "give all rows of a bag its label"
            + f", as {flag} needs two classes" * request.positive_if_any
        )
    elif positive is None:
        remedy = (
            "if these label the instances, write the positive one as 1 and the other as 0, since "
            f"their names do not tell, and give {flag}"
        )
    else:
        name = quoted(str(classes[positive]))
        remedy = (
            f"if these label the instances, add {flag} to call a bag {name} when any of its rows is"
        )
    raise request.error(f"{problem}; {remedy}")


def _instance_ids(columns: Columns, members: Members) -> list[np.ndarray]:
    rows, texts = columns.rows, columns.text("id")
    if texts is not None and not np.array_equal(texts, members.texts):
        ids = members.split(texts)
        # A column such as slide_id is taken for an id by its name, yet tells no instances apart.
        if columns.request.id or all(len({*part.tolist()} - {""}) == len(part) for part in ids):
            return ids
    if (np.diff(rows.numbers) == 0).any():  # a whole bag stands in one row of the file
        return []
    return members.split(np.array(list(map(rows.place, range(len(rows))))))
