"""Bags in one variable: a MATLAB cell array, a PRTools data set, or a stack."""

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
from fewparts.io._source import Request
from fewparts.io.arrays._variable import EXPORT_BAGS, Variable
from fewparts.io.bags._listed import listed_bags, matrix_rows
from fewparts.io.schema._from_arrays import as_floats
from fewparts.io.schema._names import LABEL_NAMES
from fewparts.io.schema._sheets import Sheets
from fewparts.io.schema._variables import as_facts, cell_texts, find_named, find_vectors, offer


def read_container(
    variables: list[Variable], request: Request, sheets: Sheets
) -> Rows | Bags | None:
    """None if the data is to be looked for among the plain matrices."""
    named = find_named(request.variable, variables)
    if not any(v.is_matlab for v in variables):  # whose axes could be any
        name = request.bag or (request.like and request.like.bag_name)
        stack = find_named(name or None, variables) or find_named(
            None if request.bag else "bags", variables
        )
        # Only its name tells it from a stack of images.
        if (
            stack
            and named in (None, stack)
            and request.allows_bags
            and stack.is_numeric
            and len(stack.shape) == 3
        ):
            return _listed(
                stack, stack.values(request), None, variables, replace(request, bag=None), sheets
            )
        return None
    containers = [
        v
        for v in variables
        if not v.is_numeric and v.dtype != "text" and (v is named or not request.variable)
    ]
    if not request.variable and any(v.is_numeric and not v.is_vector for v in variables):
        return None
    loaded = {v: v.values(request) for v in containers if v.dtype in ("cell", "struct", "object")}
    lists = [
        v for v, value in loaded.items() if v.dtype == "cell" and any(map(_is_matrix, value.flat))
    ]
    # Matrices all of one size may just as well be images.
    found = [
        v
        for v in lists
        if request.wants == "bags"
        or "bag" in fold(v.name)
        or len({x.shape for x in loaded[v].flat}) > 1
    ]
    found += [
        v
        for v, x in loaded.items()
        if x.size == 1 and {"data", "nlab", "lablist", "ident"} <= {*(x.dtype.names or ())}
    ]
    objects = [v for v in containers if v.dtype != "cell" and not v.dtype.startswith("complex")]
    if found[1:]:
        raise request.error(
            f"several variables hold bags; give {option('variable')} one of {offer(found)}"
        )
    if not found and objects and request.allows_bags:
        raise request.error(
            f"{objects[0]} cannot be read; save plain matrices instead; for bags, {EXPORT_BAGS}"
        )
    if not found and lists and request.allows_bags:
        raise request.error(
            f"{lists[0]} holds matrices of one size; give {option('bag', lists[0].name)} if "
            "they are bags, or save them as one stack if they are images"
        )
    if not found or (data := found[0]) not in lists:
        return _prtools_rows(found[0], loaded[found[0]].flat[0], request) if found else None
    if not request.allows_bags:
        raise request.error(f"{data} holds bags, where plain samples are needed; give a matrix")
    request = replace(request, bag=None) if find_named(request.bag, variables) is data else request
    for table in (loaded[data], loaded[data].T):
        has_matrices = [any(map(_is_matrix, x)) for x in table.T] if table.shape[1:] == (2,) else []
        if sum(has_matrices) == 1:
            return _listed(
                data, *table.T[:: 1 if has_matrices[0] else -1], variables, request, sheets
            )
    if not data.is_vector:
        raise request.error(f"{data} is no list of bags with one label each; {EXPORT_BAGS}")
    return _listed(data, loaded[data].ravel(), None, variables, request, sheets)


def _is_matrix(cell: Any) -> bool:
    return cell.dtype.kind in "biuf" and max(cell.shape, default=1) > 1


def _listed(
    data: Variable,
    bags: Any,
    labels: Any,
    variables: list[Variable],
    request: Request,
    sheets: Sheets,
) -> Bags:
    request.refuse_options("a list of bags", "id", "positive_if_any", "encoding")
    if not len(bags):
        raise request.error(f"{data} holds no bags; save it again with its instances")
    facts = as_facts(find_vectors(data, variables, request), data, len(bags), request)
    if labels is not None and not any(x.stem in LABEL_NAMES for x in facts):
        texts = cell_texts(labels, f"{data} has a nested label", request)
        facts.append(fact("", texts, "the cell beside each bag", "label"))
    ids, form = row_numbers(len(bags)), {"bag_name": data.name} if data.is_numeric else {}
    about = bare_rows(
        request,
        len(bags),
        facts=facts,
        ids=ids,
        title=str(data),
        form=form,
        notes=[f"a matrix for each bag in {data}"],
    )
    about, request, _ = sheets.attach(about, request)
    return listed_bags(
        replace(about, unit="bag"), lambda i, own: matrix_rows(bags[i], ids[i], own), request
    )


def _prtools_rows(variable: Variable, dataset: Any, request: Request) -> Rows:
    """Its instances name their bags, as the MIL toolbox saves it."""
    request.refuse_options("a PRTools data set", "bag", "label", "id", "group", "encoding")

    def texts(values: np.ndarray) -> np.ndarray:
        return np.concatenate(
            [
                as_text(cell.ravel())
                for cell in (values.flat if values.dtype == object else [values])
            ]
        )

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
            notes = [f"PRTools data set {quoted(variable.name)}"]
            return bare_rows(
                request, X, facts=facts, notes=notes, title=str(variable), labels_instances=True
            )
    raise request.error(f"{variable} lacks a label or a bag for its rows; {EXPORT_BAGS}")
