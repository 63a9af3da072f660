"""Read a folder with a file for each bag, labelled by a table or by a folder for each class."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from fewparts.core.options import option
from fewparts.core.text import count, fold
from fewparts.io._bags._assemble import assemble, refuse_other_widths
from fewparts.io._bags._bag_file import BagFile, read_bag_file
from fewparts.io._bags._label_table import LabelTable, read_label_table, without_extension
from fewparts.io._bags._listing import (
    find_label_table,
    list_folder,
    names_a_table,
    names_a_workbook,
)
from fewparts.io._bags._spill import held_or_mapped
from fewparts.io._columns import Columns
from fewparts.io._labels import to_groups, to_labels
from fewparts.io._messages import listing, quoted, spelling_notes
from fewparts.io._samples import Bags, Request


def read_folder(request: Request) -> Bags:
    request.refuse_options("a folder of bags", "size", "positive_if_any")
    files, strays = list_folder(request)
    source = find_label_table(files, strays, request)
    if source:
        files = [file for file in files if not (request.path / file).samefile(source.path)]
        strays = [name for name in strays if request.path / name != source.path]
    if not files:
        raise request.error("it holds no bags; put a .npy, .h5 or .csv file in it for each bag")
    if not any(map(names_a_workbook, [*files, source.given if source else ""])):
        request.refuse_options("a folder without workbooks", "sheet")
    source = source and _with_own_sheet(source)
    table = read_label_table(files, source) if source else None
    if source and not table:
        if request.label or (request.needs_labels and not _in_class_folders(files)):
            raise source.error(
                f"no column names the files of {request.given}, such as {quoted(files[0])}; "
                "give a table with a column of their names and one of labels"
            )
        strays.append(source.path.name)
    is_bag = _are_bags(files, table)
    strays += [file for file, fits in zip(files, is_bag, strict=True) if not fits]
    files = [file for file, fits in zip(files, is_bag, strict=True) if fits]
    ids = _bag_names(files)
    if source and table:
        texts = {role: cells[is_bag] for role, cells in table.texts.items()}
        notes = table.notes + _unmatched(table, ids[~table.has_row[is_bag]], source, request)
    else:
        texts = _class_labels(files, request)
        notes = ["label from the folder's name"] if texts else []
    if strays:
        notes.append(f"skipped {count(len(strays), 'stray file')} ({listing(strays, 4)})")

    def place(bag: int) -> str:
        return f"bag {quoted(ids[bag])}"

    y = to_labels(texts.get("label"), source or request, place)
    groups = to_groups(texts.get("group"), source or request, place)
    notes += spelling_notes(texts.get("label"), y) + spelling_notes(texts.get("group"), groups)
    if table:  # `drop` may name one of its columns, so that it is not taken for the groups
        request = replace(request, drop=tuple(set(request.drop) - table.dropped))
    else:  # folders are classes, whatever their names
        request = replace(request, task="classes")
    parts = _read_files(files, ids, request)
    first = parts[0]
    notes = [*first.notes(), *_remarks(parts, ids), *notes]
    X, instance_ids = [part.X for part in parts], [part.instance_ids for part in parts]
    del parts  # so that a bag is freed when it is converted
    named = table.columns if table else Columns(0)
    layout = replace(
        first.columns.layout(),
        variable_name=first.variable,
        bag_name=named.name_of("bag"),
        label_name=named.name_of("label"),
        group_name=named.name_of("group"),
        id_name=first.columns.name_of("id") or request.id,
    )
    return assemble(
        X,
        ids,
        request,
        y=y,
        groups=groups,
        instance_ids=instance_ids,
        columns=first.columns,
        layout=layout,
        notes=["a file for each bag", *notes],
        keys={name: cells[is_bag] for name, cells in table.keys.items()} if table else None,
    )


def _with_own_sheet(request: Request) -> Request:
    """`sheet` is for the workbooks among a folder's files."""
    return request if names_a_workbook(request.given) else replace(request, sheet=None)


def _are_bags(files: list[str], table: LabelTable | None) -> np.ndarray:
    """A table among mostly arrays, or a workbook among mostly other files, may be notes.

    It is a bag only if the table of labels names it.
    """
    is_odd = np.zeros(len(files), dtype=bool)
    for names_kind in (names_a_table, names_a_workbook):
        is_kind = np.array([names_kind(file) for file in files])
        if 2 * is_kind.sum() <= len(files):
            is_odd |= is_kind
    return ~is_odd | (table.has_row if table else False)


