"""Find the features of bags that give their labels away."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import vstack

from fewparts.core.checks import as_dense
from fewparts.core.options import option
from fewparts.io._rows import matches
from fewparts.io._source import Request
from fewparts.io.schema._columns import Columns
from fewparts.io.schema._leaks import (
    COUNTS_ROWS,
    ODDS_AGAINST_CHANCE,
    could_count,
    find_counters,
    find_leaks,
    varies,
)
from fewparts.io.schema._names import Means, meanings

_POSITIVE = frozenset(["1", "+1", "+", "true", "t", "yes", "y", "positive", "pos"])
_NEGATIVE = frozenset(["0", "-1", "−1", "-", "false", "f", "no", "n", "negative", "neg"])


def find_positive(classes: np.ndarray) -> int | None:
    """The position of the positive one of two classes; None unless both names are plain."""
    names = [str(name).casefold() for name in classes]
    if len(names) == 2:
        for position in (0, 1):
            if names[position] in _POSITIVE and names[1 - position] in _NEGATIVE:
                return position
    return None


def find_bag_leaks(
    X: list[Any], y: np.ndarray | None, names: Sequence[str] | None, label_name: str | None
) -> dict[int, str]:
    """As for samples: columns that count the instances, or are such for whole bags."""
    if isinstance(X[0], np.ndarray):
        firsts = np.array([bag[0] for bag in X])
    else:
        firsts = vstack([bag[:1] for bag in X], format="csr")
    found = find_leaks(firsts, y, names, label_name)
    leaks = {k: why for k, why in found.items() if not any(varies(as_dense(b[:, [k]])) for b in X)}
    for k, means in meanings(names or ()).items():  # a cytometer's clock
        steps = (np.diff(as_dense(bag[:, [k]]).ravel()) for bag in X)
        if means & Means.CIRCUMSTANCE and all(
            (x >= 0).all() and np.count_nonzero(x) > 20 for x in steps
        ):
            leaks[k] = "bookkeeping"
    if len(X) > 1 and (counting := could_count(firsts)).size:
        values = np.concatenate([as_dense(bag[:, counting]) for bag in X])
        leaks |= {int(counting[k]): COUNTS_ROWS for k in find_counters(values, firsts.shape[1])}
    return leaks if len(leaks) < firsts.shape[1] else {}


def refuse_instance_labels(
    X: list[Any], y: np.ndarray | None, columns: Columns, request: Request
) -> None:
    """Stop at a two-valued column whose maximum in each bag tells the bag's label.

    A real feature of the instances that make a bag positive would look the same.
    """
    if y is None:
        return
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) != 2:
        return
    telling = _two_valued(X, _telling_maxima(X, codes, find_positive(classes)))
    leaks = [columns.features[k] for k in telling if columns.features[k] not in columns.kept]
    if leaks and not _could_be_chance(X, codes):
        name, heading = _as_option(leaks[0], columns), columns.rows.heading(leaks[0])
        raise request.error(
            f"{heading} has two values and its maximum in each bag matches the "
            "bag's label, so it gives the answer away; "
            f"give {option('drop', name)}, or {option('keep', name)} if it is a real feature"
        )


def _telling_maxima(X: list[Any], codes: np.ndarray, positive: int | None) -> np.ndarray:
    """The features whose maximum is one value in all bags of a class, and another in the rest."""
    maxima = [_maximum(X[int(np.argmax(codes == code))]) for code in (0, 1)]
    differs = (
        maxima[0] != maxima[1] if positive is None else maxima[positive] > maxima[1 - positive]
    )
    features = np.flatnonzero(differs)
    for bag, code in zip(X, codes, strict=True):
        if not features.size:
            break
        features = features[_maximum(bag[:, features]) == maxima[code][features]]
    return features


def _maximum(bag: Any) -> np.ndarray:
    return (
        np.fmax.reduce(bag) if isinstance(bag, np.ndarray) else as_dense(bag.nanmax(axis=0)).ravel()
    )


def _two_valued(X: list[Any], features: np.ndarray) -> np.ndarray:
    if not features.size:
        return features
    high = np.fmax.reduce([_maximum(bag[:, features]) for bag in X])
    low = -np.fmax.reduce([_maximum(-bag[:, features]) for bag in X])
    is_two_valued = low < high
    for bag in X:
        values = as_dense(bag[:, features])
        is_two_valued &= ~((low < values) & (values < high)).any(axis=0)
    return features[is_two_valued]


def _could_be_chance(X: list[Any], codes: np.ndarray) -> bool:
    """A column fits at most one in so many ways of dealing the labels to the bags."""
    n_columns = math.comb(len(codes), int(codes.sum())) // ODDS_AGAINST_CHANCE
    if n_columns >= X[0].shape[1]:
        return False
    if isinstance(X[0], np.ndarray):
        used = np.arange(X[0].shape[1])
    else:
        used = np.unique(np.concatenate([bag.indices for bag in X]))
    return len(_two_valued(X, used)) > n_columns


def _as_option(column: int, columns: Columns) -> str | int:
    name = columns.rows.names[column] if columns.rows.names else ""
    is_plain = re.fullmatch(r"\w[\w.-]*", name) and matches(name, columns.rows.names or ()) == [
        column
    ]
    return name if is_plain else column + 1
