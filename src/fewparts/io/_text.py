"""Turn a file of delimited text into rows, without yet parsing its numbers."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from fewparts.core.errors import InputError
from fewparts.core.options import option
from fewparts.io._bulk_rows import BulkRows
from fewparts.io._decode import Lines, decode
from fewparts.io._header import is_number
from fewparts.io._messages import quoted
from fewparts.io._samples import Request

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_SPACED_THOUSANDS = re.compile(r"[+\-−]?[1-9]\d{0,2}( \d{3})+([.,]\d+)?")


class Row(NamedTuple):
    number: int  # as a spreadsheet counts: from 1, empty rows too
    text: str
    width: int
    filled: int  # the width without the empty cells at the end


@dataclass(frozen=True)
class Text:
    """The rows of a file that are not empty."""

    rows: list[Row]
    delimiter: str
    code_page: str | None  # the encoding, if it is a legacy one and makes a difference
    origin: str | None = None  # the sheet or the format, if it was no text; empty for a DataFrame
    has_header: bool = False  # by the format, the first row holds the names
    n_index: int = 0  # by the format, so many columns at the left are row names
    middle: BulkRows | None = None  # of a long table; `rows` are then only its two ends
    accented: str = ""  # a word in the code page, since the ends may have none

    def cells(self, row: Row) -> list[str]:
        if '"' in row.text:
            try:
                cells = next(
                    csv.reader([row.text], delimiter=self.delimiter, skipinitialspace=True)
                )
            except csv.Error:
                raise InputError(f"Row {row.number} has an overlong cell; shorten it.") from None
        else:
            cells = row.text.split(self.delimiter)
        return list(map(str.strip, cells))

    def head_cells(self, row: Row) -> list[str]:
        """The cells, with the comment sign that numpy.savetxt puts before a header as no cell."""
        cells = self.cells(row)
        if self.delimiter == " " and cells[0] == "#" and len(cells) > 1:
            return [f"# {cells[1]}", *cells[2:]]
        return cells

    def encoding_notes(self, texts: Iterable[str]) -> list[str]:
        """A short file cannot prove its code page, so show the user something to check."""
        if self.code_page is None:
            return []
        cells = (cell for row in self.rows if not row.text.isascii() for cell in self.cells(row))
        example = next((text for text in chain(texts, cells) if not text.isascii()), self.accented)
        remedy = f"if {quoted(example)} looks wrong, give {option('encoding')}"
        return [f"decoded as {self.code_page} ({remedy})"]


def common_width(rows: list[Row]) -> int:
    frequency = Counter(row.width for row in rows)
    return max(frequency, key=lambda width: (frequency[width] * width, width))


def read_lines(request: Request) -> Lines:
    return decode(request).lines()


def to_text(source: Lines, request: Request) -> Text:
    lines = source.lines
    delimiter = _find_delimiter(lines, request)
    rows = list(split_rows(lines, delimiter, request))
    if not rows:
        raise request.error("the file is empty; export the data again")
    return Text(rows, delimiter, source.code_page)


def _find_delimiter(lines: list[str], request: Request) -> str:
    content = (line for line in lines if line.strip() and not line.startswith(("# ", "sep=")))
    # Titles come first and say nothing of the delimiter; nor do quoted text and a wide row's tail.
    head = [re.sub('"[^"]*"', "q", line) for line in islice(content, 30)]
    sample = [line[:1000] for line in head[-20:]]
    if not sample:
        return " "
    import clevercsv

    dialect = clevercsv.Detector().detect("\n".join(sample), delimiters=list(",;\t|"))
    if dialect is None:
        raise request.error("its delimiter is unclear; save it as CSV with a header")
    if dialect.delimiter == "," and _has_only_decimal_commas(head):
        return " "
    if dialect.delimiter == "\t" and _tabs_are_spacing(head):
        return " "
    return dialect.delimiter or " "


def _has_only_decimal_commas(lines: list[str]) -> bool:
    """Whether rows such as "1,5 2,5 cat" are numbers between spaces."""
    rows = [line.split() for line in lines]
    return all(is_number(cell) for row in rows for cell in row if "," in cell) and any(
        sum(map(is_number, row)) > 1 for row in rows
    )


def _tabs_are_spacing(lines: list[str]) -> bool:
    """Whether tabs only align the columns, or share the work with spaces."""
    if len({len(line.split()) for line in lines}) > 1:
        return False
    spaced = [cell for line in lines for cell in line.split("\t") if " " in cell.strip()]
    if not spaced:  # equally many tabs, with or without those at the end, mark empty cells
        forms = (lines, [line.rstrip() for line in lines])
        return all(len({line.count("\t") for line in form}) > 1 for form in forms)
    return any(
        all(map(is_number, cell.split())) and not _SPACED_THOUSANDS.fullmatch(cell.strip())
        for cell in spaced
    )


def split_rows(lines: list[str], delimiter: str, request: Request) -> Iterator[Row]:
    """Count each row's cells, since pandas would pad a short row with missing values."""
    remaining = iter(lines)
    padding = delimiter + " \t"
    for number, line in enumerate(remaining, 1):
        if delimiter == " ":
            line = line.replace("\t", " ").strip() if '"' in line else " ".join(line.split())
        if '"' in line:
            try:
                line, cells = _read_quoted(line, remaining, delimiter)
            except csv.Error:
                problem = f"row {number} opens a quotation that does not end; close or remove it"
                raise request.error(problem) from None
            width = filled = len(cells)
            while filled and not cells[filled - 1].strip():
                filled -= 1
        else:
            content = line.rstrip(padding)
            filled = content.count(delimiter) + 1 if content else 0
            width = max(filled, 1) + line.count(delimiter, len(content))
        if filled:
            yield Row(number, line, width, filled)


def _read_quoted(first: str, remaining: Iterator[str], delimiter: str) -> tuple[str, list[str]]:
    """The text and cells of a row whose quotations may run over several lines."""
    taken = []

    def feed() -> Iterator[str]:
        for line in chain([first], remaining):
            taken.append(line)
            yield line
        raise csv.Error

    cells = next(csv.reader(feed(), delimiter=delimiter, skipinitialspace=True))
    return "\n".join(taken), cells
