"""Tell labels that are amounts from numbers that name classes, and read them."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fewparts.core.options import option
from fewparts.core.text import count
from fewparts.io._column_names import source_named, words_of
from fewparts.io._columns import names_an_id
from fewparts.io._header import CENSORED, MISSING, THOUSANDS
from fewparts.io._labels import factorize, is_amount, to_labels
from fewparts.io._messages import counted, quoted
from fewparts.io._samples import Layout, Request, Samples, taken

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
    weights: np.ndarray | None = None,
    *,
    name: str | None = None,
    decimal: str = ".",
) -> np.ndarray | None:
    """Amounts as floats, with NaN for those that are missing; or classes, as `to_labels` has them.

    `name` is the label's, and `decimal` the mark of the features beside it.
    """
    if texts is None or not holds_amounts(texts, name, request, weights):
        return to_labels(texts, request, place, weights)
    spellings, codes = factorize(texts)
    values, problems = _parse(spellings.tolist(), decimal)
    if problems and (request.needs_labels or (request.task and not request.like)):
        row = int(np.isin(codes, list(problems)).argmax())
        remedy = "" if request.task or request.like else f", or give {option('task', 'classes')}"
        raise request.error(
            f"{place(row)} has the amount {quoted(texts[row])}, {problems[codes[row]]}{remedy}"
        )
    if not np.isnan(values).all():
        return values[codes]
    if request.needs_labels:
        raise request.error(f"no sample has an amount; check {option('label')}")
    return None


def holds_amounts(
    texts: np.ndarray, name: str | None, request: Request, weights: np.ndarray | None = None
) -> bool:
    """As the training data or `task` says, or else by the look of them."""
    if request.like or request.task:
        return request.like.has_amounts if request.like else request.task == "amounts"
    spellings, codes = factorize(texts)
    found = list(map(_AMOUNT_AND_UNIT.fullmatch, spellings.tolist()))
    numbers = {i: x for i, x in enumerate(found) if x and _PLAIN_AMOUNT.fullmatch(x[1])}
    others = np.delete(spellings, list(numbers)).tolist()
    n_words = sum(not _is_missing(text) and not CENSORED.fullmatch(text) for text in others)
    if n_words > len(numbers) / _MANY or len({x[2] for x in numbers.values()} - {""}) > 1:
        return False
    values = np.array([_as_float(x[1]) for x in numbers.values()])
    return _are_amounts(values, np.bincount(codes, weights)[list(numbers)], name or "")


def task_notes(y: np.ndarray | None, request: Request) -> list[str]:
    """Where numbers were taken for one thing, and could well be the other."""
    if y is None or request.like or request.task:
        return []
    if is_amount(y):
        return [f"taken as amounts, which {option('task', 'classes')} overrules"]
    names = factorize(y)[0].astype(str).tolist()
    if len(names) > 2 and all(map(_PLAIN_AMOUNT.fullmatch, names)):
        return [f"taken as classes, which {option('task', 'amounts')} overrules"]
    return []


def with_amounts_only(data: Samples) -> Samples:
    """Without the samples whose amount is missing, which can neither train nor test."""
    if data.y is None or not data.layout.has_amounts or not (lacks := np.isnan(data.y)).any():
        return data
    kept, note = taken(data, ~lacks), f"left out {count(lacks.sum(), 'sample')} without an amount"
    return replace(kept, counts=counted(kept.X.shape, kept.y), notes=(*data.notes, note))


def refuse_amounts(y: np.ndarray | None, layout: Layout, request: Request) -> None:
    """Stop before the training of bags takes each value of a measurement for a class."""
    if y is None or not (request.needs_labels or request.task):
        return
    if holds_amounts(y.astype(str), name := layout.label_name, request):
        title = (
            "column " * (layout.label_column is not None) + quoted(name) if name else "the label"
        )
        raise request.error(
            f"{title} holds amounts, but bags can only be classified; name the classes with "
            f"{option('label')}, or give {option('task', 'classes')} if each number is one"
        )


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
        elif i not in found or np.isinf(value := _as_float(found[i][1])):
            if not _is_missing(text):
                problems[i] = "which is no number; correct it, or empty it"
        elif found[i][2] != unit and value:
            problems[i] = "whose unit is not that of the others; write them alike"
        elif found[i][1] in doubtful:
            problems[i] = "which could have decimals or thousands; write it as the features are"
        else:
            values[i] = value
    return values, problems


def _is_missing(text: str) -> bool:
    return text.lower() in MISSING


def _as_float(text: str) -> float:
    return float(text.replace(",", ".").replace("−", "-"))


def _are_amounts(values: np.ndarray, counts: np.ndarray, name: str) -> bool:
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
