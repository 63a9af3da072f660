"""Write the typed cells of a workbook or a Parquet file as the clean CSV would have them.

The process that reads workbooks imports this too, so it needs only the standard library.
"""

import datetime
import re
from collections.abc import Iterable

_NEEDS_QUOTES = re.compile('[,"\n]')


def cell_text(value: object) -> str:
    """Numbers keep every digit, and 7.0 is 7."""
    if isinstance(value, float):
        return "" if value != value else repr(value).removesuffix(".0")
    if value is None:
        return ""
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    return str(value).replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").strip()


def csv_row(values: Iterable[object]) -> tuple[str, int, int]:
    """A row's text, its width, and its width without the empty cells at the end."""
    cells = [
        cell_text(value) if isinstance(value, float) else csv_cell(cell_text(value))
        for value in values
    ]
    filled = len(cells)
    while filled and not cells[filled - 1]:
        filled -= 1
    return ",".join(cells), len(cells), filled


def csv_cell(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell
