"""Read a file that holds the instances of one bag."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewparts.core.checks import as_dense
from fewparts.core.options import option
from fewparts.core.text import fold
from fewparts.io._arrays import load_variable, read_vector
from fewparts.io._bags._assemble import assemble, empty_bag
from fewparts.io._bags._matrices import as_instances, bare_columns, features_of
from fewparts.io._columns import Columns
from fewparts.io._formats import find_format, list_variables
from fewparts.io._header import is_number
from fewparts.io._labels import as_text
from fewparts.io._messages import quoted
from fewparts.io._samples import Bags, Request
from fewparts.io._table_file import read_cells
from fewparts.io._text import read_lines, to_text
from fewparts.io._variables import Variable, choose_data, find_named, no_variable

_FEATURE_NAMES = ("features", "feature", "feats", "embeddings", "embedding")
_PLACE_NAMES = ("coords", "coordinates")


@dataclass(frozen=True)
class BagFile:
    X: Any
    columns: Columns
    instance_ids: np.ndarray | None
    variable: str | None = None
    remarks: tuple[str, ...] = ()  # on the header of a table, and rows that were passed over

    def notes(self) -> list[str]:
        where = [f"instances in the rows of {quoted(self.variable)}"] if self.variable else []
        roles = {role: j for role, j in self.columns.roles.items() if role == "id"}
        return where + replace(self.columns, roles=roles).notes()


def read_bag_file(name: str, request: Request) -> BagFile:
    request = replace(request, bag=None, label=None, group=None, needs_labels=False)
    variables = list_variables(find_format(request), request)
    return (
        _from_table(name, request) if variables is None else _from_array(name, variables, request)
    )


def is_one_bag(variables: list[Variable], request: Request) -> bool:
    """Whether new data for a model of bags has nothing that could name several bags."""
    like = request.like
    if like is None or not like.is_bags or request.bag is not None:
        return False
    has_column = like.bag_column is not None and any(
        v.shape[1:] == (like.n_columns,) for v in variables
    )
    trained = like.bag_name and find_named(like.bag_name, variables)
    return not (has_column or trained or any(v.names_bags for v in variables))


def read_one_bag(variables: list[Variable], request: Request) -> Bags:
    name = request.path.stem
    file = _from_array(name, variables, request)
    n_instances = file.X.shape[0]
    vectors = [v for v in variables if v.is_vector and max(v.shape, default=0) == n_instances]
    for variable in vectors if request.variable is None and n_instances > 1 else ():
        if 1 < len(set(read_vector(variable, "bag", request))) < n_instances:
            raise request.error(
                f"no variable is named bag, but {variable} could name bags; give {option('bag')} "
                f"that name, or {option('variable', file.variable)} to read the file as one bag"
            )
    if request.needs_labels:
        raise request.error("it is one bag without a label; give a folder with a table of labels")
    request.refuse_options("a single bag", "label", "group", "positive_if_any", "encoding")
    return assemble(
        [file.X],
        np.array([name]),
        request,
        instance_ids=[file.instance_ids],
        columns=file.columns,
        layout=replace(file.columns.layout(), variable_name=file.variable),
        notes=["the file is one bag", *file.notes()],
    )


def _from_table(name: str, request: Request) -> BagFile:
    from fewparts.io._table import parse_table

    request.refuse_options("a table", "variable")
    if find_format(request) == "text":
        source = read_lines(request)
        text = to_text(source, request) if any(map(str.strip, source.lines)) else None
    else:
        text = read_cells(request, is_number)
    if text is None or not any(is_number(cell) for row in text.rows for cell in text.cells(row)):
        raise request.error(empty_bag(name))
    rows = parse_table(text, replace(request, wants="one bag"))
    if len(set(rows.texts.get("bag", ()))) > 1:
        column = rows.columns.title(rows.columns.roles["bag"])
        raise request.error(f"{column} names several bags; give this file alone, not its folder")
    ids = rows.texts.get("id")
    if ids is None or (not request.id and len(set(ids)) < len(ids)):
        ids = np.array([rows.place(i) for i in range(len(rows.numbers))])
    remarks = tuple(note for note in rows.notes if note not in rows.columns.notes())
    return BagFile(rows.X, rows.columns, ids, remarks=remarks)


def _from_array(name: str, variables: list[Variable], request: Request) -> BagFile:
    data = _choose_instances(variables, request)
    matrix = as_instances(load_variable(data, request), name, request)
    columns = bare_columns(matrix.shape[1], request)
    ids = None
    if wanted := request.id or (request.like and request.like.id_name):
        if variable := find_named(wanted, variables, data.folder):
            ids = _instance_names(variable, matrix.shape[0], request)
        elif request.id:
            raise request.error(
                f"{no_variable(wanted, 'id', variables)}, or {option('drop')} a column of ids"
            )
    is_named = request.held is None and request.path.suffix.lower() != ".npy"
    X = features_of(matrix, columns, name, request)
    return BagFile(X, columns, ids, data.name if is_named else None)


def _choose_instances(variables: list[Variable], request: Request) -> Variable:
    if request.variable is None:
        numeric = [v for v in variables if v.is_numeric]
        trained = request.like and request.like.variable_name
        found = [v for v in numeric if v.name == trained]
        found = found or [v for v in numeric if v.stem in _FEATURE_NAMES]
        found = found or [v for v in numeric if fold(v.stem) not in _PLACE_NAMES]
        if len(found) == 1:
            return found[0]
        variables = [v for v in variables if v.stem not in _PLACE_NAMES]
    return choose_data(variables, request)


def _instance_names(variable: Variable, n_instances: int, request: Request) -> np.ndarray:
    if variable.is_numeric and variable.shape in ((n_instances, 2), (n_instances, 3)):
        places = as_dense(load_variable(variable, request))
        return np.array([f"({', '.join(as_text(place))})" for place in places])
    names = read_vector(variable, "id", request)
    if len(names) != n_instances:
        raise request.error(
            f"{variable} does not fit; give {option('id')} one value for each instance"
        )
    return names
