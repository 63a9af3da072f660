"""Hand a file to the reader of its format, and make samples or bags of what it finds."""

from fewparts.core.options import option
from fewparts.io._amounts import with_amounts_only
from fewparts.io._arrays import load_variable, parse_arrays
from fewparts.io._bags._bag_file import is_one_bag, read_one_bag
from fewparts.io._bags._cells import find_stack, read_bag_list
from fewparts.io._bags._gather import to_bags
from fewparts.io._bags._listing import holds_bags, refuse_unread_folder
from fewparts.io._bags._matlab import read_container
from fewparts.io._formats import IMAGE_SUFFIXES, find_format, list_variables
from fewparts.io._frames import as_table, in_its_terms
from fewparts.io._genotypes._read import holds_genotypes
from fewparts.io._matched import matched
from fewparts.io._rows import Rows, to_samples
from fewparts.io._samples import Bags, Request, Samples
from fewparts.io._variables import Variable


def read(request: Request) -> Samples | Bags:
    data = _read(request)
    return with_amounts_only(data) if request.needs_labels and isinstance(data, Samples) else data


def _read(request: Request) -> Samples | Bags:
    if isinstance(request.held, Samples | Bags):
        return matched(request.held, request)
    if request.held is None and holds_genotypes(request.given):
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
    frame = request.held if kind == "DataFrame" else None
    request = request if frame is None else as_table(request)
    variables = list_variables(kind, request)
    if variables is not None:
        found = _read_variables(variables, kind, request)
    else:
        from fewparts.io._table_rows import read_rows

        found = read_rows(kind, request)
    if not isinstance(found, Rows):
        return found
    are_bags = request.wants == "bags" or (request.wants == "either" and "bag" in found.texts)
    data = to_bags(found, request) if are_bags else to_samples(found, request)
    return data if frame is None else in_its_terms(data, found, frame)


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
