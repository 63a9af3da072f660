"""Decide which variables of a file are the samples, their labels, ids and groups."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fewparts.core.limits import check_memory, check_unpacked
from fewparts.core.options import option
from fewparts.core.text import dimensions, fold
from fewparts.io._columns import matches, names_a_bag, names_a_key, names_a_person
from fewparts.io._labels import LABEL_NAMES
from fewparts.io._messages import listing, quoted
from fewparts.io._samples import Request

_SPLIT = re.compile(r"[_.-]?(train|test|val)(?:ing|idation|id)?(?!ue)[_.-]?")
_AXIS = re.compile(r"(x[ _]?)?axis|wave(length|number)?s?|wl|wn|mz|ppm|raman[ _]?shifts?")
_NUMERIC = re.compile(r"(sparse )?(bool|u?int\d+|float\d+)")


@dataclass(frozen=True)
class Variable:
    """An array in a file, loaded only if it is chosen."""

    name: str  # with its HDF5 groups, as in train/data
    shape: tuple[int, ...]
    dtype: str
    load: Callable[[], Any]

    def __str__(self) -> str:
        return f"{quoted(self.name)} ({dimensions(self.shape)} {self.dtype})"

    @property
    def is_numeric(self) -> bool:
        return _NUMERIC.fullmatch(self.dtype) is not None

    @property
    def is_vector(self) -> bool:
        return sum(side != 1 for side in self.shape) <= 1

    @property
    def names_bags(self) -> bool:
        return self.is_vector and names_a_bag(self.stem.removesuffix("s"))

    @property
    def names_axis(self) -> bool:
        return self.is_vector and self.is_numeric and _AXIS.fullmatch(self.stem) is not None

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0]

    @property
    def split(self) -> str:
        """The "train" of X_train, or an empty text."""
        found = _SPLIT.search(fold(self.name.rpartition("/")[2]))
        return found[1] if found else ""

    @property
    def stem(self) -> str:
        return stem_of(self.name)


def check_size(n_bytes: int, path: Path) -> None:
    """Refuse a variable of `n_bytes` before it is loaded."""
    check_unpacked(n_bytes, path.stat().st_size, path)
    check_memory(n_bytes, path)


def sparse_bytes(shape: Iterable[int]) -> int:
    """Even an empty row or column costs a pointer, and an id or a position."""
    return 64 * sum(shape)


def checked(matrix: Any) -> Any:
    """SciPy's compiled code trusts a sparse matrix's indices, and a damaged one would crash it."""
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    return matrix


def stem_of(name: str) -> str:
    return _SPLIT.sub("", fold(name.rpartition("/")[2]))


def offer(variables: Iterable[Variable]) -> str:
    return listing(map(str, variables)) or "none"


def pick(name: str, variables: Iterable[Variable]) -> str:
    """The remedy where the option `name` should say which of the variables is meant."""
    return f"give {option(name)} one of {offer(variables)}"


def no_variable(wanted: str, name: str, variables: list[Variable]) -> str:
    return f"there is no variable {quoted(wanted)}; {pick(name, variables)}"


def find_named(wanted: str, variables: list[Variable], folder: str = "") -> Variable | None:
    names = [variable.name for variable in variables]
    found = matches(f"{folder}/{wanted}", names) or matches(wanted.strip("/"), names)
    return variables[found[0]] if len(found) == 1 else None


def choose_data(variables: list[Variable], request: Request) -> Variable:
    """The variable that `variable` names, or else the only one that can hold samples."""
    pool = variables
    if request.variable is not None:
        if named := find_named(request.variable, variables):
            if not named.is_numeric:
                raise request.error(
                    f"{named} holds no real numbers; give another {option('variable')}"
                )
            return named
        part = fold(request.variable.strip("/"))
        pool = [v for v in variables if part in (fold(v.folder), v.split)]
        if not pool:
            raise request.error(no_variable(request.variable, "variable", variables))
    taken = {fold(name) for name in (request.bag, request.label, request.id, request.group) if name}
    numeric = [v for v in pool if v.is_numeric and fold(v.name) not in taken]
    matrices = [v for v in numeric if not v.is_vector]
    candidates = [v for v in matrices if v.stem not in LABEL_NAMES] or matrices
    if not candidates:  # one sample, or one feature
        candidates = [
            v for v in numeric if v.shape and v.stem not in LABEL_NAMES and not v.names_bags
        ]
    if not candidates:
        raise request.error(
            f"it holds no matrix of real numbers (found: {offer(pool)}); "
            "save the samples as a plain numeric array"
        )
    if len(candidates) > 1:
        raise request.error(
            f"several variables could be the samples; {pick('variable', candidates)}"
        )
    return candidates[0]


def choose_companion(
    role: str, data: Variable, variables: list[Variable], request: Request, *, of_bags: bool = False
) -> Variable | None:
    """The bag, label, id or group variable that goes with the data when no option names one."""
    beside = [
        v for v in variables if v is not data and (v.folder, v.split) == (data.folder, data.split)
    ]
    if role == "bag" and request.wants == "either":  # `group` makes plain samples of bags
        grouping = find_named(request.group or "", variables, data.folder)
        beside = [v for v in beside if v is not grouping]
    trained = getattr(request.like, f"{role}_name", None)
    found = [v for v in beside if trained and v.stem == stem_of(trained)]
    if not found and (role == "bag" or trained is None or stem_of(trained) in LABEL_NAMES):
        found = [v for v in beside if _is_customary(v, role, request, of_bags)]
    if not (role == "label" and request.needs_labels):
        found = [v for v in found if v.is_vector]
        if role == "bag":  # were it passed over, the bags would be split by row
            found = found[:1]
        elif not (of_bags and role != "id"):  # which may have one value a bag
            found = [v for v in found if max(v.shape, default=1) in (1, *data.shape)]
    elif len(found) > 1:
        raise request.error(f"several variables could be the labels; {pick('label', found)}")
    return found[0] if len(found) == 1 else None


def find_keys(data: Variable, variables: list[Variable], request: Request) -> list[Variable]:
    """The vectors beside the data, such as `groups` or `donor`, that may tie samples together."""
    named = [request.bag, request.label]
    taken = [data, *(find_named(name, variables, data.folder) for name in named if name)]
    return [
        v
        for v in variables
        if request.seeks_groups
        and (v.folder, v.split) == (data.folder, data.split)
        and (v.is_numeric or v.dtype in ("text", "cell"))
        and v.is_vector
        and max(v.shape, default=1) <= max(data.shape)
        and (names_a_key(v.stem) or names_a_key(v.stem.removesuffix("s")))
        and not v.names_bags
        and v not in taken
    ]


def without_dropped(variables: list[Variable], request: Request) -> tuple[list[Variable], Request]:
    """`drop` may name a variable, so that it is not taken for the groups."""
    found = {name: find_named(name, variables) for name in request.drop if not name.isdecimal()}
    drop = tuple(name for name in request.drop if not found.get(name))
    return [v for v in variables if v not in found.values()], replace(request, drop=drop)


def _is_customary(variable: Variable, role: str, request: Request, of_bags: bool) -> bool:
    if role == "bag":
        return request.allows_bags and variable.names_bags
    if role == "group":
        return names_a_person(variable.stem.removesuffix("s")) if of_bags else variable.names_bags
    return variable.stem in (LABEL_NAMES if role == "label" else ("id", "ids"))
