"""Read rows from the arrays of a .mat, .npy, .npz or HDF5 file."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fewparts.core.checks import as_dense
from fewparts.core.limits import check_memory
from fewparts.core.options import option
from fewparts.core.text import count, dimensions
from fewparts.io._column_names import as_axis
from fewparts.io._columns import ROLES, Columns
from fewparts.io._labels import as_classes, as_text, is_text
from fewparts.io._messages import decoding, quoted, role_note
from fewparts.io._numpy import list_npy
from fewparts.io._rows import Rows
from fewparts.io._samples import Request
from fewparts.io._variables import (
    Variable,
    choose_companion,
    choose_data,
    find_keys,
    find_named,
    offer,
    pick,
    without_dropped,
)


def parse_arrays(
    variables: list[Variable], request: Request, *, is_matlab: bool, whole: Variable | None = None
) -> Rows:
    """The samples may be a batch of the variable `whole`."""
    variables, request = without_dropped(variables, request)
    data = choose_data(variables, request)
    if not data.shape or 0 in data.shape:
        raise request.error(f"{data} holds no samples; save it again with its rows")
    texts, names, notes = _read_companions(data, variables, request)
    array, is_transposed = _samples_first(load_variable(data, request), texts, request, is_matlab)
    n_samples, sample_shape = array.shape[0], array.shape[1:]
    keys = read_keys(data, variables, names, request)
    if len(texts.get("bag", ())) == n_samples:
        notes += _spread_over_bags(texts, names, keys, request)
    keys = {name: values for name, values in keys.items() if len(values) == n_samples}
    for role, values in texts.items():
        if len(values) != n_samples:
            raise request.error(_misfit(names[role], len(values), role, data))
    is_stack = len(sample_shape) > 1
    _check_pixel_order(sample_shape, request, is_matlab)
    if is_stack:
        array = array.reshape(n_samples, -1)

    # What no variable supplies may be a column, as in a table without a header.
    columns = Columns(array.shape[1])
    by_number: dict[str, Any] = dict.fromkeys(texts)
    columns.assign(replace(request, needs_labels=False, **by_number))
    if is_stack and columns.others():
        raise request.error(f"{data} has no columns to name by number; name variables instead")
    for role, j in columns.roles.items():
        texts.setdefault(role, as_text(as_dense(array[:, [j]]).ravel()))
    if request.seeks_groups and "id" in texts:
        keys[names.get("id", "")] = texts["id"]
    if request.needs_labels and "label" not in texts:
        raise request.error(_no_label(data, variables, is_stack), lacks_labels=True)
    if isinstance(array, np.ndarray):
        check_memory(4 * array.size, request.given)
    X = float_features(array, columns, quoted(data.name), request)
    stored = {role: name for role, name in names.items() if find_named(name, variables)}
    layout = replace(
        columns.layout(),
        image_shape=sample_shape if is_stack else None,
        byte_scale=bool(is_stack and X.min() >= 0 and 1 < X.max() <= 255),
        matlab_rows=is_matlab and not is_stack,
        axis=() if is_stack else _read_axis(variables, X.shape[1], request),
        samples_in_columns=is_transposed,
        bag_name=stored.get("bag"),
        label_name=stored.get("label"),
        id_name=stored.get("id"),
        group_name=stored.get("group"),
    )
    axis = ("along the last axis", "along the first axis") if is_stack else ("columns", "rows")
    noun = "instances" if "bag" in texts else "samples"
    where = f"{noun} {'' if is_stack else 'in '}{axis[not is_transposed]} of {whole or data}"
    notes = [where, *notes, *columns.notes()]
    unit = ("column" if is_transposed else "row") if "bag" in texts else "sample"
    # The MATLAB files of the MI-SVM benchmarks, known by this name, label every instance.
    labels_instances = is_matlab and names.get("bag") == "bag_ids"
    numbers = range(1, n_samples + 1)
    aside = {name: as_text(as_dense(array[:, [j]]).ravel()) for name, j in columns.aside.items()}
    for wanted in request.aside:
        if (other := find_named(wanted, variables)) and other.is_vector:
            values = as_text(np.ravel(as_dense(load_variable(other, request))))
            aside |= {wanted: values} if len(values) == n_samples else {}
    return Rows(X, texts, columns, layout, numbers, notes, unit, labels_instances, aside, keys=keys)


def find_companions(
    data: Variable, variables: list[Variable], request: Request
) -> dict[str, Variable]:
    """By role, the variables that describe the samples where no option names one."""
    found: dict[str, Variable] = {}
    for role in ROLES:
        if variable := choose_companion(role, data, variables, request, of_bags="bag" in found):
            found[role] = variable
    return found


def read_keys(
    data: Variable, variables: list[Variable], names: dict[str, str], request: Request
) -> dict[str, np.ndarray]:
    """The texts of the variables that may hold groups, and are not among the roles' `names`."""
    keys = [v for v in find_keys(data, variables, request) if v.name not in names.values()]
    return {v.name: read_vector(v, "group", request) for v in keys}


