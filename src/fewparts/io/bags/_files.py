"""A file for each bag: a folder of them, or one alone."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from fewparts.core.checks import as_dense
from fewparts.core.options import option
from fewparts.core.text import file_name, fold, quoted
from fewparts.io._cells import as_text, is_number
from fewparts.io._data import Bags, Layout
from fewparts.io._formats import find_format, open_as
from fewparts.io._rows import Rows, bare_rows, fact
from fewparts.io._sheets import Sheets
from fewparts.io._source import Request
from fewparts.io.arrays._variable import Variable
from fewparts.io.bags._assemble import empty_bag
from fewparts.io.bags._listed import listed_bags, matrix_rows
from fewparts.io.folders._listing import Folder, kind_of
from fewparts.io.schema._from_tables import table_rows
from fewparts.io.schema._ids import Ids, without_extension
from fewparts.io.schema._names import Means, meaning
from fewparts.io.schema._variables import (
    choose_data,
    find_named,
    names_bags,
    no_variable,
    read_vector,
)

FEATURE_NAMES = ("features", "feature", "feats", "embeddings", "embedding")
_PATIENT = re.compile(r"(?i)(?<![^\W_])(TCGA-\w\w-[^\W_]{4}|(patient|case|subject|sub)[ _-]?\d+)")
_PLACE_NAMES = ("coords", "coordinates", "xy", "positions", "locations", "centroids")


def folder_bags(folder: Folder) -> Bags:
    folder.request.refuse_options("a folder of bags", "size", "positive_if_any", "transpose")
    files, request = folder.with_table(folder.data, seeks=True)
    if not files:
        raise request.error("it holds no bags; put a .npy, .h5 or .csv file in it for each bag")
    if "workbook" not in map(kind_of, [*files, request.samples.given if request.samples else ""]):
        request.refuse_options("a folder without workbooks", "sheet")

    # A table among mostly arrays, or a workbook among other files, is a bag only if it is listed.
    sheets, kinds = Sheets(request), Counter(map(kind_of, files))
    usual = ["arrays", *(kind for kind, n in kinds.items() if 2 * n > len(files))]
    listed = Ids(list(sheets.cells()), are_files=True)
    files = [name for name in files if kind_of(name) in usual or listed.find(name)] or files
    # The shortest of name, path and path with extension that tells all the files apart.
    paths = list(map(without_extension, files))
    ids = next(x for x in (list(map(file_name, paths)), paths, files) if len(set(x)) == len(files))
    about = folder.rows(files, request, len(files), "a file for each bag")
    has_classes = not request.samples and len({name.partition("/")[0] for name in files}) > 1
    about = replace(
        about, ids=np.array(ids), unit="bag", declared=about.declared if has_classes else {}
    )
    about, request = with_sheet(about, sheets, request)

    def load(number: int, own: Request) -> Rows:
        kind = find_format(own := replace(own, given=str(request.path / files[number])))
        found = open_as(
            kind, own := replace(own, sheet=own.sheet if kind.name == "workbook" else None)
        )
        if kind.kind == "arrays":
            return _variable_rows(ids[number], found, own)
        if not any(any(map(is_number, table.cells())) for table in found):
            raise own.error(empty_bag(ids[number]))
        return table_rows(found, own)

    return listed_bags(about, load, replace(request, task="classes") if about.declared else request)


def with_sheet(about: Rows, sheets: Sheets, request: Request) -> tuple[Rows, Request]:
    """With the sheet's columns. `bag` may be that of the files' names, or one that joins files."""
    if request.bag and not request.samples_id and sheets.names_files(request.bag, about):
        request = replace(request, bag=None, samples_id=request.bag)
    about, request, _ = sheets.attach(about, request)
    people = [_PATIENT.search(file_name(name)) for name in about.facts[0].texts()]
    if all(people) and not any(meaning(name) & Means.PERSON for name in about.all_names):
        own = fact("patient", [x[0] for x in people if x], "the patient in each name", "person")
        about = replace(about, facts=[*about.facts, own])
    joiner = request.bag or (request.like and request.like.bag_name)
    if joiner and (request.bag or about.matches(joiner)):
        about = replace(
            about, notes=[x.replace("for each bag", "for each part of a bag") for x in about.notes]
        )
    elif joiner:
        about = replace(about, notes=[*about.notes, f"no table gives each file's {quoted(joiner)}"])
    return about, request


def is_place(variable: Variable) -> bool:
    """Whether it holds coordinates, or the corners of boxes."""
    is_named = not set(_PLACE_NAMES).isdisjoint(re.split("[/_]", fold(variable.name)))
    return is_named and variable.is_numeric and min(variable.shape[-2:], default=0) <= 4


def one_bag(variables: list[Variable], request: Request) -> Bags | None:
    """New data for a model of bags, if nothing in it could name several."""
    like, name = request.like, request.path.stem
    if like is None or not like.is_bags or request.bag or find_named(like.bag_name, variables):
        return None
    is_as_wide = any(v.shape[1:] == (like.n_columns,) for v in variables)
    if any(map(names_bags, variables)) or (like.bag_column is not None and is_as_wide):
        return None
    rows = _variable_rows(name, variables, request)
    for v in (v for v in variables if v.is_vector and v.size == len(rows) and not request.variable):
        if 1 < len(set(read_vector(v, request))) < len(rows):
            raise request.error(
                f"no variable is named bag, but {v} could name bags; give {option('bag')} that name"
                f", or {option('variable', rows.form.get('variable_name'))} to read it as one bag"
            )
    if request.needs_labels:
        raise request.error("it is one bag without a label; give a folder with a table of labels")
    request.refuse_options("a single bag", "label", "group", "positive_if_any", "samples")
    about = bare_rows(request, 1, ids=np.array([name]), unit="bag", notes=["the file is one bag"])
    return listed_bags(about, lambda *_: rows, request)


def _variable_rows(name: str, variables: list[Variable], request: Request) -> Rows:
    like = request.like or Layout(1)
    others = [v for v in variables if request.variable or not is_place(v)]
    trained = None if request.variable else find_named(like.variable_name, variables)
    data = trained or choose_data(others, request, FEATURE_NAMES)
    form = {} if data.name == "array" else {"variable_name": data.name}
    return instance_rows(name, data, variables, request, form)


def instance_rows(
    name: str, data: Variable, variables: list[Variable], request: Request, form: dict[str, str]
) -> Rows:
    like = request.like or Layout(1)
    notes = [f"instances in the rows of {quoted(data.name)}"] if form else []
    rows = matrix_rows(data.values(request), name, request, form=form, notes=notes)
    for v in filter(is_place, variables):
        if v.shape[-2:-1] == (len(rows),) and v.size >= 2 * len(rows):
            coordinates = as_dense(v.values(request)).reshape(len(rows), -1)[:, :2]
            rows = replace(rows, coordinates=coordinates.astype(float))
    if not (named := find_named(request.id or like.id_name, variables, data.folder)):
        if request.id:
            problem = no_variable(request.id, "id", variables)
            raise request.error(f"{problem}, or {option('drop')} a column of ids")
        return rows
    if named.is_numeric and named.shape in ((len(rows), 2), (len(rows), 3)):
        ids = np.array([f"({', '.join(as_text(x))})" for x in as_dense(named.values(request))])
    elif len(ids := read_vector(named, request)) != len(rows):
        raise request.error(f"{named} does not fit; give {option('id')} a value for each instance")
    return replace(rows, ids=ids)
