"""One HDF5 or .npz file with a matrix for each bag: named for the bag, or in a group that is."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from fewparts.core.text import file_name, fold
from fewparts.io._cells import cell_text
from fewparts.io._data import Bags
from fewparts.io._rows import Rows, bare_rows, fact
from fewparts.io._sheets import Sheets
from fewparts.io._source import Request
from fewparts.io.arrays._variable import Variable
from fewparts.io.bags._files import FEATURE_NAMES, instance_rows, is_place, with_sheet
from fewparts.io.bags._listed import listed_bags
from fewparts.io.schema._names import LABEL_NAMES, meaning
from fewparts.io.schema._variables import names_bags, part_of, read_vector, stem_of

_LEAST_BAGS = 8  # fewer matrices may be splits, or the same samples measured anew


def variable_bags(variables: list[Variable], request: Request) -> Bags | None:
    """None if it is laid out otherwise."""
    if not (matrices := _matrices(variables, request)):
        return None
    in_groups, by_folder = _are_in_groups(matrices), defaultdict(list)
    for v in variables:
        by_folder[v.folder].append(v)
    paths = [v.folder if in_groups else v.name for v in matrices]
    names = list(map(file_name, paths))
    ids, facts = names if len(set(names)) == len(names) else paths, []
    if len(set(folders := [file_name(x.rpartition("/")[0]) for x in paths])) > 1:
        facts.append(fact("folder", folders, "the group's name", "group"))
    said = [_said_of(v, by_folder[v.folder] * in_groups, request) for v in matrices]
    keys = list(dict.fromkeys(key for own in said for key in own))
    has_classes = facts and not (request.samples or LABEL_NAMES.intersection(map(fold, keys)))
    facts += [fact(key, [own.get(key, "") for own in said]) for key in keys]
    about = bare_rows(request, len(ids), facts=[fact("", paths, "its name", ""), *facts])
    about = replace(about, ids=np.array(ids), unit="bag", notes=["a variable for each bag"])
    if has_classes:
        about, request = replace(about, declared={"label": 1}), replace(request, task="classes")
    about, request = with_sheet(about, Sheets(request), request)
    places = {file_name(v.name): [v] for v in variables if is_place(v)}

    def load(k: int, own: Request) -> Rows:
        beside = places.get(names[k]) or places.get(f"{names[k]}_coords", [])
        return instance_rows(ids[k], matrices[k], by_folder[paths[k]] or beside, own, {})

    return listed_bags(about, load, request)


def _matrices(variables: list[Variable], request: Request) -> list[Variable]:
    found = [v for v in variables if v.is_numeric and len(v.shape) == 2 and v.shape[1] > 1]
    found = [v for v in found if not (is_place(v) or v.is_matlab or v.is_auxiliary)]
    usual = [stem_of(request.variable)] if request.variable else [*FEATURE_NAMES, "x"]
    found = [v for v in found if stem_of(v.name) in usual] or found * (not request.variable)
    is_expected = (
        request.wants == "bags" or request.samples or (request.like and request.like.is_bags)
    )
    are_splits = any(part_of(v)[1] or not stem_of(v.folder or v.name) for v in found)
    if not request.allows_bags or len(found) < (
        2 if is_expected and not are_splits else _LEAST_BAGS
    ):
        return []
    rows_name_bags = any(names_bags(v) and v.size == found[0].shape[0] for v in variables)
    is_alike = len({v.shape[1] for v in found}) == 1 or _are_in_groups(found)
    return found if is_alike and not rows_name_bags else []


def _are_in_groups(matrices: list[Variable]) -> bool:
    return len({v.name.rpartition("/")[2] for v in matrices}) == 1


def _said_of(matrix: Variable, beside: list[Variable], request: Request) -> dict[str, str]:
    """Its attributes and its group's, and the single values in that group."""
    values = {name: np.ravel(value) for name, value in matrix.attributes.items()}
    said = {name: cell_text(x[0]) for name, x in values.items() if x.size == 1 and meaning(name)}
    single = (v for v in beside if v.size == 1 and (v.is_numeric or v.dtype == "text"))
    return said | {v.name.rpartition("/")[2]: str(read_vector(v, request)[0]) for v in single}
