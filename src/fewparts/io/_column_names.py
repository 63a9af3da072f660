"""What a column's name says about it: that it names a specimen, or is no measurement."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from itertools import pairwise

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


def wavelengths(names: Sequence[str]) -> tuple[float, ...]:
    """The axis of a spectrum, if that is what all the names are."""
    if not all(map(_WAVELENGTH.fullmatch, names)):
        return ()
    axis = _numbers(list(map(_WAVELENGTH.fullmatch, names)))
    return as_axis(axis) if len(axis) >= 5 and _could_be_axis(axis) else ()


def as_axis(values: Sequence[float]) -> tuple[float, ...]:
    """Empty unless they rise or fall by steps that change slowly, as a list of peaks does not."""
    steps = [b - a for a, b in pairwise(values)]
    is_ordered = all(0 < x < math.inf for x in steps) or all(-math.inf < x < 0 for x in steps)
    is_even = is_ordered and sum(0.5 <= a / b <= 2 for a, b in pairwise(steps)) > 0.6 * len(steps)
    return tuple(map(float, values)) if is_even else ()


def words_among_wavelengths(names: Sequence[str]) -> list[int]:
    """The positions of the few names that stand apart from the axis of a spectrum."""
    found = list(map(_WAVELENGTH.fullmatch, names))
    axis = _numbers(found)
    if not max(5, len(names) / 2) <= len(axis) < len(names) or not _could_be_axis(axis):
        return []
    return [j for j, numbered in enumerate(in_series(names)) if not (found[j] or numbered)]


def _numbers(found: Sequence[re.Match[str] | None]) -> list[float]:
    return [float(match[1].replace(",", ".")) for match in found if match]


def _could_be_axis(axis: list[float]) -> bool:
    # Columns that are only numbered, times from 0, years and dates may stand beside anything.
    low, high, are_whole = min(axis), max(axis), not any(value % 1 for value in axis)
    is_calendar = (low >= 1800 and high <= 2100) or low > 100_000
    is_numbering = axis[0] == 0 or (are_whole and (low < 40 or is_calendar))
    is_ordered = not 0.1 < sum(a < b for a, b in pairwise(axis)) / (len(axis) - 1) < 0.9
    return is_ordered and not is_numbering and (low >= 100 or len(axis) >= 50)
