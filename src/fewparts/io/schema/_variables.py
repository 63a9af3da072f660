"""Decide which variable of a file is the data, and what the others say of it."""

import re
from collections.abc import Iterable, Sequence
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
from fewparts.io.schema._names import LABEL_NAMES, names_a_bag

_SPLIT = re.compile(r"[_.-]?(train|test|val)(?:ing|idation|id)?(?!ue)[_.-]?")


def stem_of(name: str) -> str:
    """Both X_train and train/X are "x"."""
    return _SPLIT.sub("", fold(name.rpartition("/")[2]))


def part_of(variable: Variable) -> tuple[str, str]:
    """Its HDF5 group, and the "train" of X_train."""
    found = _SPLIT.search(fold(variable.name.rpartition("/")[2]))
    return variable.folder, found[1] if found else ""


def names_bags(variable: Variable) -> bool:
    return variable.is_vector and names_a_bag(stem_of(variable.name).removesuffix("s"))


def offer(variables: Iterable[Variable]) -> str:
    return listing(map(str, variables)) or "none"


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
        raise source.error(
            f"it holds no {kind} of real numbers (found: {offer(among)}); save a plain numeric array"
        )
    if candidates[1:]:
        remedy = f"give {option('variable')} one of {offer(candidates)}"
        raise source.error(f"several variables could be the {noun}; {remedy}")
    return candidates[0]


def choose_data(
    variables: list[Variable], request: Request, likely: Sequence[str] = ()
) -> Variable:
    """The one that `variable` names, or one with a `likely` name, or the only one that can be."""
    pool = [v for v in variables if not v.is_auxiliary] or variables
    if named := find_named(request.variable, variables):
        if not named.is_numeric:
            raise request.error(f"{named} holds no real numbers; give another {option('variable')}")
        return named
    if request.variable is not None:
        part = fold(request.variable.strip("/"))
        if not (pool := [v for v in pool if part in map(fold, part_of(v))]):
            raise request.error(no_variable(request.variable, "variable", variables))
    taken = {fold(x) for x in (request.bag, request.label, request.id, request.group) if x}
    numeric = [v for v in pool if v.is_numeric and v.shape and fold(v.name) not in taken]
    others = [v for v in numeric if stem_of(v.name) not in LABEL_NAMES and not names_bags(v)]
    candidates = (
        [v for v in numeric if stem_of(v.name) in likely]
        or [v for v in others if not v.is_vector]
        or [v for v in numeric if not v.is_vector]
        or others  # one sample, or one feature
    )
    return only_one(candidates, pool, "samples", request)


def find_vectors(
    data: Variable, variables: list[Variable], request: Request
) -> dict[str, Variable]:
    """What may describe the rows of `data`, by the name that an option has for it or else its own."""
    beside = [v for v in variables if part_of(v) == part_of(data) and not v.is_auxiliary]
    found = {v.name: v for v in data.beside or beside if v is not data}
    for wanted in request.named:
        named = find_named(wanted, variables, data.folder)
        if wanted not in (request.bag, request.label, request.id, request.group, *request.aside):
            named = next(
                (v for v in found.values() if stem_of(v.name) == stem_of(wanted)), None
            ) or (named if named and named.is_auxiliary else None)
        if named and named is not data:
            found = {name: v for name, v in found.items() if v is not named} | {wanted: named}
    return found


def as_facts(
    vectors: dict[str, Variable], data: Variable, n_rows: int, request: Request
) -> list[Fact]:
    """Those that fit, and those whose misfit must be told. Some may have a value for each bag."""
    bags = [
        v for name, v in vectors.items() if (name == request.bag if request.bag else names_bags(v))
    ]
    bag = next((v for v in bags if v.size == n_rows and request.allows_bags), None)

    def texts(variable: Variable) -> np.ndarray:
        # One that is too long is not read, since as text it could take far more memory.
        cells = (
            read_vector(variable, request)
            if variable.size <= n_rows or not variable.is_vector
            else np.empty(0)
        )
        if bag and 0 < len(cells) < n_rows:
            cells = _for_each_instance(cells, read_vector(bag, request), variable, request)
        if len(cells) != n_rows:
            raise request.error(
                f"{quoted(variable.name)} has {count(variable.size, 'value')}, which does not fit "
                f"{data}; save one value for each"
            )
        return cells

    n_bags = len(np.unique(read_vector(bag, request))) if bag else n_rows
    facts = []
    for name, v in vectors.items():
        stem = (
            "specimen" if stem_of(v.name) == "groups" else re.sub("(?<!s)s$", "", stem_of(v.name))
        )
        is_needed = name in (request.bag, request.label, request.id, request.group) or v in bags
        is_needed |= request.needs_labels and stem in LABEL_NAMES
        fits = (
            v.is_vector
            and v.size in (n_rows, n_bags)
            and (v.is_numeric or v.dtype in ("text", "cell"))
        )
        if fits or is_needed:
            facts.append(Fact(name, quoted(v.name), cache(partial(texts, v)), stem))
    return facts


def _for_each_instance(
    cells: np.ndarray, bags: np.ndarray, variable: Variable, source: Source
) -> np.ndarray:
    ids, first, codes = np.unique(as_classes(bags), return_index=True, return_inverse=True)
    are_positions = not is_text(ids) and ids[0] in (0, 1) and ids[-1] - ids[0] == len(ids) - 1
    if len(cells) == len(ids) and not are_positions and (np.diff(first) < 0).any():
        raise source.error(
            f"{quoted(variable.name)} has one value a bag, in an order that cannot be known; "
            "repeat each value for every instance of its bag"
        )
    return cells[codes] if len(cells) == len(ids) else cells


def read_vector(variable: Variable, source: Source) -> np.ndarray:
    if not variable.is_vector:
        raise source.error(f"{variable} is no vector; save one value for each sample")
    if not (variable.is_numeric or variable.dtype in ("text", "cell")):
        raise source.error(f"{variable} cannot be read; save it as plain numbers or text")
    values = np.ravel(as_dense(variable.values(source)))
    return (
        cell_texts(values, f"{variable} has nested cells", source)
        if values.dtype == object
        else as_text(values)
    )


def cell_texts(cells: Iterable[Any], problem: str, source: Source) -> np.ndarray:
    """Of a MATLAB cell array."""
    arrays = [np.ravel(as_dense(cell)) for cell in cells]
    if any(cell.size > 1 or cell.dtype.kind not in "biufUS" for cell in arrays):
        raise source.error(f"{problem}; save one text or number in each")
    return np.array([as_text(cell)[0] if cell.size else "" for cell in arrays], dtype=str)