def load_variable(variable: Variable, request: Request) -> Any:
    with decoding(request.given, "file of arrays"):
        return variable.load()


def _read_axis(variables: list[Variable], n_features: int, request: Request) -> tuple[float, ...]:
    found = [v for v in variables if v.names_axis and math.prod(v.shape) == n_features]
    return as_axis(np.ravel(as_dense(load_variable(found[0], request))).tolist()) if found else ()


def _read_companions(
    data: Variable, variables: list[Variable], request: Request
) -> tuple[dict[str, np.ndarray], dict[str, str], list[str]]:
    """For each role that a variable or another file fills: its texts and its name; then notes."""
    texts: dict[str, np.ndarray] = {}
    names, notes = {}, []
    for role in ROLES:
        wanted = getattr(request, role)
        if wanted is None:
            variable = choose_companion(role, data, variables, request, of_bags="bag" in texts)
        else:
            variable = find_named(wanted, variables, data.folder)
        if variable:
            # Turning it into text could take a hundred times its own memory.
            if variable.is_vector and (length := math.prod(variable.shape)) > max(data.shape):
                raise request.error(_misfit(variable.name, length, role, data))
            texts[role], names[role] = read_vector(variable, role, request), variable.name
        elif wanted is None or wanted.isdecimal():
            continue
        else:
            texts[role], file_notes = _read_vector_file(wanted, role, data, variables, request)
            names[role] = Path(wanted).name
            notes += file_notes
        notes.append(role_note(role, names[role]))
    return texts, names, notes


def _spread_over_bags(
    texts: dict[str, np.ndarray],
    names: dict[str, str],
    keys: dict[str, np.ndarray],
    request: Request,
) -> list[str]:
    """Repeat what is given once a bag for its rows, and return notes."""
    bags = as_classes(texts["bag"])
    ids, first, codes = np.unique(bags, return_index=True, return_inverse=True)
    are_positions = not is_text(ids) and ids[0] in (0, 1) and ids[-1] - ids[0] == len(ids) - 1

    def per_instance(values: np.ndarray, name: str) -> np.ndarray:
        if not len(values) == len(ids) < len(bags):
            return values
        if not are_positions and (np.diff(first) < 0).any():
            raise request.error(
                f"{quoted(name)} has one value a bag, in an order that cannot be "
                "known; repeat each value for every instance of its bag"
            )
        return values[codes]

    short = [role for role in ("label", "group") if len(texts.get(role, bags)) < len(bags)]
    texts |= {role: per_instance(texts[role], names[role]) for role in short}
    keys |= {name: per_instance(values, name) for name, values in keys.items()}
    return [f"one {role} a bag, in the order of the bags' ids" for role in short]


def read_vector(variable: Variable, role: str, request: Request) -> np.ndarray:
    if not variable.is_vector:
        raise request.error(
            f"{variable} is no vector; give {option(role)} one value for each sample"
        )
    if not (variable.is_numeric or variable.dtype in ("text", "cell")):
        raise request.error(f"{variable} cannot be read; save it as plain numbers or text")
    values = np.ravel(as_dense(load_variable(variable, request)))
    if values.dtype == object:  # a MATLAB cell array
        cells = [np.ravel(as_dense(cell)) for cell in values]
        if any(cell.size > 1 or cell.dtype.kind not in "biufUS" for cell in cells):
            raise request.error(f"{variable} has nested cells; save one text or number in each")
        return np.array([as_text(cell)[0] if cell.size else "" for cell in cells], dtype=str)
    return as_text(values)


