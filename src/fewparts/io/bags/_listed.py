"""Bags that come as a matrix or a table each, beside rows that describe whole bags."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from statistics import mode
from typing import Any, NamedTuple

import numpy as np

from fewparts.core.text import count, dimensions, fold, listing, quoted
from fewparts.io._blocks import held_or_mapped
from fewparts.io._data import Bags
from fewparts.io._rows import Rows, bare_rows
from fewparts.io._source import Request, Source
from fewparts.io.bags._assemble import assemble, empty_bag
from fewparts.io.schema._columns import Columns
from fewparts.io.schema._features import feature_values
from fewparts.io.schema._from_arrays import as_floats
from fewparts.io.schema._groups import find_groups
from fewparts.io.schema._labels import spelling_notes, to_labels
from fewparts.io.schema._roles import assign
from fewparts.io.schema._samples import choose_rows

HELD_BYTES = 2**28  # bags beyond these go to a temporary file
_OF_BAGS: dict[str, Any] = {"bag": None, "label": None, "group": None, "where": (), "aside": ()}
_OF_INSTANCES: dict[str, Any] = {"id": None, "keep": (), "columns": (), "wants": "bags"}


def listed_bags(about: Rows, load: Callable[[int, Request], Rows], request: Request) -> Bags:
    """`about` has a row for each bag, and `load` gives the instances of that with this number."""
    of_bags = tuple(filter(about.matches, request.drop))
    roles = assign(about, replace(request, drop=of_bags, **_OF_INSTANCES))
    choose_rows(roles)
    about, labels = roles.rows, roles.text("label")
    ids: Any = roles.text("bag") if about.title and "bag" in roles.roles else about.ids
    if len(set(ids) - {""}) < len(ids):
        heading = about.heading(roles.roles["bag"])
        raise request.error(f"{heading} repeats or lacks a name; give each bag its own")
    y = to_labels(labels, request, about.place)
    groups, bags = find_groups(roles, y), list[_Bag]()
    own = replace(request, samples=None, needs_labels=False, wants="one bag", **_OF_BAGS)
    own = replace(own, drop=tuple(name for name in request.drop if name not in of_bags))

    def matrices() -> Iterator[Any]:
        for number, name in zip(about.numbers, ids, strict=True):
            rows = load(number - 1, own)
            if bags and not (request.like and request.like.feature_names):
                rows = _in_order_of(bags[0].columns.rows, rows, [ids[0], name], request)
            X, bag = _read_bag(rows, own)
            bags.append(bag._replace(columns=bags[0].columns) if bags else bag)
            yield X

    X = held_or_mapped(matrices(), HELD_BYTES)
    _refuse_other_widths([bag.widths for bag in bags], ids, request)
    roles.remarks += [*spelling_notes(labels, y), *_remarks(bags, ids)]
    first = bags[0].columns
    first.roles = {role: j for role, j in first.roles.items() if role == "id"}
    first.rows, first.remarks = replace(first.rows, notes=()), []
    fields = {x: getattr(roles.layout(), x) for x in ("bag_name", "label_name", "group_name")}
    fields |= {"id_name": first.name_of("id") or request.id, **about.form}
    return assemble(X, ids, y, groups, [bag.ids for bag in bags], first, roles, **fields)


class _Bag(NamedTuple):
    columns: Columns  # which only the first keeps, as they hold its values
    ids: np.ndarray | None
    widths: tuple[int, int]  # in the file, and of the features
    notes: list[str]


def _read_bag(rows: Rows, request: Request) -> tuple[Any, _Bag]:
    id = request.id if rows.ids is None else None
    columns = assign(rows, replace(request, given=rows.source.given, id=id))
    if (bags := columns.text("bag")) is not None and len(set(bags)) > 1:
        heading = rows.heading(columns.roles["bag"])
        raise rows.source.error(f"{heading} names several bags; give this file, not its folder")
    X, ids = feature_values(columns), columns.text("id")
    if ids is None or not (id or len(set(ids)) == len(ids)):
        ids = rows.ids if rows.are_features else np.array(list(map(rows.place, range(len(rows)))))
    widths = (X.width if request.like else rows.width, X.width)
    return X.whole(), _Bag(columns, ids, widths, [*rows.notes, *columns.remarks])


def _in_order_of(first: Rows, rows: Rows, ids: list[str], request: Request) -> Rows:
    """A bag with its named columns in the first bag's order."""
    wanted, names = (list(map(fold, each.names or ())) for each in (first, rows))
    if names == wanted or rows.width != first.width or first.are_features or rows.are_features:
        return rows
    if sorted(names) != sorted(wanted) or len(set(names)) < len(names):
        odd = "".join(f" (only one has {quoted(x)})" for x in sorted(set(names) ^ set(wanted))[:1])
        bags = " and ".join(map(quoted, ids))
        raise request.error(f"bags {bags} differ in their headers{odd}; give every file the same")
    order = [names.index(name) for name in wanted]
    words = rows.words._replace(columns=np.argsort(order)[rows.words.columns])
    rows = replace(rows, values=rows.values.columns(order), names=first.names, index=first.index)
    return replace(rows, texts={order.index(j): x for j, x in rows.texts.items()}, words=words)


def _refuse_other_widths(widths: list[tuple[int, int]], ids: np.ndarray, source: Source) -> None:
    typical = widths.index(usual := mode(widths))
    for name, width in zip(ids, widths, strict=True):
        if width != usual:
            raise source.error(
                f"bag {quoted(name)} has {count(width[0], 'column')} but bag {quoted(ids[typical])}"
                f" has {usual[0]}; give every bag the same features, with instances as rows"
            )


def _remarks(bags: list[_Bag], ids: np.ndarray) -> list[str]:
    """How they were read, with the bags' names for what is not true of all."""
    names = defaultdict(list)
    for bag, name in zip(bags, ids, strict=True):
        for note in bag.notes:
            names[note].append(quoted(name))
    notes = [x if len(own) == len(ids) else f"{x} in {listing(own, 4)}" for x, own in names.items()]
    return notes if len(notes) <= 8 else [*notes[:7], f"{len(notes) - 7} more such remarks"]


def matrix_rows(array: Any, name: str, request: Request, **fields: Any) -> Rows:
    if 0 in array.shape:
        raise request.error(empty_bag(name))
    if array.ndim == 1 or (array.ndim == 3 and array.shape[0] == 1):  # one instance; a batch of 1
        array = array.reshape(-1, array.shape[-1])
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise request.error(
            f"bag {quoted(name)} is {dimensions(array.shape)} {array.dtype.name}; "
            "save it as a matrix of real numbers with a row for each instance"
        )
    return bare_rows(request, as_floats(array, request), are_features=True, **fields)
