"""Turn what a file holds for labels, groups and ids into integers or text."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np

from fewparts.core.options import option
from fewparts.core.text import listing, quoted
from fewparts.io._cells import FORMULA_ERROR, UNRECORDED
from fewparts.io._data import Layout
from fewparts.io._source import Request

# 6, 6.0000 and NumPy's 6.00e+00, but neither 007 nor the plate well 6E1.
_PLAIN_NUMBER = re.compile(r"[+-]?(?:(?:0|[1-9][0-9]*)(?:[.,]0+)?|[0-9]\.[0-9]+[eE][+-][0-9]{2})")
_UNKNOWN = ("na", "n/a", "#n/a", "<na>", "nan", "null", "?")
# Neither Na, which is sodium, nor null, which is a genotype.
_UNKNOWN_WORDS = ("NA", "na", "N/A", "N/a", "n/a", "<NA>", "nan", "NaN", "NAN", "NULL", "?")
_SPACES = re.compile(r"\s(?:(?<!\d\s)\s*|\s*+(?!\d))")  # but "1 12" is not "11 2"
_POINT_ZERO = re.compile(r"(?<![^\0])(\d+)\.0+(?![^\0])")  # as pandas writes 7 beside a gap
# Letters, symbols such as Co and CO, and genotypes such as AaBb.
_CASE_MAY_MATTER = re.compile(r"(?!no$|ok$)[^\W\d]{1,2}|(?:([^\W\d])/?\1)+")
_REGION = re.compile(
    r"(?i)eur?|europe|asia|afr?|africa|oce?|oceania|apac|emea|latam|(south|latin) america"
)


def factorize(names: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `np.unique` with the inverse, but without sorting every row when few names differ."""
    spellings = np.unique(names[:: len(names) // 1000 + 1])
    if len(names) > 1000 and len(spellings) < 100 and (is_text(names) or names.dtype == np.int64):
        slots = np.zeros(2**16, np.intp)
        slots[_hashes(spellings)] = range(len(spellings))
        codes = slots.take(_hashes(names))
        # This catches a collision, and a name that the few rows lacked.
        blocks = (slice(at, at + 2**13) for at in range(0, len(names), 2**13))
        if all(spellings.take(codes[own]).tobytes() == names[own].tobytes() for own in blocks):
            return spellings, codes
    return np.unique(names, return_inverse=True)


def _letters(texts: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(texts).view(np.uint32).reshape(len(texts), -1)


def _hashes(names: np.ndarray) -> np.ndarray:
    letters = _letters(names)
    weights = np.uint32(31) ** np.arange(letters.shape[1], dtype=np.uint32)
    return np.einsum("ij,j->i", letters, weights).astype(np.uint16)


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


def name_keys(names: Sequence[str], role: str = "group") -> list[str]:
    """Without case, spaces or an id's .0; all in one text, as there may be millions."""
    joined = "\0".join(name.replace("\0", "") for name in names)
    joined = _POINT_ZERO.sub(r"\1", joined) if role != "label" and ".0" in joined else joined
    return _SPACES.sub("", unicodedata.normalize("NFC", joined.casefold())).split("\0")


def _respell(spellings: np.ndarray, counts: np.ndarray, role: str, request: Request) -> np.ndarray:
    """For each spelling, the trained or else the commonest one that differs by case or spaces.

    Joining groups can only make a score more careful, so there it is never in doubt.
    """
    like = request.like
    trained = dict.fromkeys(like.classes if like and role == "label" else ())
    names = [*trained, *spellings[np.argsort(-counts, kind="stable")].tolist()]
    if request.keeps_names or not names:
        return spellings
    variants = defaultdict[str, dict[str, None]](dict)
    for key, name in zip(name_keys(names, role), names, strict=True):
        variants[key][name] = None
    adopted: dict[str, str] = {}
    for key, (first, *others) in variants.items():
        if not (others := [name for name in others if name not in trained]):
            continue
        if role == "group" or not _CASE_MAY_MATTER.fullmatch(key):
            adopted |= dict.fromkeys(others, first)
        elif request.needs_labels or role == "bag":
            raise request.error(
                f"the {role}s {first!r} and {others[0]!r} differ only by case or spaces; spell "
                f"them alike, or give {option('exact_names', True)} if they are not the same"
            )
    return np.array([adopted.get(s, s) for s in spellings.tolist()], str) if adopted else spellings


def as_names(texts: np.ndarray, role: str, request: Request) -> np.ndarray:
    """The texts, with one spelling for each name."""
    spellings, codes = factorize(texts)
    return _respell(composed(spellings), np.bincount(codes), role, request).take(codes)


def spelling_notes(texts: np.ndarray | None, names: np.ndarray | None) -> list[str]:
    """On the texts that were taken for another spelling of theirs."""
    if texts is None or names is None or not is_text(names) or not (odd := texts != names).any():
        return []
    pairs = dict(zip(composed(texts[odd]).tolist(), names[odd].tolist(), strict=True))
    taken = [f"{quoted(x)} for {quoted(name)}" for x, name in pairs.items() if x not in (name, "")]
    return [f"took {listing(sorted(taken), 5)}"] if taken else []


def lack_labels(texts: np.ndarray, request: Request) -> np.ndarray:
    """A mask of those that are empty, or say that there is none, as NA does if it is no class."""
    spellings, codes = factorize(texts)
    like, counts, is_unknown = request.like, np.bincount(codes), np.isin(spellings, _UNKNOWN_WORDS)
    lacks = np.isin(
        spellings if like and like.text_labels else without_unknowns(spellings),
        ["", "#N/A", *UNRECORDED],
    )
    others = spellings[~is_unknown & ~lacks].tolist()
    if like and like.classes:
        is_unknown &= ~np.isin(spellings, like.classes)
    elif len(others) < 2 or not request.needs_labels:  # there would be nothing to tell apart
        is_unknown[:] = False
    else:
        is_common = counts >= counts[~is_unknown & ~lacks].min() / 2
        is_code = is_common & all(re.fullmatch("[A-Z]{2}", name) for name in others)
        is_unknown &= ~((spellings == "NA") & (is_code | any(map(_REGION.fullmatch, others))))
        is_unknown &= ~((spellings == "?") & (len(others) > 9 and max(map(len, others)) == 1))
    return (lacks | (is_unknown & (not request.keeps_names)))[codes]


def to_labels(
    texts: np.ndarray | None, request: Request, place: Callable[[int], str]
) -> np.ndarray | None:
    """The labels; where they are optional, None unless every sample has one."""
    if texts is None:
        return None
    spellings, codes = factorize(texts)
    for is_wrong, problem in (
        (
            lack_labels(spellings, replace(request, exact_names=True)),
            "no label; fill it in or remove it",
        ),
        (are_errors(spellings), "the error {} for a label; correct it"),
    ):
        if is_wrong.any() and request.needs_labels:
            row = int(is_wrong[codes].argmax())
            raise request.error(f"{place(row)} has {problem.format(texts[row])}")
        if is_wrong.any() or (request.like and lack_labels(spellings, request).any()):
            return None
    spellings = _respell(composed(spellings), np.bincount(codes), "label", request)
    # "7" must stay text if it was trained beside "007" or "7b".
    stays_text = request.like is not None and request.like.text_labels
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


def is_amount(y: np.ndarray | None) -> bool:
    """Classes are never floats."""
    return y is not None and y.dtype.kind == "f"


def is_text(y: np.ndarray | None) -> bool:
    return y is not None and y.dtype.kind == "U"
