"""Decide which variable of a file is the data, and what the others say of it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from fewparts.core.checks import as_dense
from fewparts.core.options import option
from fewparts.core.text import count, fold, listing, quoted
from fewparts.io._cells import as_text
from fewparts.io._rows import Fact, matches
from fewparts.io._source import Request, Source
from fewparts.io.arrays._variable import Variable
from fewparts.io.schema._labels import as_classes, is_text
from fewparts.io.schema._names import LABEL_NAMES, Means, meaning

_SPLIT = re.compile(r"[_.-]?(train|test|val)(?:ing|idation|id)?(?!ue)[_.-]?")


Vectors = dict[Variable, str]


def stem_of(name: str) -> str:
    """Both X_train and train/X are "x"."""
    return _SPLIT.sub("", fold(name.rpartition("/")[2]))


def part_of(variable: Variable) -> tuple[str, str]:
    """Its HDF5 group, and the "train" of X_train."""
    found = _SPLIT.search(fold(variable.name.rpartition("/")[2]))
    return variable.folder, found[1] if found else ""


def singular(variable: Variable) -> str:
    """The name that a column of it would have. scikit-learn's "groups" surely are such."""
    stem = stem_of(variable.name)
    return "specimen" if stem == "groups" else re.sub("(?<!s)s$", "", stem)


def names_bags(variable: Variable) -> bool:
    return variable.is_vector and bool(meaning(singular(variable)) & Means.BAG)


def offer(variables: Iterable[Variable]) -> str:
    return listing(map(str, sorted(variables, key=lambda v: v.is_vector)), 12) or "none"


def find_named(wanted: str | None, variables: list[Variable], folder: str = "") -> Variable | None:
    names = [variable.name for variable in variables]
    found = wanted and (matches(f"{folder}/{wanted}", names) or matches(wanted.strip("/"), names))
    return variables[found[0]] if found and len(found) == 1 else None


def no_variable(wanted: str, name: str, variables: list[Variable]) -> str:
    return f"there is no variable {quoted(wanted)}; give {option(name)} one of {offer(variables)}"


def only_one(
    candidates: list[Variable], among: list[Variable], noun: str, source: Source
) -> Variable:
    if not candidates:
        kind = "array" if noun == "array" else "matrix"
        found = f"(found: {offer(among)})"
        raise source.error(f"it holds no {kind} of real numbers {found}; save a plain one")
    if candidates[1:]:
        remedy = f"give {option('variable')} one of {offer(candidates)}"
        raise source.error(f"several variables could be the {noun}; {remedy}")
    return candidates[0]


def choose_data(
    variables: list[Variable], request: Request, likely: Sequence[str] = ()
) -> Variable:
    """The one that `variable` names, or one with a `likely` name, or the only one that can be."""
    pool = [v for v in variables if not v.is_auxiliary] or variables
    trained = None if likely or not request.like else request.like.variable_name
    if trained and not request.variable and any(v.beside for v in variables):  # a layer of AnnData
        request = replace(request, variable=trained)
    if named := find_named(request.variable, variables):
        if not named.is_numeric:
            raise request.error(f"{named} holds no real numbers; give another {option('variable')}")
        return named
    if request.variable is not None:
        part = fold(request.variable.strip("/"))
        if not (pool := [v for v in pool if part in map(fold, part_of(v))]):
            raise request.error(no_variable(request.variable, "variable", variables))
    taken = set(map(fold, request.roles))
    numeric = [v for v in pool if v.is_numeric and v.shape and fold(v.name) not in taken]
    others = [v for v in numeric if stem_of(v.name) not in LABEL_NAMES and not names_bags(v)]
    candidates = (
        [v for v in numeric if stem_of(v.name) in likely]
        or [v for v in others if not v.is_vector]
        or [v for v in numeric if not v.is_vector]
        or [v for v in variables if v.beside and not v.is_vector and v.folder != "obsm"]
        or others  # one sample, or one feature
    )
    return only_one(candidates, pool, "samples", request)


def find_vectors(data: Variable, variables: list[Variable], request: Request) -> Vectors:
    """What may describe the rows of `data`, by the name that is asked for or else its own."""
    beside = [v for v in variables if part_of(v) == part_of(data) and not v.is_auxiliary]
    found = {v: v.name for v in data.beside or beside if v is not data}
    for wanted in request.named:
        named = find_named(wanted, variables, data.folder)
        if wanted not in (*request.roles, *request.aside):  # the y_train of training is y_test here
            twins = [v for v in found if stem_of(v.name) == stem_of(wanted)]
            named = twins[0] if twins else named if named and named.is_auxiliary else None
        found |= {named: wanted} if named and named is not data else {}
    return found


def as_facts(vectors: Vectors, data: Variable, n_rows: int, request: Request) -> list[Fact]:
    """Those that fit, and those whose misfit must be told. Some may have a value for each bag."""
    bags = [v for v, x in vectors.items() if (x == request.bag if request.bag else names_bags(v))]
    bag = next((v for v in bags if v.size == n_rows and request.allows_bags), None)
    members = as_classes(read_vector(bag, request)) if bag else np.arange(n_rows)
    ids, first, codes = np.unique(members, return_index=True, return_inverse=True)
    are_positions = not is_text(ids) and ids[0] in (0, 1) and ids[-1] - ids[0] == len(ids) - 1

    def texts(v: Variable) -> np.ndarray:
        if v.is_vector and v.size not in (n_rows, len(ids)):
            misfit = f"{count(v.size, 'value')}, which does not fit {data}"
            raise request.error(f"{quoted(v.name)} has {misfit}; save one value for each")
        if v.size < n_rows and not are_positions and (np.diff(first) < 0).any():
            raise request.error(
                f"{quoted(v.name)} has one value a bag, in an order that cannot be known; "
                "repeat each value for every instance of its bag"
            )
        return read_vector(v, request)[codes if v.size < n_rows else slice(None)]

    facts = []
    for v, name in vectors.items():
        is_label = request.needs_labels and singular(v) in LABEL_NAMES
        is_plain = v.is_vector and (v.is_numeric or v.dtype in ("text", "cell"))
        fits = is_plain and v.size in (n_rows, len(ids))
        if fits or is_label or name in request.roles or v in bags:
            facts.append(Fact(name, quoted(v.name), cache(partial(texts, v)), singular(v)))
    return facts


def read_vector(variable: Variable, source: Source) -> np.ndarray:
    if not variable.is_vector:
        raise source.error(f"{variable} is no vector; save one value for each sample")
    if not (variable.is_numeric or variable.dtype in ("text", "cell")):
        raise source.error(f"{variable} cannot be read; save it as plain numbers or text")
    values = np.ravel(as_dense(variable.values(source)))
    return cell_texts(values, variable, source) if values.dtype == object else as_text(values)


def cell_texts(cells: Iterable[Any], variable: Variable, source: Source) -> np.ndarray:
    """Of a MATLAB cell array."""
    arrays = [np.ravel(as_dense(cell)) for cell in cells]
    if any(cell.size > 1 or cell.dtype.kind not in "biufUS" for cell in arrays):
        raise source.error(f"{variable} has nested cells; save one text or number in each")
    return np.array([as_text(cell)[0] if cell.size else "" for cell in arrays], dtype=str)
