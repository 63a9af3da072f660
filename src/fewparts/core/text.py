"""Small pieces of wording, and users' text made safe to show."""

import re
from collections.abc import Iterable

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def inert(text: object) -> str:
    """`text` with the characters that would steer a terminal, or reorder a line, spelled out."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(text))


def printable(text: str) -> str:
    """For figures, whose fonts have no letter for the rest."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def natural_key(name: str) -> list[str | int]:
    """Sorts s2 before s10. No file's name has a longer number, and `int` refuses huge ones."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d{1,255})", name))]


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def dimensions(shape: Iterable[int]) -> str:
    return "×".join(map(str, shape)) or "1"
