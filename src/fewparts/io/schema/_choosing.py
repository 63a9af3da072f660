"""Choose columns by range or pattern, and rows by their values."""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from fewparts.core.options import option
from fewparts.core.text import fold, listing, quoted
from fewparts.io._rows import Rows, matches
from fewparts.io._source import Request, conditions_of
from fewparts.io.schema._axes import axis_values
from fewparts.io.schema._labels import factorize

_BETWEEN = re.compile(r"(?<=.)(?:-|\u2013|:|\.\.)")


def selected(wanted: str, rows: Rows) -> list[int]:
    """The columns of a name, a number, a pattern, a range, or several of these with commas."""
    if found := rows.matches(wanted):
        return found
    if len(parts := wanted.split(",")) > 1:
        each = [selected(part.strip(), rows) for part in parts]
        return [j for own in each for j in own] if all(each) else []
    for cut in _BETWEEN.finditer(wanted):
        if found := _range(wanted[: cut.start()].strip(), wanted[cut.end() :].strip(), rows):
            return found
    if wanted.isdecimal():
        return [rows.find(wanted, "columns")] if 0 < int(wanted[:9]) <= rows.width else []
    return [j for j, name in enumerate(rows.all_names) if fnmatchcase(fold(name), fold(wanted))]


def _range(first: str, last: str, rows: Rows) -> list[int]:
    """On the axis; or between two names; or of the columns' numbers."""
    low, high = np.sort(axis_values([first, last]))
    values = np.array(rows.axis, float) if rows.axis else axis_values(rows.names or ())
    if low <= high and 2 * np.isfinite(values).sum() > rows.width:
        return np.flatnonzero((low <= values) & (values <= high)).tolist()
    if all(places := [rows.matches(first), rows.matches(last)]):
        return list(range(min(places)[0], max(places)[-1] + 1))
    is_numbered = (first + last).isdecimal() and 1 <= low <= high <= rows.width
    return list(range(int(low) - 1, int(high))) if is_numbered else []


def meet_conditions(
    conditions: Sequence[str],
    column: Callable[[str], tuple[np.ndarray, str]],
    request: Request,
    name: str = "where",
) -> np.ndarray:
    """A mask of the rows, by the option `name`. `column` gives a column's cells and heading.

    Several values that one column may equal are alternatives, and in a value * is any text.
    """
    masks: dict[Any, Any] = {}
    for place, (wanted_column, is_equal, value) in enumerate(conditions_of(conditions)):
        cells, heading = column(wanted_column)
        spellings, codes = factorize(cells)
        names, key = spellings.tolist(), str if request.keeps_names else fold
        wanted = [value] if matches(value, names) else [x.strip() for x in value.split(",")]
        keys = list(map(key, names))
        found = {x: [key(x)] if key(x) in keys else _fitting(key(x), keys) for x in wanted}
        absent = [x for x in wanted if x and not found[x]]
        if absent and not request.like:
            remedy = f"give {option(name)} one of {listing(map(quoted, names))}"
            raise request.error(f"no row has {quoted(absent[0])} in {heading}; {remedy}")
        fits = np.isin(keys, [k for own in found.values() for k in own])[codes]
        own = heading if is_equal else place
        masks[own] = masks.get(own, False) | (fits == is_equal)
    if not (is_kept := np.all([*masks.values()], axis=0)).any():
        raise request.error(f"no row has {' and '.join(conditions)}; check {option(name)}")
    return is_kept


def _fitting(pattern: str, texts: list[str]) -> list[str]:
    return [text for text in texts if fnmatchcase(text, pattern)] if "*" in pattern else []
