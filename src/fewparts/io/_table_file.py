"""Open a table, whether it is text, a workbook, Parquet or a DataFrame."""

from collections.abc import Callable
from dataclasses import replace

from fewparts.core.options import option
from fewparts.io._formats import find_format
from fewparts.io._samples import Request
from fewparts.io._text import Text, read_lines, to_text


def read_cells(
    request: Request, is_telling: Callable[[str], object], takes_sheet: bool = True
) -> Text:
    """Every row. Of a workbook's sheets, those with a cell that `is_telling` could be meant."""
    kind = find_format(request)
    if kind == "workbook":
        from fewparts.io._workbook import read_sheet

        return read_sheet(request, is_telling, takes_sheet)
    if request.sheet is not None:
        raise request.error(f"{option('sheet')} applies only to a workbook; leave it out")
    if kind in ("Parquet", "DataFrame"):
        from fewparts.io._typed_table import TypedTable

        text = TypedTable(request).whole()
        return replace(text, rows=[row for row in text.rows if row.filled or row.number == 1])
    if kind != "text":
        raise request.error("it is no table; give a text table, a workbook or a Parquet file")
    return to_text(read_lines(request), request)
