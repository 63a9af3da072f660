"""Finding a map's features among the columns of a data frame."""

from collections import defaultdict
from typing import Any

from fewparts.core.errors import InputError
from fewparts.core.text import fold


def in_order(frame: Any, names: list[str]) -> Any:
    """The columns with those names, in their order. Others are left out."""
    columns = list(frame.columns)
    if columns == names:
        return frame
    for key in (str, fold):
        found = defaultdict(list)
        for column in columns:
            found[key(str(column))].append(column)
        chosen = [found[key(name)][0] for name in names if len(found[key(name)]) == 1]
        if len(set(chosen)) == len(names):
            return frame[chosen]
    if columns == list(range(len(names))):  # a frame of a bare array
        return frame
    if lacking := [name for name in names if not found[fold(name)]]:
        raise InputError(
            f"X lacks {len(lacking):,} of the map's {len(names):,} columns, such as "
            f"{lacking[0]!r}; rename them, or add them as NaN if they were not measured."
        )
    raise InputError(
        "Several columns of X, or of the map, have one name; give an array in the map's order."
    )
