"""Hand a table to the parser of its format. Importing this imports pandas."""

from fewparts.io import _text
from fewparts.io._bags._arff import is_arff, parse_arff
from fewparts.io._bags._c45 import find_c45, parse_c45
from fewparts.io._bags._svmlight import is_svmlight, parse_svmlight
from fewparts.io._decode import Decoded, decode
from fewparts.io._header import is_number
from fewparts.io._long_text import abridge
from fewparts.io._rows import Rows
from fewparts.io._samples import Request
from fewparts.io._table import parse_long_table, parse_table
from fewparts.io._table_file import read_cells
from fewparts.io._typed_table import TypedTable

_TELLING_BYTES = 2**18  # of a text, to recognise its format


def read_rows(kind: str, request: Request) -> Rows:
    request.refuse_options("a text table" if kind == "text" else "a table", "variable", "size")
    if kind == "workbook":
        return parse_table(read_cells(request, is_number), request)
    if kind != "text":
        table = TypedTable(request)
        return parse_long_table(table.abridged(), table.whole, request)
    if pair := find_c45(request):
        return parse_c45(*pair)
    source = decode(request)
    if (form := _text_format(source, request)) == "ARFF":
        return parse_arff(source.lines(), request)
    if form == "svmlight":
        return parse_svmlight(source.lines().lines, request)
    return parse_long_table(
        abridge(source, request), lambda: _text.to_text(source.lines(), request), request
    )


def plain_table(request: Request, block_bytes: int) -> _text.Text | None:
    """A long text table, abridged; None for a short one, and for the other formats of text."""
    request.refuse_options("a text table", "variable", "size")
    if find_c45(request) or _text_format(source := decode(request), request):
        return None
    return abridge(source, request, block_bytes)


def _text_format(source: Decoded, request: Request) -> str | None:
    start = source.lines(0, source.data.find(b"\n", _TELLING_BYTES) + 1 or None).lines
    return (
        "ARFF" if is_arff(start, request) else "svmlight" if is_svmlight(start, request) else None
    )
