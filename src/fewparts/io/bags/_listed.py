"""Bags that come as a matrix each: in a folder, a MATLAB cell array, a stack, or one file."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from statistics import mode
from typing import Any

import numpy as np

from fewparts.core.checks import as_dense
from fewparts.core.options import option
from fewparts.core.text import count, dimensions, file_name, fold, listing, quoted
from fewparts.io._blocks import held_or_mapped
from fewparts.io._cells import as_text, is_number
from fewparts.io._data import Bags, Layout
from fewparts.io._formats import find_format, open_as
from fewparts.io._rows import Rows, bare_rows
from fewparts.io._source import Request
from fewparts.io.arrays._variable import Variable
from fewparts.io.bags._assemble import assemble, empty_bag
from fewparts.io.folders._listing import Folder, kind_of
from fewparts.io.schema._columns import Columns
from fewparts.io.schema._features import feature_values
from fewparts.io.schema._from_arrays import as_floats
from fewparts.io.schema._from_tables import table_rows
from fewparts.io.schema._groups import find_groups
from fewparts.io.schema._join import Ids, without_extension
from fewparts.io.schema._labels import spelling_notes, to_labels
from fewparts.io.schema._samples import choose_rows
from fewparts.io.schema._sheets import Sheets
from fewparts.io.schema._variables import (
    choose_data,
    find_named,
    names_bags,
    no_variable,
    read_vector,
    stem_of,
)

HELD_BYTES = 2**28  # bags beyond these go to a temporary file
_FEATURE_NAMES = ("features", "feature", "feats", "embeddings", "embedding")
_OF_BAGS: dict[str, Any] = {"bag": None, "label": None, "group": None, "where": (), "aside": ()}


def listed_bags(about: Rows, load: Callable[[int, Request], Rows], request: Request) -> Bags:
    """`about` has a row for each bag, and `load` gives the instances of that with this number."""
    is_about = {name: bool(about.matches(name)) for name in request.drop}
    own: dict[str, Any] = {"id": None, "keep": (), "columns": (), "wants": "bags"}
    roles = Columns(about, replace(request, drop=tuple(filter(is_about.get, request.drop)), **own))
    notes = choose_rows(roles)
    about, labels, names = roles.rows, roles.text("label"), roles.text("bag")
    ids = about.ids if names is None or not about.title else names
    assert ids is not None
    if len(set(ids) - {""}) < len(ids):
        raise request.error(
            f"{about.heading(roles.roles['bag'])} repeats or lacks a name; give each bag its own"
        )
    y = to_labels(labels, request, about.place)
    groups, group_notes = find_groups(roles, y)
    drop = tuple(name for name in request.drop if not is_about[name])
    request = replace(
        request, drop=drop, samples=None, needs_labels=False, wants="one bag", **_OF_BAGS
    )
    parts, instance_ids, remarks = list[Columns](), [], defaultdict(list)

    def matrices() -> Iterator[Any]:
        for number, name in zip(about.numbers, ids, strict=True):
            rows = load(number - 1, request)
            rows = _in_order_of(parts[0].rows, rows, (ids[0], name), request) if parts else rows
            columns = Columns(
                rows,
                replace(
                    request,
                    given=rows.source.given,
                    id=None if rows.ids is not None else request.id,
                ),
            )
            if "bag" in columns.roles and len(set(rows.text(columns.roles["bag"]))) > 1:
                heading = rows.heading(columns.roles["bag"])
                raise rows.source.error(
                    f"{heading} names several bags; give this file alone, not its folder"
                )
            X, value_notes = feature_values(columns)
            instance_ids.append(_instance_ids(columns))
            for note in (*rows.notes, *value_notes):
                remarks[note].append(quoted(name))
            widths.append((X.width if request.like else rows.width, X.width))
            parts[1:] = [columns] if not parts else []
            yield X.whole()

    widths: list[tuple[int, int]] = []
    X = held_or_mapped(matrices(), HELD_BYTES)
    typical = widths.index(mode(widths))
    for name, width in zip(ids, widths, strict=True):
        if width != widths[typical]:
            raise roles.request.error(
                f"bag {quoted(name)} has {count(width[0], 'column')} but bag {quoted(ids[typical])} "
                f"has {widths[typical][0]}; give every bag the same features, with instances as rows"
            )
    told = [x if len(own) == len(X) else f"{x} in {listing(own, 4)}" for x, own in remarks.items()]
    notes += [*spelling_notes(labels, y), *group_notes, *told[:8]]
    notes += [f"{len(told) - 8} more such remarks"] * (len(told) > 8)
    first = parts[0]
    first.rows, first.roles = (
        replace(first.rows, notes=()),
        {x: j for x, j in first.roles.items() if x == "id"},
    )
    fields = {"id_name": first.name_of("id") or request.id, **about.form}
    return assemble(X, ids, y, groups, instance_ids, first, notes, roles, **fields)


def _instance_ids(columns: Columns) -> np.ndarray | None:
    rows, ids = columns.rows, columns.text("id")
    if ids is not None and (columns.request.id or len(set(ids)) == len(ids)):
        return ids
    return rows.ids if rows.are_features else np.array(list(map(rows.place, range(len(rows)))))


def _in_order_of(first: Rows, rows: Rows, ids: tuple[str, str], request: Request) -> Rows:
    """A bag with its named columns in the first bag's order."""
    wanted, names = (list(map(fold, each.names or ())) for each in (first, rows))
    is_matched = request.like and request.like.feature_names  # each with the training data
    if (
        names == wanted
        or is_matched
        or rows.width != first.width
        or (first.are_features or rows.are_features)
    ):
        return rows
    if sorted(names) != sorted(wanted) or len(set(names)) < len(names):
        odd = "".join(f" (only one has {quoted(x)})" for x in sorted(set(names) ^ set(wanted))[:1])
        raise request.error(
            f"bags {quoted(ids[0])} and {quoted(ids[1])} differ in their headers{odd}; give every file the same one"
        )
    order = [names.index(name) for name in wanted]
    words = rows.words._replace(columns=np.argsort(order)[rows.words.columns])
    texts = {order.index(j): cells for j, cells in rows.texts.items()}
    return replace(
        rows,
        values=rows.values.columns(order),
        names=first.names,
        texts=texts,
        words=words,
        index=first.index,
    )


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


