"""Turn what a file holds for labels, groups and ids into integers or text."""

import re
from collections.abc import Callable
from decimal import Decimal

import numpy as np

from fewparts.io._samples import Request

LABEL_NAMES = frozenset(
    ["label", "labels", "class", "classes", "target", "targets", "y", "ys", "gnd", "gnds"]
)
# 6, 6.0000 and NumPy's 6.00e+00, but neither 007 nor the plate well 6E1.
_PLAIN_NUMBER = re.compile(r"[+-]?(?:(?:0|[1-9][0-9]*)(?:[.,]0+)?|[0-9]\.[0-9]+[eE][+-][0-9]{2})")


def as_text(values: np.ndarray) -> np.ndarray:
    """Text without padding; 6.0 becomes "6" and NaN an empty text."""
    if values.dtype.kind == "f":
        whole = (np.abs(values) < np.float64(2**53)) & (values == np.trunc(values))
        integers = np.where(whole, values, 0).astype(np.int64).astype(str)
        values = np.where(whole, integers, np.where(np.isnan(values), "", values.astype(str)))
    elif values.dtype.kind == "S":
        values = np.strings.decode(values, "utf-8", "backslashreplace")
    return np.array([str(value).strip() for value in values.tolist()], dtype=str)


def row_numbers(n_rows: int) -> np.ndarray:
    return as_text(np.arange(1, n_rows + 1))


def as_classes(texts: np.ndarray) -> np.ndarray:
    """Integers if all are whole numbers and no two spellings would merge, else the texts."""
    spellings, codes = np.unique(texts, return_inverse=True)
    if not all(_PLAIN_NUMBER.fullmatch(text) for text in spellings):
        return texts
    numbers = [Decimal(text.replace(",", ".")) for text in spellings]
    if len(set(numbers)) < len(numbers) or any(abs(n) >= 2**63 or n % 1 for n in numbers):
        return texts
    return np.array([int(number) for number in numbers], dtype=np.int64)[codes]


def to_labels(
    texts: np.ndarray | None, request: Request, place: Callable[[int], str]
) -> np.ndarray | None:
    """The labels; where they are optional, None unless every sample has one."""
    if texts is None or not _is_complete(texts, "label", request, place):
        return None
    # "7" must stay text if it was trained beside "007" or "7b".
    return texts if request.like and request.like.text_labels else as_classes(texts)


def to_groups(
    texts: np.ndarray | None, request: Request, place: Callable[[int], str]
) -> np.ndarray | None:
    if texts is None or not _is_complete(texts, "group", request, place):
        return None
    return as_classes(texts)


def _is_complete(
    texts: np.ndarray, role: str, request: Request, place: Callable[[int], str]
) -> bool:
    empty = np.flatnonzero(texts == "")
    if empty.size and (request.needs_labels if role == "label" else request.group):
        raise request.error(f"{place(int(empty[0]))} has no {role}; fill it in or remove it")
    return not empty.size


def is_text(y: np.ndarray | None) -> bool:
    return y is not None and y.dtype.kind == "U"