def _read_vector_file(
    name: str, role: str, data: Variable, variables: list[Variable], request: Request
) -> tuple[np.ndarray, list[str]]:
    other = Request(name, encoding=request.encoding)
    with decoding(name, "file"):
        exists = other.path.is_file()
    if not exists:
        raise request.error(
            f"there is no variable or file {quoted(name)}; give {option(role)} a column's number, "
            f"a file with one value for each sample, or one of {offer(variables)}"
        )
    if other.path.suffix.lower() == ".npy":
        with decoding(name, ".npy file"):
            return read_vector(list_npy(other.path)[0], role, other), []
    from fewparts.io._label_file import read_label_lines

    return read_label_lines(other, {data.shape[0], data.shape[-1]})


def _samples_first(
    array: Any, texts: dict[str, np.ndarray], request: Request, is_matlab: bool
) -> tuple[Any, bool]:
    """The array with samples on its first axis, and whether they were on its last."""
    like = request.like
    n_samples = next(map(len, texts.values()), None)
    if like and array.shape == like.image_shape:
        return array[np.newaxis], False
    if array.ndim == 1:
        is_one_sample = like and like.n_features > 1 and n_samples in (None, 1)
        return array.reshape((1, -1) if is_one_sample else (-1, 1)), False
    shape = array.shape
    if n_samples is not None:
        first, last = shape[0] == n_samples, shape[-1] == n_samples
    elif like and (is_matlab or like.samples_in_columns):
        widths = (like.n_features, like.n_columns)
        first, last = math.prod(shape[1:]) in widths, math.prod(shape[:-1]) in widths
    else:
        return array, False
    if first and last:
        # MATLAB stacks images along the last axis, but has no such custom for matrices.
        first = not (like.samples_in_columns if like else is_matlab and array.ndim > 2)
    if first or not last:
        return array, False
    return (array.T if array.ndim == 2 else np.moveaxis(array, -1, 0)), True


def _check_pixel_order(shape: tuple[int, ...], request: Request, is_matlab: bool) -> None:
    like, is_stack = request.like, len(shape) > 1
    if like is None:
        return
    if is_stack and like.image_shape not in (None, shape):
        raise request.error(
            f"its samples are {dimensions(shape)} but the original samples were "
            f"{dimensions(like.image_shape or ())}; save them in that shape"
        )
    if (is_stack and like.matlab_rows) or (is_matlab and not is_stack and like.image_shape):
        raise request.error(
            "flat MATLAB samples may list their pixels by column or by row, so they cannot be "
            "matched with images; save the new samples in the same form as the original data"
        )


def as_floats(array: Any) -> Any:
    is_small = array.dtype.itemsize <= (4 if array.dtype.kind == "f" else 2)
    dtype = np.float32 if is_small else np.float64
    if isinstance(array, np.ndarray):
        return np.ascontiguousarray(array, dtype=dtype)
    return array.tocsr().astype(dtype)


def float_features(array: Any, columns: Columns, title: str, request: Request) -> Any:
    with decoding(request.given, "file of arrays"):  # bytes that fitted may not fit as floats
        X = as_floats(
            array[:, columns.features] if len(columns.features) < columns.width else array
        )
    is_dense = isinstance(X, np.ndarray)
    values = X if is_dense else X.data
    if np.isinf(values).any():
        first = np.argmax(np.isinf(values))
        row, j = divmod(first, X.shape[1]) if is_dense else (a[first] for a in X.tocoo().coords)
        unit = "sample" if request.wants in ("samples", "either") else "instance"
        raise request.error(
            f"{unit} {row + 1}, value {columns.features[j] + 1} of {title} is "
            "infinite; correct it, or make it NaN to mark it as missing"
        )
    return X


def _misfit(name: str, length: int, role: str, data: Variable) -> str:
    return (
        f"{quoted(name)} has {count(length, 'value')}, which does not fit {data}; "
        f"give {option(role)} one value for each sample"
    )


def _no_label(data: Variable, variables: list[Variable], is_stack: bool) -> str:
    vectors = [v for v in variables if v is not data and v.is_vector]
    if vectors:
        return f"no variable beside {data} is named label; {pick('label', vectors)}"
    column = "" if is_stack else "a column's number or "
    return f"{data} has no labels; give {option('label')} {column}a .npy or text file of labels"
