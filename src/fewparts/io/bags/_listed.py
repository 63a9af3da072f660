"""Bags that come as a matrix or a table each, beside rows that describe whole bags."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from statistics import mode
from typing import Any, NamedTuple, cast

import numpy as np

from fewparts.core.checks import as_dense
from fewparts.core.text import count, dimensions, fold, listing, quoted
from fewparts.io._blocks import held_or_mapped
from fewparts.io._cells import row_numbers
from fewparts.io._data import Bags, Places
from fewparts.io._rows import Rows, bare_rows
from fewparts.io._source import Request, Source
from fewparts.io.bags._assemble import assemble, empty_bag
from fewparts.io.bags._members import Members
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
    """`about` has a row for each matrix, and `load` gives that with this number.

    Each is a bag, unless `bag` names what joins several, such as a patient's slides.
    """
    of_bags = tuple(filter(about.matches, request.drop))
    roles = assign(about, replace(request, drop=of_bags, **_OF_INSTANCES))
    if not (about.title or request.bag or (request.like and request.like.bag_name)):
        roles.roles.pop("bag", None)  # files are joined only on request
    choose_rows(roles, _bag_names(roles))
    about, labels, files = roles.rows, roles.text("label"), list[_File]()
    members, names = Members(replace(about, unit="file"), _bag_names(roles), request), about.ids
    ids, are_joined = members.names[members.first], "bag" in roles.roles and not about.title
    if len(ids) < len(about) and not are_joined:
        heading = about.heading(roles.roles["bag"])
        raise request.error(f"{heading} repeats or lacks a name; give each bag its own")
    names = cast(np.ndarray, names if are_joined else ids)
    if (y := to_labels(labels, request, about.place)) is not None:
        roles.remarks += spelling_notes(labels, y)
        y = members.agreed(y, "label")
    groups, parts = find_groups(roles, y, members.group), members.split(np.arange(len(about)))
    own = replace(request, samples=None, needs_labels=False, wants="one bag", **_OF_BAGS)
    own = replace(own, drop=tuple(name for name in request.drop if name not in of_bags))

    def matrix(k: int) -> Any:
        rows, name = load(about.numbers[k] - 1, own), str(names[k])
        if files and not (request.like and request.like.feature_names):
            rows = _in_order_of(files[0].columns.rows, rows, [files[0].name, name], request)
        X, file = _read_file(
            name, rows, replace(own, drop=(*own.drop, *filter(rows.matches, of_bags)))
        )
        files.append(file._replace(columns=files[0].columns) if files else file)
        return X

    def matrices() -> Iterator[Any]:
        for part in parts:
            first, *others = map(matrix, part)
            _refuse_other_widths(files[-len(part) :], request)
            yield np.vstack([as_dense(x) for x in (first, *others)]) if others else first

    X, remaining = held_or_mapped(matrices(), HELD_BYTES), iter(files)
    _refuse_other_widths(files, request)
    roles.remarks += _remarks(files)
    first, by_bag = files[0].columns, [list(islice(remaining, len(part))) for part in parts]
    first.roles = {role: j for role, j in first.roles.items() if role == "id"}
    first.rows, first.remarks = replace(first.rows, notes=()), []
    fields = {x: getattr(roles.layout(), x) for x in ("bag_name", "label_name", "group_name")}
    fields |= {"id_name": first.name_of("id") or request.id, **about.form}
    found = [_joined(x) if are_joined else (x[0].ids, Places(x[0].coordinates)) for x in by_bag]
    instances, places = map(list, zip(*found, strict=True))
    return assemble(
        X, ids, y, groups, instances, places, members.aside(roles), first, roles, **fields
    )


def _bag_names(roles: Columns) -> np.ndarray:
    """A file without one is a bag by itself."""
    names, ids = roles.text("bag"), cast(np.ndarray, roles.rows.ids)
    return ids if names is None else np.where(names == "", ids, names)


class _File(NamedTuple):
    name: str
    columns: Columns  # which only the first keeps, as they hold its values
    size: int
    ids: np.ndarray | None
    coordinates: np.ndarray | None
    widths: tuple[int, int]  # in the file, and of the features
    notes: list[str]


def _joined(files: list[_File]) -> tuple[np.ndarray, Places]:
    """Of one bag."""
    ids = (
        np.strings.add(f"{x.name}: ", row_numbers(x.size) if x.ids is None else x.ids)
        for x in files
    )
    located = [
        np.full((x.size, 2), np.nan) if x.coordinates is None else x.coordinates for x in files
    ]
    coordinates = np.vstack(located) if any(x.coordinates is not None for x in files) else None
    names = np.repeat([x.name for x in files], [x.size for x in files])
    return np.concatenate(list(ids)), Places(coordinates, names)


def _read_file(name: str, rows: Rows, request: Request) -> tuple[Any, _File]:
    id = request.id if rows.ids is None else None
    columns = assign(rows, replace(request, given=rows.source.given, id=id))
    if (bags := columns.text("bag")) is not None and len(set(bags)) > 1:
        heading = rows.heading(columns.roles["bag"])
        raise rows.source.error(f"{heading} names several bags; give this file, not its folder")
    X, ids = feature_values(columns), columns.text("id")
    if ids is None or not (id or len(set(ids)) == len(ids)):
        ids = rows.ids if rows.are_features else np.array(list(map(rows.place, range(len(rows)))))
    widths = (X.width if request.like else rows.width, X.width)
    notes = [*rows.notes, *columns.remarks]
    return X.whole(), _File(name, columns, len(rows), ids, columns.places(), widths, notes)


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


def _refuse_other_widths(files: list[_File], source: Source) -> None:
    widths = [file.widths for file in files]
    typical = files[widths.index(mode(widths))]
    for file in (file for file in files if file.widths != typical.widths):
        raise source.error(
            f"bag {quoted(file.name)} has {count(file.widths[0], 'column')} but bag "
            f"{quoted(typical.name)} has {typical.widths[0]}; give every bag the same features, "
            "with instances as rows"
        )


def _remarks(files: list[_File]) -> list[str]:
    """How they were read, with the files' names for what is not true of all."""
    names = defaultdict(list)
    for file in files:
        for note in file.notes:
            names[note].append(quoted(file.name))
    notes = [
        x if len(own) == len(files) else f"{x} in {listing(own, 4)}" for x, own in names.items()
    ]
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
