"""What a column's name says about it: that it names a specimen, or is no measurement."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from fnmatch import fnmatchcase
from itertools import pairwise

import numpy as np

from fewparts.core.text import fold
from fewparts.io._cells import as_float
from fewparts.io._rows import matches

LABEL_NAMES = frozenset(
    ["label", "labels", "class", "classes", "target", "targets", "y", "ys", "gnd", "gnds"]
)
_ID = re.compile(
    r"(?i:ids?|name|sample|path|#?(sample|file|image|subject|patient)[ _.-]*(id|name|no\.?|number)"
    r"|file|.*[ _.-]id)|.*[a-z](ID|Id)"
)
# What pandas and R call row names, also after a round trip.
_INDEX = re.compile(r"(?i)index|idx|row|row\.?names|#|level_0|unnamed: \d+(\.\d+)?|\.\.\.1")
_OF = r"([ _.-]?(id|name|no|number))?"
names_an_index = _INDEX.fullmatch
names_a_bag = re.compile(rf"(?i)bag{_OF}").fullmatch
names_a_person = re.compile(rf"(?i)(subject|patient){_OF}").fullmatch
names_an_instance = re.compile(
    rf"(?i)(inst|instance|tile|patch|conformation)({_OF}|[ _.-]?(index|idx))"
).fullmatch
names_an_axis = re.compile(
    r"(?i)wave ?(len|num)|raman|\bshift|m/z|1/cm|cm\W{0,2}[1¹]|(?<![a-z])(nm|ppm|mz|wl|wn|lambda|2.?theta|[uµμ]m)\b"
).search
_NUMBERED = r" ?(ids?|names?|no|nr|num|number|code|index|idx|#)"
_PERSON = re.compile(
    r"((patient|subject|participant|donor|speaker)s?|subj|person|individual|volunteer|mouse|rat)"
    rf"({_NUMBERED})?|(animal|case|user){_NUMBERED}|pid|ptid|usubjid"
)
_SPECIMEN = re.compile(
    rf"(specimen|sample|biopsy)s?({_NUMBERED})?|ids?|(plant|tree|fruit|slide|tissue){_NUMBERED}"
)
_GROUP = re.compile(rf"groups?|case|animal|(group|family|litter|cage){_NUMBERED}")
_STEP = "acq|acquisition|injection|run|measurement|analysis|collection|sampling|sample|scan"
_BOOKKEEPING = re.compile(
    r"((.+ )?(batch|date|datetime|time ?stamp|replicate)|date .+|run|order|rep|plate|well|lot|fold"
    rf"|split|session|operator|instrument|({_STEP}) ?(order|date|day|sequence|seq))({_NUMBERED})?"
    rf"|({_STEP}|spectrum|record|obs|observation|serial|row|vial|trial|visit|experiment){_NUMBERED}"
)
_CIRCUMSTANCE = re.compile(
    rf"(({_STEP}|plate|start) ?)?(time|hour|day|week|month|year|position|sequence|site|cent(er|re)"
    rf"|lab|cohort|block|visit|trial|scan|injection)({_NUMBERED})?"
    r"|(measur|record|creat)ed( at| on)?"
)
_UNIT = r"nm|[uµμ]m|cm\^?-1|1/cm|ppm|m/?z"
_WAVELENGTH = re.compile(
    rf"(?i)(?:(?:[xwar]|wl|wn|abs|nir|band|wave(?:length|number)?|{_UNIT})[ _.]?)?"
    rf"(-?\d+(?:[.,]\d+)?(?:e[+-]?\d+)?)[ _]?(?:{_UNIT})?"
)
_DIGITS = re.compile(r"\d+")


class GroupKind(IntEnum):
    """What the rows that share a value have in common, with the surest first."""

    PERSON = 0
    SPECIMEN = 1
    UNKNOWN = 2  # a "group" may be replicates, or an arm of a trial


def meaningful(names: Sequence[str]) -> list[int]:
    """The places of the names that may say more than which measurement a column is."""
    return [
        j for j, x in enumerate(names) if not x[-1:].isdigit() or (j < 9 and _INDEX.fullmatch(x))
    ]


def names_an_id(name: str) -> bool:
    return bool(_ID.fullmatch(name) or _INDEX.fullmatch(name))


def names_a_key(name: str) -> bool:
    """Whether samples that share a value of this column may belong together."""
    return source_named(name) is not None or bool(_ID.fullmatch(name))


def is_usual(name: str) -> bool:
    """Whether it is a customary name of a column that is no feature."""
    is_key = names_an_id(name) or names_a_bag(name) or names_an_instance(name)
    return bool(is_key or fold(name) in LABEL_NAMES or names_an_axis(name))


def words_of(name: str) -> str:
    """RunOrder, run_order and "Run order (#)" are "run order"; a numbered name has no words."""
    if _DIGITS.search(name.partition("(")[0]):
        return ""
    name = re.sub(r"\(.*\)|\[.*\]", "", re.sub("(?<=[a-z])(?=[A-Z])", " ", name))
    return " ".join(re.findall(r"[^\W_]+|(?<=.)#", name.casefold()))


def source_named(name: str) -> GroupKind | None:
    words = words_of(name)
    kinds = zip(GroupKind, (_PERSON, _SPECIMEN, _GROUP), strict=True)
    return next((kind for kind, form in kinds if form.fullmatch(words)), None) if words else None


def names_bookkeeping(name: str) -> bool:
    return name.casefold() in ("no.", "nr.") or bool(_BOOKKEEPING.fullmatch(words_of(name)))


def names_a_circumstance(name: str) -> bool:
    """Such as "day" or "site", which is a feature in one study and bookkeeping in the next."""
    words = words_of(name)
    return bool(_CIRCUMSTANCE.fullmatch(words) or _BOOKKEEPING.fullmatch(words))


def in_series(names: Sequence[str]) -> list[bool]:
    """Which names differ from two others by their numbers alone, as t1, t2 and t3 do."""
    stems = [_DIGITS.sub("0", name) for name in names]
    sizes = Counter(stems)
    return ["0" in stem and sizes[stem] > 2 for stem in stems]


def axis_values(names: Sequence[str]) -> np.ndarray:
    """The number in each name such as 400, X400 or 400 nm, and NaN for the others."""
    return np.array([as_float(x[1]) if x else np.nan for x in map(_WAVELENGTH.fullmatch, names)])


def wavelengths(names: Sequence[str]) -> tuple[float, ...]:
    """The axis of a spectrum, if that is what all the names are."""
    if len(names) < 5 or not all(map(_WAVELENGTH.fullmatch, names)):
        return ()
    return as_axis(axis) if _could_be_axis(axis := axis_values(names).tolist()) else ()


def as_axis(values: Sequence[float]) -> tuple[float, ...]:
    """Empty unless they rise or fall by steps that change slowly, as a list of peaks does not."""
    steps = [b - a for a, b in pairwise(values)]
    is_ordered = all(0 < x < math.inf for x in steps) or all(-math.inf < x < 0 for x in steps)
    is_even = is_ordered and sum(0.5 <= a / b <= 2 for a, b in pairwise(steps)) > 0.6 * len(steps)
    return tuple(map(float, values)) if is_even else ()


def words_among_wavelengths(names: Sequence[str]) -> list[int]:
    """The positions of the few names that stand apart from the axis of a spectrum."""
    is_word = np.isnan(values := axis_values(names))
    axis = values[~is_word].tolist()
    if not max(5, len(names) / 2) <= len(axis) < len(names) or not _could_be_axis(axis):
        return []
    return np.flatnonzero(is_word & ~np.array(in_series(names))).tolist()


def selected(wanted: str, names: Sequence[str], axis: Sequence[float], width: int = 0) -> list[int]:
    """The columns of a pattern such as M*, a range such as 1100-2400, or several with commas.

    A range is of the axis, or between two names, or else of the columns' numbers from 1. One name
    gives none, unless it is among several.
    """
    if len(parts := [x.strip() for x in wanted.split(",")]) > 1 and not matches(wanted, names):
        found = [
            matches(x, names)
            or selected(x, names, axis, width)
            or selected(f"{x}-{x}", names, axis, width)
            for x in parts
        ]
        return [j for own in found for j in own] if all(found) else []
    if matches(wanted, names):
        return []
    for cut in re.finditer(r"(?<=.)(?:-|\u2013|:|\.\.)", wanted):
        ends = [wanted[: cut.start()].strip(), wanted[cut.end() :].strip()]
        places, (low, high) = [matches(end, names) for end in ends], sorted(axis_values(ends))
        values = np.array(axis, float) if axis else axis_values(names)
        if low <= high and np.isfinite(values).sum() > len(values) / 2:
            return np.flatnonzero((low <= values) & (values <= high)).tolist()
        if all(places):
            return list(range(min(places)[0], max(places)[-1] + 1))
        if all(map(str.isdecimal, ends)) and 1 <= low <= high <= width:
            return list(range(int(low) - 1, int(high)))
    return [j for j, name in enumerate(names) if fnmatchcase(name.casefold(), wanted.casefold())]


def _could_be_axis(axis: list[float]) -> bool:
    # Columns that are only numbered, times from 0, years and dates may stand beside anything.
    low, high, are_whole = min(axis), max(axis), not any(value % 1 for value in axis)
    is_calendar = (low >= 1800 and high <= 2100) or low > 100_000
    is_numbering = axis[0] == 0 or (are_whole and (low < 40 or is_calendar))
    is_ordered = not 0.1 < sum(a < b for a, b in pairwise(axis)) / (len(axis) - 1) < 0.9
    return is_ordered and not is_numbering and (low >= 100 or len(axis) >= 50)
