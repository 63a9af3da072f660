"""Small pieces of wording, tables, and users' text made safe to show."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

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


def file_name(path: str) -> str:
    return PurePath(path).name or path


def percent(error: float) -> str:
    """Small errors keep two digits, so that they can be compared, unless they are rounding."""
    return f"{100 * error:#.2g}%" if 1e-13 < error < 1e-3 else f"{error:.2%}"


def plain(label: object) -> object:
    """A value that JSON can hold."""
    return label if isinstance(label, str | int | float | None) else str(label)


class Table(NamedTuple):
    """Built once, for the terminal and for a page."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    numeric: Sequence[int] = range(0)  # the columns that go to the right
    is_wide: bool = False

    def lines(self) -> Iterator[str]:
        """Aligned columns, never cut or wrapped."""
        from rich.cells import cell_len

        lines = [[inert(cell) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
        for line in lines:
            pads = (
                " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)
            )
            cells = enumerate(zip(line, pads, strict=True))
            yield "  ".join(
                pad + cell if i in self.numeric else cell + pad for i, (cell, pad) in cells
            ).rstrip()


def fold(name: str) -> str:
    """A name without what varies between exports: case, spacing, and 400.0 for 400."""
    name = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    number = re.fullmatch(r"(-?\d+)[.,](\d*?)0*", name)
    return f"{number[1]}.{number[2]}".rstrip(".") if number else name


def listing(items: Iterable[str], limit: int = 8) -> str:
    """The items with commas; of a long list, the two ends."""
    shown = list(items)
    if len(shown) > limit:
        shown[limit - 2 : -2] = [f"({len(shown) - limit} more)"]
    return ", ".join(shown)


def quoted(text: str) -> str:
    """A user's text, short and on one line."""
    return repr(str(text) if len(text) <= 60 else text[:57] + "...")
