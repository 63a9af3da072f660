"""Bags in one variable: a stack, a MATLAB cell array, or a PRTools data set."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from fewparts.core.checks import as_dense
from fewparts.core.options import option
from fewparts.core.text import fold, quoted
from fewparts.io._cells import as_text, row_numbers
from fewparts.io._data import Bags
from fewparts.io._rows import Rows, bare_rows, fact
from fewparts.io._sheets import Sheets
from fewparts.io._source import Request
from fewparts.io.arrays._variable import EXPORT_BAGS, Variable
from fewparts.io.bags._listed import listed_bags, matrix_rows
from fewparts.io.schema._from_arrays import as_floats
from fewparts.io.schema._names import LABEL_NAMES
from fewparts.io.schema._variables import as_facts, cell_texts, find_named, find_vectors, offer

_PRTOOLS_FIELDS = {"data", "nlab", "lablist", "ident"}


def read_container(variables: list[Variable], request: Request) -> Rows | Bags | None:
    """None if the data is to be looked for among the plain matrices."""
    if any(v.is_matlab for v in variables):  # whose axes could be any
        return _read_matlab(variables, request)
    # Only its name tells a stack of bags from one of images.
    names = [request.bag] if request.bag else [request.like and request.like.bag_name, "bags"]
    stack = next(filter(None, (find_named(name or None, variables) for name in names)), None)
    if not (stack and request.allows_bags and stack.is_numeric and len(stack.shape) == 3):
        return None
    is_meant = find_named(request.variable, variables) in (None, stack)
    return _listed(stack, stack.values(request), variables, request) if is_meant else None


def _read_matlab(variables: list[Variable], request: Request) -> Rows | Bags | None:
    containers = [v for v in variables if not v.is_numeric and v.dtype != "text"]
    if request.variable:
        containers = [v for v in containers if v is find_named(request.variable, variables)]
    elif any(v.is_numeric and not v.is_vector for v in variables):
        return None
    loaded = {v: v.values(request) for v in containers if v.dtype in ("cell", "struct", "object")}
    lists = [v for v, x in loaded.items() if v.dtype == "cell" and any(map(_is_matrix, x.flat))]
    sets = [
        v for v, x in loaded.items() if x.size == 1 and {*(x.dtype.names or ())} >= _PRTOOLS_FIELDS
    ]
    # Matrices all of one size may just as well be images.
    ragged = [
        v for v in lists if "bag" in fold(v.name) or len({x.shape for x in loaded[v].flat}) > 1
    ]
    if len(found := sets + (lists if request.wants == "bags" else ragged)) > 1:
        remedy = f"give {option('variable')} one of {offer(found)}"
        raise request.error(f"several variables hold bags; {remedy}")
    if sets:
        return _prtools_rows(sets[0], loaded[sets[0]].flat[0], request)
    if found and not request.allows_bags:
        raise request.error(f"{found[0]} holds bags, where plain samples are needed; give a matrix")
    if found:
        return _listed(found[0], loaded[found[0]], variables, request)
    objects = [v for v in containers if v.dtype != "cell" and not v.dtype.startswith("complex")]
    if objects and request.allows_bags:
        remedy = f"save plain matrices instead; for bags, {EXPORT_BAGS}"
        raise request.error(f"{objects[0]} cannot be read; {remedy}")
    if lists and request.allows_bags:
        raise request.error(
            f"{lists[0]} holds matrices of one size; give {option('bag', lists[0].name)} if "
            "they are bags, or save them as one stack if they are images"
        )
    return None


def _is_matrix(cell: Any) -> bool:
    return cell.dtype.kind in "biuf" and max(cell.shape, default=1) > 1


def _separate(data: Variable, value: Any, request: Request) -> tuple[Any, Any]:
    """The cells of the bags, and those of their labels if there are any."""
    for table in (value, value.T):
        has_matrices = [any(map(_is_matrix, x)) for x in table.T] if table.shape[1:] == (2,) else []
        if sum(has_matrices) == 1:
            return table[:, has_matrices.index(True)], table[:, has_matrices.index(False)]
    if not data.is_vector:
        raise request.error(f"{data} is no list of bags with one label each; {EXPORT_BAGS}")
    return value.ravel(), None


def _listed(data: Variable, value: Any, variables: list[Variable], request: Request) -> Bags:
    request.refuse_options("a list of bags", "id", "positive_if_any", "encoding")
    request = replace(request, bag=None) if find_named(request.bag, variables) is data else request
    bags, labels = (value, None) if data.is_numeric else _separate(data, value, request)
    if not len(bags):
        raise request.error(f"{data} holds no bags; save it again with its instances")
    facts = as_facts(find_vectors(data, variables, request), data, len(bags), request)
    if labels is not None and not any(each.stem in LABEL_NAMES for each in facts):
        facts += [fact("", cell_texts(labels, data, request), "the cell beside each bag", "label")]
    ids, form = row_numbers(len(bags)), {"bag_name": data.name} if data.is_numeric else {}
    about = bare_rows(request, len(bags), facts=facts, ids=ids, title=str(data), form=form)
    about, request, _ = Sheets(request).attach(about, request)
    about = replace(about, unit="bag", notes=[f"a matrix for each bag in {data}", *about.notes])
    return listed_bags(about, lambda i, own: matrix_rows(bags[i], ids[i], own), request)


def _prtools_rows(variable: Variable, dataset: Any, request: Request) -> Rows:
    """Its instances name their bags, as the MIL toolbox saves it."""
    request.refuse_options("a PRTools data set", "bag", "label", "id", "group", "encoding")

    def texts(values: np.ndarray) -> np.ndarray:
        cells = values.flat if values.dtype == object else [values]
        return np.concatenate([as_text(cell.ravel()) for cell in cells])

    with suppress(AttributeError, IndexError, TypeError, ValueError):
        X, classes, current = as_floats(dataset["data"], request), dataset["lablist"], 0
        if classes.dtype == object and classes.shape[1:] == (4,):
            # There is a row for each set of labels, and a last row that says which one is in use.
            classes = classes[current := int(classes[-1, 1].item()) - 1, 0]
        numbers = as_dense(dataset["nlab"]).astype(np.int64)[:, current]  # from 1, or 0 for none
        facts = [fact("label", np.array(["", *texts(classes)])[numbers])]
        if request.wants == "bags" or "milbag" in (dataset["ident"].dtype.names or ()):
            facts.append(fact("bag", texts(dataset["ident"].flat[0]["milbag"])))
        if X.ndim == 2 and all(len(each.texts()) == X.shape[0] > 0 for each in facts):
            rows = bare_rows(request, X, facts=facts, title=str(variable), labels_instances=True)
            return replace(rows, notes=[f"PRTools data set {quoted(variable.name)}"])
    raise request.error(f"{variable} lacks a label or a bag for its rows; {EXPORT_BAGS}")