def _file_rows(name: str, request: Request) -> Rows:
    kind = find_format(request)
    request = replace(request, sheet=request.sheet if kind.name == "workbook" else None)
    found = open_as(kind, request)
    if kind.kind == "arrays":
        return _variable_rows(name, found, request)
    if not any(is_number(x) for table in found for line in table.lines() for x in line.cells):
        raise request.error(empty_bag(name))
    return table_rows(found, request)


def _variable_rows(name: str, variables: list[Variable], request: Request) -> Rows:
    like = request.like or Layout(1)
    others = [
        v for v in variables if request.variable or stem_of(v.name) not in ("coords", "coordinates")
    ]
    trained = find_named(like.variable_name, variables)
    data = (
        trained
        if trained and not request.variable
        else choose_data(others, request, _FEATURE_NAMES)
    )
    form = {} if data.name == "array" else {"variable_name": data.name}
    notes = [f"instances in the rows of {quoted(data.name)}"] * bool(form)
    rows = matrix_rows(data.values(request), name, request, form=form, notes=notes)
    if not (named := find_named(request.id or like.id_name, variables, data.folder)):
        if request.id:
            raise request.error(
                f"{no_variable(request.id, 'id', variables)}, or {option('drop')} a column of ids"
            )
        return rows
    if named.is_numeric and named.shape in ((len(rows), 2), (len(rows), 3)):
        ids = np.array([f"({', '.join(as_text(x))})" for x in as_dense(named.values(request))])
    elif len(ids := read_vector(named, request)) != len(rows):
        raise request.error(
            f"{named} does not fit; give {option('id')} one value for each instance"
        )
    return replace(rows, ids=ids)


def folder_bags(folder: Folder) -> Bags:
    folder.request.refuse_options("a folder of bags", "size", "positive_if_any", "transpose")
    files, request = folder.with_table(folder.data, seeks=True)
    if not files:
        raise request.error("it holds no bags; put a .npy, .h5 or .csv file in it for each bag")
    if "workbook" not in map(kind_of, [*files, request.samples.given if request.samples else ""]):
        request.refuse_options("a folder without workbooks", "sheet")
    if request.samples:  # then `bag` is its column of the files' names
        request = replace(request, bag=None, samples_id=request.samples_id or request.bag)
    # A table among mostly arrays, or a workbook among other files, is a bag only if it is listed.
    sheets, kinds = Sheets(request), Counter(map(kind_of, files))
    listed = Ids(list(sheets.cells()), are_files=True)
    files = [
        x
        for x in files
        if 2 * kinds[kind_of(x)] > len(files) or kind_of(x) == "arrays" or listed.find(x)
    ]
    # The shortest of name, path and path with extension that tells all the files apart.
    paths = list(map(without_extension, files))
    ids = next(x for x in (list(map(file_name, paths)), paths, files) if len(set(x)) == len(files))
    about = folder.rows(
        files, request, ids=np.array(ids), unit="bag", notes=["a file for each bag"]
    )
    if request.samples or len({x.partition("/")[0] for x in files}) < 2:
        about = replace(about, declared={})
    about, request, _ = sheets.attach(about, request)
    request = replace(request, task="classes") if about.declared else request
    return listed_bags(
        about,
        lambda i, own: _file_rows(ids[i], replace(own, given=str(request.path / files[i]))),
        request,
    )


def one_bag(variables: list[Variable], request: Request) -> Bags | None:
    """New data for a model of bags, if nothing in it could name several."""
    like, name = request.like, request.path.stem
    if like is None or not like.is_bags or request.bag or find_named(like.bag_name, variables):
        return None
    if any(
        names_bags(v) or (like.bag_column is not None and v.shape[1:] == (like.n_columns,))
        for v in variables
    ):
        return None
    rows = _variable_rows(name, variables, request)
    for v in variables if request.variable is None else ():
        if (
            v.is_vector
            and v.size == len(rows)
            and 1 < len(set(read_vector(v, request))) < len(rows)
        ):
            raise request.error(
                f"no variable is named bag, but {v} could name bags; give {option('bag')} that name, "
                f"or {option('variable', rows.form.get('variable_name'))} to read the file as one bag"
            )
    if request.needs_labels:
        raise request.error("it is one bag without a label; give a folder with a table of labels")
    request.refuse_options(
        "a single bag", "label", "group", "positive_if_any", "encoding", "samples"
    )
    about = bare_rows(request, 1, ids=np.array([name]), unit="bag", notes=["the file is one bag"])
    return listed_bags(about, lambda *_: rows, request)
