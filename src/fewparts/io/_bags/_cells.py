"""Read a variable with a matrix for each bag: a MATLAB cell array, or a stack."""

from dataclasses import replace
from typing import Any

import numpy as np

from fewparts.core.checks import as_dense
from fewparts.core.options import option
from fewparts.core.text import count
from fewparts.io._arrays import read_keys, read_vector
from fewparts.io._bags._assemble import assemble, refuse_other_widths
from fewparts.io._bags._matrices import as_instances, bare_columns, features_of
from fewparts.io._labels import as_text, row_numbers, to_groups, to_labels
from fewparts.io._messages import EXPORT_BAGS, quoted, role_note, spelling_notes
from fewparts.io._samples import Bags, Request
from fewparts.io._variables import (
    Variable,
    choose_companion,
    find_named,
    no_variable,
    offer,
    without_dropped,
)


def holds_bags(variable: Variable, value: Any, request: Request) -> bool:
    if variable.dtype != "cell" or not any(map(_is_matrix, value.flat)):
        return False
    # Matrices all of one size may just as well be images.
    is_ragged = len({cell.shape for cell in value.flat}) > 1
    return is_ragged or request.wants == "bags" or "bag" in variable.stem


def find_stack(variables: list[Variable], request: Request) -> Variable | None:
    """An array of bags × instances × features; only its name tells it from a stack of images."""
    name = request.bag or (request.like and request.like.bag_name) or "bags"
    found = find_named(name, variables) or (None if request.bag else find_named("bags", variables))
    if not found or (request.variable and find_named(request.variable, variables) is not found):
        return None
    return found if request.allows_bags and found.is_numeric and len(found.shape) == 3 else None


def read_bag_list(data: Variable, value: Any, variables: list[Variable], request: Request) -> Bags:
    request.refuse_options("a list of bags", "id", "positive_if_any", "encoding")
    variables, request = without_dropped(variables, request)
    cells, beside = (value, None) if data.is_numeric else _separate(data, value, request)
    if not len(cells):
        raise request.error(f"{data} holds no bags; save it again with its instances")
    texts, names = _companions(data, len(cells), variables, request)
    ids = texts.get("bag", row_numbers(len(cells)))
    if len(set(ids) - {""}) < len(ids):
        raise request.error(
            f"{quoted(names['bag'])} repeats or lacks a name; give each bag its own"
        )
    notes = [f"a matrix for each bag in {data}", *map(role_note, names, names.values())]
    if beside is not None and "label" not in texts:
        texts["label"] = np.array([_label(c, n, request) for c, n in zip(beside, ids, strict=True)])
        notes.append("label in the cell beside each bag")
    if request.needs_labels and "label" not in texts:
        others = offer(v for v in variables if v is not data)
        raise request.error(
            f"{data} has no labels; give {option('label')} a variable (found: {others})"
        )

    matrices = [as_instances(cell, name, request) for cell, name in zip(cells, ids, strict=True)]
    refuse_other_widths([matrix.shape[1] for matrix in matrices], ids, request)
    columns = bare_columns(matrices[0].shape[1], request)

    def place(bag: int) -> str:
        return f"bag {quoted(ids[bag])}"

    y = to_labels(texts.get("label"), request, place)
    groups = to_groups(texts.get("group"), request, place)
    notes += spelling_notes(texts.get("label"), y) + spelling_notes(texts.get("group"), groups)
    keys = read_keys(data, variables, names, request)
    return assemble(
        [features_of(m, columns, name, request) for m, name in zip(matrices, ids, strict=True)],
        ids,
        request,
        y=y,
        groups=groups,
        columns=columns,
        layout=replace(
            columns.layout(),
            bag_name=names.get("bag", data.name if data.is_numeric else None),
            label_name=names.get("label"),
            group_name=names.get("group"),
        ),
        notes=notes + columns.notes(),
        keys={name: values for name, values in keys.items() if len(values) == len(ids)},
    )


def _is_matrix(cell: Any) -> bool:
    return cell.dtype.kind in "biuf" and max(cell.shape, default=1) > 1


def _separate(data: Variable, value: Any, request: Request) -> tuple[Any, Any]:
    """The cells of the bags, and those of their labels if there are any."""
    for table in (value, value.T):
        if table.ndim == 2 and table.shape[1] == 2:
            has_matrices = [any(map(_is_matrix, column)) for column in table.T]
            if sum(has_matrices) == 1:
                at = has_matrices.index(True)
                return table[:, at], table[:, 1 - at]
    if not data.is_vector:
        raise request.error(f"{data} is no list of bags with one label each; {EXPORT_BAGS}")
    return value.ravel(), None


def _label(cell: Any, name: str, request: Request) -> str:
    if cell.size > 1 or cell.dtype.kind not in "biufUS":
        raise request.error(f"bag {quoted(name)} has a nested label; give it one number or text")
    return as_text(as_dense(cell).ravel())[0] if cell.size else ""


def _companions(
    data: Variable, n_bags: int, variables: list[Variable], request: Request
) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """For each role that another variable fills: a text for each bag, and the variable's name."""
    texts, names = {}, {}
    for role in ("bag", "label", "group"):
        if (wanted := getattr(request, role)) is None:
            variable = choose_companion(role, data, variables, request, of_bags=True)
        elif (variable := find_named(wanted, variables)) is None:
            raise request.error(no_variable(wanted, role, variables))
        if variable is None or (variable is data and role == "bag"):
            continue
        # One that is too long is not read, since as text it could take far more memory.
        if not variable.is_vector or max(variable.shape, default=1) <= n_bags:
            texts[role], names[role] = read_vector(variable, role, request), variable.name
        if len(texts.get(role, ())) != n_bags:
            raise request.error(
                f"{variable} does not fit the {count(n_bags, 'bag')} of {data}; "
                f"give {option(role)} one value for each bag"
            )
    return texts, names
