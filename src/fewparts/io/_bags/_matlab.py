"""Find the MATLAB variable that holds bags in a container rather than in a plain matrix."""

from dataclasses import replace

from fewparts.core.options import option
from fewparts.io._arrays import load_variable
from fewparts.io._bags._cells import holds_bags, read_bag_list
from fewparts.io._bags._prtools import is_dataset, parse_dataset
from fewparts.io._messages import EXPORT_BAGS
from fewparts.io._rows import Rows
from fewparts.io._samples import Bags, Request
from fewparts.io._variables import Variable, find_named, pick


def read_container(variables: list[Variable], request: Request) -> Rows | Bags | None:
    """None if the data is to be looked for among the plain matrices."""
    containers = [v for v in variables if not v.is_numeric and v.dtype != "text"]
    if request.variable is not None:
        containers = [v for v in containers if v is find_named(request.variable, variables)]
    elif any(v.is_numeric and not v.is_vector for v in variables):
        return None
    loaded = [
        (v, load_variable(v, request))
        for v in containers
        if v.dtype in ("cell", "struct", "object")
    ]
    found = [
        (v, value) for v, value in loaded if is_dataset(value) or holds_bags(v, value, request)
    ]
    if len(found) > 1:
        candidates = (v for v, _ in found)
        raise request.error(f"several variables hold bags; {pick('variable', candidates)}")
    if not found:
        objects = [v for v in containers if v.dtype != "cell" and not v.dtype.startswith("complex")]
        if objects and request.allows_bags:
            raise request.error(
                f"{objects[0]} cannot be read; save plain matrices instead; for bags, {EXPORT_BAGS}"
            )
        lists = [v for v, value in loaded if holds_bags(v, value, replace(request, wants="bags"))]
        if lists and request.allows_bags:
            raise request.error(
                f"{lists[0]} holds matrices of one size; give {option('bag', lists[0].name)} if "
                "they are bags, or save them as one stack if they are images"
            )
        return None
    variable, value = found[0]
    if is_dataset(value):
        return parse_dataset(variable, value, request)
    if not request.allows_bags:
        raise request.error(f"{variable} holds bags, where plain samples are needed; give a matrix")
    return read_bag_list(variable, value, variables, request)