def _bag_names(files: list[str]) -> np.ndarray:
    """The shortest of name, path and path with extension that tells all the files apart."""
    paths = [without_extension(file) for file in files]
    choices = ([path.rpartition("/")[2] for path in paths], paths, files)
    return np.array(next(names for names in choices if len(set(names)) == len(files)))


def _unmatched(
    table: LabelTable, unlisted: np.ndarray, source: Request, request: Request
) -> list[str]:
    """Notes on files without a row and rows without a file, unless they are errors."""
    notes = []
    if unlisted.size:
        notes.append(
            f"no row for {count(unlisted.size, 'bag')} ({listing(map(quoted, unlisted), 5)})"
        )
        if request.needs_labels:
            raise source.error(f"it has {notes[-1]}; add the rows, or move the files away")
    if names := table.without_file:
        notes.append(f"no file for {count(len(names), 'row')} ({listing(names, 5)})")
        # A table that lies elsewhere may serve several folders, such as train and test.
        if request.needs_labels and source.path.resolve().parent == request.path.resolve():
            raise source.error(f"there is {notes[-1]}; add the files, or remove the rows")
    return notes


def _in_class_folders(files: list[str]) -> bool:
    nested = [file.split("/") for file in files]
    return all(len(parts) == 2 for parts in nested) and len({parts[0] for parts in nested}) > 1


def _class_labels(files: list[str], request: Request) -> dict[str, np.ndarray]:
    request.refuse_options("a folder without a table of labels", "bag", "label", "group")
    if _in_class_folders(files):
        return {"label": np.array([file.partition("/")[0] for file in files])}
    if request.needs_labels:
        raise request.error(
            f"it has no labels.csv; give {option('label')} a table of the files' names and labels, "
            "or put the files of each class in a folder of their own"
        )
    return {}


def _read_files(files: list[str], ids: np.ndarray, request: Request) -> list[BagFile]:
    parts = held_or_mapped(
        read_bag_file(name, _with_own_sheet(replace(request, given=str(request.path / file))))
        for file, name in zip(files, ids, strict=True)
    )
    if request.like and request.like.feature_names:  # each was matched with the training data
        return parts
    if not request.like:  # new bags may or may not have the columns that training dropped
        refuse_other_widths([part.columns.width for part in parts], ids, request)
    refuse_other_widths([part.X.shape[1] for part in parts], ids, request)
    return [
        _in_order_of(parts[0], part, (ids[0], name), request)
        for part, name in zip(parts, ids, strict=True)
    ]


def _in_order_of(first: BagFile, part: BagFile, ids: tuple[str, str], request: Request) -> BagFile:
    """A bag with its named columns in the first bag's order."""
    wanted, names = (
        [fold(file.columns.names[j]) for j in file.columns.features] if file.columns.names else []
        for file in (first, part)
    )
    is_array = first.instance_ids is None or part.instance_ids is None
    if names == wanted or (is_array and not (names and wanted)):
        return part
    if sorted(names) != sorted(wanted) or len(set(names)) < len(names):
        odd = min(set(names) ^ set(wanted), default=None)
        example = "" if odd is None else f" (only one has {quoted(odd)})"
        raise request.error(
            f"bags {quoted(ids[0])} and {quoted(ids[1])} differ in their headers{example}; "
            "give every file the same one"
        )
    return replace(part, X=np.ascontiguousarray(part.X[:, [names.index(name) for name in wanted]]))


def _remarks(parts: list[BagFile], ids: np.ndarray) -> list[str]:
    """How the tables were read, with the bags' names for what is not true of all."""
    bags = defaultdict(list)
    for part, name in zip(parts, ids, strict=True):
        for remark in part.remarks:
            bags[remark].append(quoted(name))
    notes = [
        remark if len(names) == len(parts) else f"{remark} in {listing(names, 4)}"
        for remark, names in bags.items()
    ]
    return notes if len(notes) <= 8 else [*notes[:7], f"{len(notes) - 7} more such remarks"]
