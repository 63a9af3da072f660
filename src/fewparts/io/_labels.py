"""Turn what a file holds for labels, groups and ids into integers or text."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal

import numpy as np

from fewparts.core.options import option
from fewparts.io._samples import Layout, Request
from fewparts.io._spelling import doubtful_unknowns, respell

LABEL_NAMES = frozenset(
    ["label", "labels", "class", "classes", "target", "targets", "y", "ys", "gnd", "gnds"]
)
# 6, 6.0000 and NumPy's 6.00e+00, but neither 007 nor the plate well 6E1.
_PLAIN_NUMBER = re.compile(r"[+-]?(?:(?:0|[1-9][0-9]*)(?:[.,]0+)?|[0-9]\.[0-9]+[eE][+-][0-9]{2})")
# In any language, such as #DIV/0!, #NAME? and #WERT!, and as LibreOffice numbers them.
FORMULA_ERROR = re.compile(r"#[¡¿]?[^\W\d][\w/]+[!?]|(?i:#n/[abd]|#n[av]|#yok|#н/д)|Err:\d{3}")
_UNKNOWN = ("na", "n/a", "#n/a", "<na>", "nan", "null", "?")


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


def factorize(texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `np.unique` with the inverse, but without sorting every row when few texts differ."""
    spellings = np.unique(texts[:: len(texts) // 1000 + 1])
    if is_text(texts) and len(texts) > 1000 and len(spellings) < 100:
        # Numbers are much faster to look up than texts; the comparison catches any collision.
        known = _hashes(spellings)
        order = np.argsort(known)
        codes = order.take(np.searchsorted(known[order], _hashes(texts)), mode="clip")
        if np.array_equal(spellings.take(codes).view(np.uint32), _letters(texts).ravel()):
            return spellings, codes
    return np.unique(texts, return_inverse=True)


def _letters(texts: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(texts).view(np.uint32).reshape(len(texts), -1)


def _hashes(texts: np.ndarray) -> np.ndarray:
    letters = _letters(texts)
    return np.einsum(
        "ij,j->i", letters, np.uint32(31) ** np.arange(letters.shape[1], dtype=np.uint32)
    )


def plainly_differ(texts: np.ndarray) -> bool:
    """A quick proof that no id repeats in any case, if they are ASCII without spaces."""
    letters = _letters(texts.astype(str, copy=False))
    if letters.max(initial=0) > 127 or ((letters := letters.astype(np.uint8)) == ord(" ")).any():
        return False
    weights = np.uint64(1_000_003) ** np.arange(letters.shape[1], dtype=np.uint64)
    hashes = np.sort(np.einsum("ij,j->i", letters | 0x20, weights))
    return bool((hashes[:-1] < hashes[1:]).all())


def composed(texts: np.ndarray) -> np.ndarray:
    """An accent is one character in some files and two in others, such as macOS's folder names."""
    spellings, codes = factorize(texts)
    return np.array([unicodedata.normalize("NFC", s) for s in spellings.tolist()], str)[codes]


def as_classes(texts: np.ndarray) -> np.ndarray:
    """Integers if all are whole numbers and no two spellings would merge, else the texts."""
    spellings, codes = factorize(texts)
    if not all(_PLAIN_NUMBER.fullmatch(text) for text in spellings):
        return texts
    numbers = [Decimal(text.replace(",", ".")) for text in spellings]
    if len(set(numbers)) < len(numbers) or any(abs(n) >= 2**63 or n % 1 for n in numbers):
        return texts
    return np.array([int(number) for number in numbers], dtype=np.int64)[codes]


def are_errors(texts: np.ndarray) -> np.ndarray:
    """A mask of what a spreadsheet shows for a formula that failed."""
    spellings, codes = factorize(texts)
    return np.array([bool(FORMULA_ERROR.fullmatch(s)) for s in spellings.tolist()], bool)[codes]


def as_names(
    texts: np.ndarray, role: str, request: Request, weights: np.ndarray | None = None
) -> np.ndarray:
    """The texts, with one spelling for each name."""
    spellings, codes = factorize(texts)
    return respell(composed(spellings), np.bincount(codes, weights), role, request).take(codes)


def to_labels(
    texts: np.ndarray | None,
    request: Request,
    place: Callable[[int], str],
    weights: np.ndarray | None = None,
) -> np.ndarray | None:
    """The labels; where they are optional, None unless every sample has one.

    `weights` say how many samples each text stands for.
    """
    if texts is None:
        return None
    spellings, codes = factorize(texts)
    spellings, counts = composed(spellings), np.bincount(codes, weights)

    # "7" must stay text if it was trained beside "007" or "7b".
    stays_text = request.like is not None and request.like.text_labels
    if not stays_text:
        spellings = without_unknowns(spellings)
    for is_wrong, problem in (
        (are_errors(spellings), "the error {} for a label; correct it"),
        (spellings == "", "no label; fill it in or remove it"),
        (
            doubtful_unknowns(spellings, counts, request),
            "the label {!r}, which may mean that it has none; fill it in or remove it, or give "
            f"{option('exact_names', True)} if it is a class",
        ),
    ):
        if is_wrong.any():
            if not request.needs_labels:
                return None
            row = int(is_wrong[codes].argmax())
            raise request.error(f"{place(row)} has {problem.format(str(texts[row]))}")
    spellings = respell(spellings, counts, "label", request)
    return (spellings if stays_text else as_classes(spellings)).take(codes)


def with_classes(layout: Layout, y: np.ndarray | None, request: Request) -> Layout:
    """The layout, with what it takes to read new labels as these were."""
    classes = tuple(factorize(y)[0].tolist()) if y is not None and is_text(y) else ()
    return replace(
        layout,
        text_labels=is_text(y),
        classes=classes,
        exact_names=request.keeps_names,
        has_amounts=is_amount(y),
    )


def without_unknowns(texts: np.ndarray) -> np.ndarray:
    """Among numbers, NA is how R and NumPy write a missing label; among words it is a word."""
    is_unknown = np.isin(np.strings.lower(texts), _UNKNOWN)
    others = np.unique(texts[~is_unknown])
    if others.size and all(_PLAIN_NUMBER.fullmatch(text) for text in others):
        return np.where(is_unknown, "", texts)
    return texts


def to_groups(
    texts: np.ndarray | None,
    request: Request,
    place: Callable[[int], str],
    weights: np.ndarray | None = None,
) -> np.ndarray | None:
    if texts is None:
        return None
    if (empty := np.flatnonzero((texts == "") | are_errors(texts))).size:
        if request.group or (request.needs_labels and not request.like):
            raise request.error(f"{place(int(empty[0]))} has no group; fill it in or remove it")
        return None
    return as_classes(as_names(texts, "group", request, weights))


def is_amount(y: np.ndarray | None) -> bool:
    """Classes are never floats."""
    return y is not None and y.dtype.kind == "f"


def is_text(y: np.ndarray | None) -> bool:
    return y is not None and y.dtype.kind == "U"
