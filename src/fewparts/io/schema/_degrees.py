"""Coordinates as people write them: 12.5, 12°30'S, S 12 30.5, -12:30:15."""

import math
import re

from fewparts.io._cells import as_number

_PART = r"(\d+(?:\.\d+)?)"
_ANGLE = re.compile(
    rf"([NSEW+-]?)\s*{_PART}\s*(?:[°º˚*:d]|deg)?(?:\s*(?<![\d.]){_PART}\s*['\u2032\u2019\u00b4:m]?"
    rf"(?:\s*(?<![\d.]){_PART}\s*(?:[\"\u2033\u201d]|['\u2032\u2019]{{2}}|(?<=\d)s(?=\s*[NSEW]))?)?)?"
    r"\s*([NSEWnsew]?)"
)


def as_degrees(text: str) -> float:
    """Or any other number. NaN if it is missing, and infinite if it is neither."""
    text = text.strip().replace(",", ".").replace("\u2212", "-")
    if not math.isinf(number := as_number(text)) or not (found := _ANGLE.fullmatch(text)):
        return number
    before, *parts, after = found.groups()
    given = [part for part in parts if part]
    is_sound = all(x.isdecimal() for x in given[:-1]) and all(float(x) <= 60 for x in given[1:])
    if (
        not is_sound
        or (before and after)
        or float(given[0]) > 360
        or ("m" in text and after == "s")
    ):
        return math.inf
    size = sum(float(part) / 60**k for k, part in enumerate(given))
    return -size if (before or after).upper() in ("-", "S", "W") else size
