"""Tell labels that are amounts from numbers that name classes."""

import re

import numpy as np

from fewparts.core.options import option
from fewparts.io._column_names import source_named, words_of
from fewparts.io._columns import names_an_id
from fewparts.io._labels import factorize, is_text
from fewparts.io._messages import quoted
from fewparts.io._samples import Layout, Request

_MANY = 10
# Neither 007 nor the plate well 6E1.
_AMOUNT = re.compile(r"[+\-−]?(?:0|[1-9][0-9]*|[0-9]*[.,][0-9]+)(?:[eE][+-][0-9]+)?")
_UNIT = re.compile(r"(?<=\d) ?[^\d.,]{1,8}$")
_CENSORED = re.compile(r"[<>≤≥].*|(?i:n\.?[ad]\.?|n/a|nan)")
_CLASS_NAME = re.compile(r"(.+ )?(labels?|class(es)?|gnds?|category|code|type|species)")
_AMOUNT_NAME = re.compile(r"(.+ )?(age|score|count|amount|weight|percent|years|days|rating)s?")


def refuse_amounts(y: np.ndarray | None, layout: Layout, request: Request) -> None:
    """Stop before training takes each value of a measurement for a class."""
    if y is None or request.task or request.like or not request.needs_labels:
        return
    values, codes = factorize(y)
    counts = np.bincount(codes)
    if is_text(y):
        if len({unit[0].strip() for text in values if (unit := _UNIT.search(text))}) == 1:
            values = np.array([_UNIT.sub("", text) for text in values])  # as in 9.7% or 12 °Bx
        is_number = np.array([bool(_AMOUNT.fullmatch(text)) for text in values])
        if not all(map(_CENSORED.fullmatch, values[~is_number])):
            return
        texts = (text.replace(",", ".").replace("−", "-") for text in values[is_number])
        values, counts = np.array(list(map(float, texts))), counts[is_number]
    if are_amounts(values, counts, name := layout.label_name or ""):
        title = (
            "column " * (layout.label_column is not None) + quoted(name) if name else "the label"
        )
        raise request.error(
            f"{title} holds {len(values)} different numbers, which look like amounts; name the "
            f"classes with {option('label')}, or give {option('task', 'classes')} if each number "
            "is one"
        )


def are_amounts(values: np.ndarray, counts: np.ndarray, name: str) -> bool:
    """By the different numbers, how often each occurs, and what their column is called."""
    n_values, words = len(values), words_of(name)
    seldom_repeat = n_values > counts.sum() / 2
    if n_values < _MANY / 2 or source_named(name) is not None or names_an_id(name):
        return False
    if (values != np.round(values)).any():
        return n_values >= _MANY or seldom_repeat
    if n_values < _MANY:
        return False
    if _AMOUNT_NAME.fullmatch(words):
        return True
    # Classes are numbered in turn, or sampled evenly; amounts leave gaps, and thin out at the ends.
    is_unbroken = n_values >= 0.9 * (float(values.max()) - float(values.min()) + 1)
    if is_unbroken and (values.min() in (0, 1) or counts.max() == 1):
        return False
    is_even = counts.min() >= max(2, counts.max() / 2)
    return seldom_repeat or not (is_even or _CLASS_NAME.fullmatch(words))
