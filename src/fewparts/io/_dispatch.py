"""Hand a file to the reader of its format, and make samples or bags of what it finds."""

from typing import TYPE_CHECKING

from fewparts.core.options import option
from fewparts.io._arrays import load_variable, parse_arrays
from fewparts.io._bags._assemble import Bags
from fewparts.io._bags._bag_file import is_one_bag, read_one_bag
from fewparts.io._bags._cells import find_stack, read_bag_list
from fewparts.io._bags._gather import to_bags
from fewparts.io._bags._listing import holds_bags, refuse_unread_folder
from fewparts.io._bags._matlab import read_container
from fewparts.io._formats import IMAGE_SUFFIXES, find_format, list_variables
from fewparts.io._genotypes._read import holds_genotypes
from fewparts.io._rows import Rows, to_samples
from fewparts.io._samples import Request, Samples
from fewparts.io._variables import Variable

if TYPE_CHECKING:
    from fewparts.io._decode import Decoded
    from fewparts.io._text import Text

_TELLING_BYTES = 2**18  # of a text, to recognise its format


def read(request: Request) -> Samples | Bags:
    if holds_genotypes(request.given):
        raise request.error("it holds genotypes, which are for fewparts map and project")
    kind = find_format(request)
    if kind == "ENVI":
        raise request.error(
            "it is an ENVI cube, which is one array for fewparts decompose and compress; "
            "to classify its pixels, save them as the rows of a table or a .npy file"
        )
    if kind not in ("workbook", "folder") and request.sheet is not None:
        raise request.error(f"{option('sheet')} applies only to a workbook; leave it out")
    if kind in ("folder", "images"):
        return _read_files(request)
    variables = list_variables(kind, request)
    if variables is not None:
        found = _read_variables(variables, kind, request)
    else:
        found = _read_text(request) if kind == "text" else _read_typed(kind, request)
    if not isinstance(found, Rows):
        return found
    if request.wants == "bags" or (request.wants == "either" and "bag" in found.texts):
        return to_bags(found, request)
    return to_samples(found, request)


def _read_files(request: Request) -> Samples | Bags:
    from fewparts.io._images import read_images

    if request.path.is_dir():
        refuse_unread_folder(request)
    if request.path.is_dir() and request.allows_bags and holds_bags(request):
        from fewparts.io._bags._folder import read_folder

        return read_folder(request)
    if request.wants == "bags":
        raise request.error("an image is no bag; give a table or an array of instances")
    request.refuse_options("images", "keep", "positive_if_any", "sheet")
    return read_images(request, IMAGE_SUFFIXES)


def _read_variables(variables: list[Variable], kind: str, request: Request) -> Rows | Bags:
    request.refuse_options("arrays", "size")
    if kind == ".mat" and (found := read_container(variables, request)):
        return found
    if kind != ".mat" and (stack := find_stack(variables, request)):  # MATLAB's axes could be any
        return read_bag_list(stack, load_variable(stack, request), variables, request)
    if is_one_bag(variables, request):
        return read_one_bag(variables, request)
    return parse_arrays(variables, request, is_matlab=kind == ".mat")


def plain_table(request: Request, block_bytes: int) -> "Text | None":
    """A long text table, abridged; None for a short one, and for the other formats of text."""
    from fewparts.io._bags._c45 import find_c45
    from fewparts.io._decode import decode
    from fewparts.io._long_text import abridge

    request.refuse_options("a text table", "variable", "size")
    if find_c45(request) or _text_format(source := decode(request), request):
        return None
    return abridge(source, request, block_bytes)


def _read_text(request: Request) -> Rows:
    from fewparts.io._bags._arff import parse_arff
    from fewparts.io._bags._c45 import find_c45, parse_c45
    from fewparts.io._bags._svmlight import parse_svmlight
    from fewparts.io._decode import decode
    from fewparts.io._long_text import abridge
    from fewparts.io._table import parse_long_table
    from fewparts.io._text import to_text

    request.refuse_options("a text table", "variable", "size")
    if pair := find_c45(request):
        return parse_c45(*pair)
    source = decode(request)
    if (kind := _text_format(source, request)) == "ARFF":
        return parse_arff(source.lines(), request)
    if kind == "svmlight":
        return parse_svmlight(source.lines().lines, request)
    return parse_long_table(
        abridge(source, request), lambda: to_text(source.lines(), request), request
    )


def _text_format(source: "Decoded", request: Request) -> str | None:
    from fewparts.io._bags._arff import is_arff
    from fewparts.io._bags._svmlight import is_svmlight

    start = source.lines(0, source.data.find(b"\n", _TELLING_BYTES) + 1 or None).lines
    return (
        "ARFF" if is_arff(start, request) else "svmlight" if is_svmlight(start, request) else None
    )


def _read_typed(kind: str, request: Request) -> Rows:
    from fewparts.io._header import is_number
    from fewparts.io._parquet import read_parquet
    from fewparts.io._table import parse_long_table, parse_table
    from fewparts.io._table_file import read_cells

    request.refuse_options("a table", "variable", "size")
    if kind == "workbook":
        return parse_table(read_cells(request, is_number), request)
    table = read_parquet(request)
    return parse_long_table(table.abridged(), table.whole, request)
