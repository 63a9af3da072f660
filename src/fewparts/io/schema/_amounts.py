"""Tell labels that are amounts from numbers that name classes, and read them."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from fewparts.core.options import option
from fewparts.core.text import quoted
from fewparts.io._cells import CENSORED, MISSING, THOUSANDS, as_float
from fewparts.io._source import Request
from fewparts.io.schema._labels import factorize, is_amount, to_labels
from fewparts.io.schema._names import Means, meaning, words_of

_MANY = 10
# Neither 007 nor the plate well 6E1.
_PLAIN_AMOUNT = re.compile(r"[+\-−]?(?:0|[1-9][0-9]*|[0-9]*[.,][0-9]+)(?:[eE][+-][0-9]+)?")
_AMOUNT_AND_UNIT = re.compile(
    r"([+\-−]?(?:[0-9]*[.,][0-9]+|[0-9]+\.?)(?:[eE][+-]?[0-9]+)?) ?([^\d.,]{0,8})"
)
_CLASS_NAME = re.compile(r"(.+ )?(labels?|class(es)?|gnds?|category|code|type|species)")
_AMOUNT_NAME = re.compile(r"(.+ )?(age|score|count|amount|weight|percent|years|days|rating)s?")


def to_targets(
    texts: np.ndarray | None,
    request: Request,
    place: Callable[[int], str],
    name: str | None = None,
    decimal: str = ".",
) -> np.ndarray | None:
    """Amounts as floats, with NaN for those that are missing; or classes, as `to_labels` has them.

    `name` is the label's, and `decimal` the mark of the features beside it.
    """
    if texts is None or not holds_amounts(texts, name, request):
        return to_labels(texts, request, place)
    spellings, codes = factorize(texts)
    values, problems = _parse(spellings.tolist(), decimal)
    if problems and (request.needs_labels or (request.task and not request.like)):
        row = int(np.isin(codes, list(problems)).argmax())
        remedy = "" if request.task or request.like else f", or give {option('task', 'classes')}"
        raise request.error(
            f"{place(row)} has the amount {quoted(texts[row])}, {problems[codes[row]]}{remedy}"
        )
    return None if np.isnan(values).all() else values[codes]


def lack_amounts(texts: np.ndarray) -> np.ndarray:
    return np.isin(np.strings.lower(texts), list(MISSING))


def holds_amounts(texts: np.ndarray, name: str | None, request: Request) -> bool:
    """As the training data or `task` says, or else by the look of them."""
    if request.like or request.task:
        return request.like.has_amounts if request.like else request.task == "amounts"
    spellings, codes = factorize(texts)
    found = list(map(_AMOUNT_AND_UNIT.fullmatch, spellings.tolist()))
    numbers = {i: x for i, x in enumerate(found) if x and _PLAIN_AMOUNT.fullmatch(x[1])}
    others = np.delete(spellings, list(numbers)).tolist()
    n_words = sum(text.lower() not in MISSING and not CENSORED.fullmatch(text) for text in others)
    if n_words > len(numbers) / _MANY or len({x[2] for x in numbers.values()} - {""}) > 1:
        return False
    values = np.array([as_float(x[1]) for x in numbers.values()])
    return _are_amounts(values, np.bincount(codes)[list(numbers)], name or "")


def task_notes(y: np.ndarray | None, request: Request) -> list[str]:
    """Where numbers were taken for one thing, and could well be the other."""
    if y is None or request.like or request.task:
        return []
    if is_amount(y):
        return [f"taken as amounts, which {option('task', 'classes')} overrules"]
    names = np.unique(y[:: len(y) // 999 + 1]).astype(str).tolist()
    if len(names) > 2 and all(map(_PLAIN_AMOUNT.fullmatch, names)):
        return [f"taken as classes, which {option('task', 'amounts')} overrules"]
    return []


def _parse(spellings: list[str], decimal: str) -> tuple[np.ndarray, dict[int, str]]:
    """The numbers, or NaN; and what is wrong with those that are neither numbers nor missing."""
    found = {i: x for i, text in enumerate(spellings) if (x := _AMOUNT_AND_UNIT.fullmatch(text))}
    units = Counter(x[2] for x in found.values())  # as in 9.7% or 12 °Bx
    unit = max(units, key=units.__getitem__, default="")
    foreign = [x[1] for x in found.values() if ("," if decimal == "." else ".") in x[1]]
    doubtful = set(foreign) if all(map(THOUSANDS.fullmatch, foreign)) else set()
    values, problems = np.full(len(spellings), np.nan), {}
    for i, text in enumerate(spellings):
        if CENSORED.fullmatch(text):
            problems[i] = "which is only a limit; put a number in its place, or empty it"
        elif i not in found or np.isinf(value := as_float(found[i][1])):
            if text.lower() not in MISSING:
                problems[i] = "which is no number; correct it, or empty it"
        elif found[i][2] != unit and value:
            problems[i] = "whose unit is not that of the others; write them alike"
        elif found[i][1] in doubtful:
            problems[i] = "which could have decimals or thousands; write it as the features are"
        else:
            values[i] = value
    return values, problems


def _are_amounts(values: np.ndarray, counts: np.ndarray, name: str) -> bool:
    """By the different numbers, how often each occurs, and what their column is called."""
    n_values, words = len(values), words_of(name)
    seldom_repeat = n_values > counts.sum() / 2
    if n_values < _MANY / 2 or meaning(name) & (Means.KEY | Means.INDEX):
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
