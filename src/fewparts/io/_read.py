"""The functions that read samples, bags and sample tables. Each imports only what its file needs."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal, cast

import numpy as np

from fewparts.core.errors import InputError
from fewparts.core.options import not_a_column, option, worded
from fewparts.io._data import Bags, Data, Layout, Samples
from fewparts.io._formats import FOLDER, find_format, open_as
from fewparts.io._rows import Rows, matches
from fewparts.io._source import Request, Source
from fewparts.io._write import StrPath
from fewparts.io.bags._gather import to_bags
from fewparts.io.bags._listed import folder_bags, one_bag
from fewparts.io.bags._matlab import read_container
from fewparts.io.folders._listing import Folder
from fewparts.io.folders._spectra import find_spectra, one_spectrum, read_spectra
from fewparts.io.schema._columns import Columns
from fewparts.io.schema._from_arrays import array_rows
from fewparts.io.schema._from_tables import table_rows
from fewparts.io.schema._join import Ids, SampleTable, join
from fewparts.io.schema._matching import from_first_index
from fewparts.io.schema._samples import matched, to_samples
from fewparts.io.schema._sheets import Sheets, open_sheet

Readable = Any  # a path, a DataFrame, an array or sparse matrix, or what a reader returned
Name = str | int | None
Names = Iterable[str | int] | str | int
_ONE_NAME = ("bag", "label", "id", "group", "sheet", "samples_id", "samples_sheet")
_SEVERAL_NAMES = ("drop", "keep", "aside", "columns", "where")


def read_samples(
    path: Readable,
    *,
    label: Name = None,
    id: Name = None,
    group: Name = None,
    samples: Readable = None,
    samples_id: Name = None,
    samples_sheet: Name = None,
    transpose: bool | None = None,
    columns: Names = (),
    drop: Names = (),
    keep: Names = (),
    where: Iterable[str] | str = (),
    task: Literal["classes", "amounts"] | None = None,
    exact_names: bool = False,
    variable: str | None = None,
    sheet: Name = None,
    header: int | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    size: tuple[int, int] | None = None,
    like: Layout | None = None,
    labels: Literal["required", "optional"] = "required",
) -> Samples:
    """Read a table, a file of arrays, or a folder of images or spectra.

    Parameters
    ----------
    path
        The file or folder. A DataFrame is read as its Parquet file would be, and an array as its
        .npy file. What a reader returned takes no options but `like` and `labels`.
    label, id, group
        A column's name in any case or, where no name matches, its number from 1; or a variable;
        or a file with one value for each sample.
    samples, samples_id, samples_sheet
        A table about the samples, whose columns serve as the data's own; its column of ids, and
        its sheet. A sheet alone is one of the data's workbook.
    transpose
        Whether the samples are the columns; by default, if `samples` names those or the first
        column is an axis.
    columns, drop, keep
        The only features; columns to leave out; and those that stay features although they seem
        to be ids or bookkeeping, or to give the labels away. Each may be a range or a pattern.
    where
        Conditions such as "site=north" or "type!=QC", which the samples must meet.
    task
        Whether a label of numbers holds "classes" or "amounts"; by default, as they look.
    exact_names
        Labels and groups that differ by case or spaces are different, and NA is a class.
    variable, sheet
        The variable or HDF5 group, or the sheet by name or number from 1, with the samples.
    header, delimiter, encoding
        A table's row of names, or 0 for none, and how its text is written; detected by default.
    size
        The (width, height) to resize images to.
    like
        The layout of the training data, which this data must match. Other options override it.
    labels
        With "optional", data without a label for every sample gives ``y=None``, but a missing
        amount is NaN. Otherwise the samples that lack theirs are left out.

    Raises
    ------
    InputError
        For anything wrong with the file or the options.
    """
    return cast(Samples, next(_read(_request("samples", **locals()))))


def read_bags(path: Readable, **options: Any) -> Bags:
    """Read bags from a table, arrays, ARFF, C4.5, svmlight or a folder with a file for each bag.

    The `options` are those of `read_samples`, where `id` names the instances, and two more. `bag`
    is the column or variable that names each instance's bag or, for a folder, its file. With
    `positive_if_any` the labels are those of instances, and a bag is positive if any of them is.
    """
    return cast(Bags, next(_read(_request("bags", path, **options))))


def read_data(path: Readable, *, like: Layout | None = None, **options: Any) -> Samples | Bags:
    """Read samples or bags, whichever the data holds; see `read_samples` and `read_bags`.

    With `like`, the result is of the training data's kind. Otherwise it is bags if `bag` is
    given, the format is one of bags, or a column or variable is named bag or bag_id and neither
    `drop` nor `group` names it. Those of the columns or variables `aside` that samples have are
    no features, and come back as text in `Samples.aside`.
    """
    wants = "either" if options.get("bag") is None else "bags"
    wants = wants if like is None else "bags" if like.is_bags else "samples"
    return next(_read(_request(wants, path, like, **options)))


def read_batches(
    path: Readable, *, like: Layout | None = None, **options: Any
) -> Iterator[Samples | Bags]:
    """Read data whose labels are optional, and whose values may be larger than memory.

    A long table or array comes in batches of about 4 MB, and anything else whole. The `options`
    are those of `read_data`; without `like`, the data is taken for samples.
    """
    wants = "bags" if like and like.is_bags else "samples"
    return _read(replace(_request(wants, path, like, "optional", **options), in_batches=True))


def read_sample_table(
    path: Readable,
    ids: Sequence[str],
    *,
    id: Name = None,
    families: Sequence[str] | None = None,
    sheet: Name = None,
    encoding: str | None = None,
) -> SampleTable:
    """Read a table with a row for each of `ids`, in any order; others, and gaps, are counted.

    Parameters
    ----------
    path
        The file, or a DataFrame.
    id
        The table's column of ids; by default, the one that matches the most samples.
    families
        Of the samples, if their `ids` may be written ``family:id``.
    sheet
        Of a workbook, by name or by number from 1, if several name the samples.

    Raises
    ------
    InputError
        If the table cannot be read, or matches nobody.
    """
    source = Source.of(path, sheet=None if sheet is None else str(sheet), encoding=encoding)
    return join(
        open_sheet(source), [Ids(list(map(str, ids)), families)], None if id is None else str(id)
    )


def describe_variables(path: StrPath) -> list[tuple[str, tuple[int, ...], str]] | None:
    """The name, shape and type of each variable of a .mat, .npz or HDF5 file; else None."""
    kind = find_format(source := Source(os.fspath(path)))
    if kind.kind != "arrays" or kind.name in (".npy file", "ENVI cube"):
        return None
    return [(v.name, v.shape, v.dtype) for v in open_as(kind, source)]


def _request(
    wants: Any, path: Readable, like: Layout | None = None, labels: str = "required", **options: Any
) -> Request:
    if labels not in ("required", "optional"):
        raise ValueError(f"labels must be 'required' or 'optional', not {labels!r}")
    if options.get("task") not in (None, "classes", "amounts"):
        raise ValueError(f"task must be 'classes', 'amounts' or None, not {options['task']!r}")
    for name, value in options.items():
        if name in _SEVERAL_NAMES:
            options[name] = tuple(
                map(
                    str, [value] if isinstance(value, str | int) else () if value is None else value
                )
            )
        elif name in _ONE_NAME and value is not None:
            if np.ndim(value):
                raise InputError(not_a_column(name))
            options[name] = str(value)
    table, sheet = options.pop("samples", None), options.pop("samples_sheet", None)
    if table is not None or sheet is not None:
        table = table.to_frame() if hasattr(table, "to_frame") else path if table is None else table
        options["samples"] = Source.of(table, sheet=sheet, encoding=options.get("encoding"))
    request = Request.of(path, like=like, needs_labels=labels == "required", wants=wants, **options)
    size, example = request.size, worded((32, 32), "32x32")
    for is_wrong, problem in (
        (
            size is not None and (np.shape(size) != (2,) or min(size) < 1),
            f"{option('size')} needs a positive width and height, such as {example}",
        ),
        (
            not all(x.find("=") > 0 for x in request.where),
            f"{option('where')} takes COLUMN=VALUE or COLUMN!=VALUE",
        ),
        (
            (request.header or 0) < 0,
            f"{option('header')} takes a row's number from 1, or 0 for none",
        ),
        (
            request.samples_id and not request.samples,
            f"{option('samples_id')} names a column of {option('samples')}; add that",
        ),
        (
            like and like.is_bags != (wants == "bags"),
            "the original data were {0}; read this with read_{0}".format(
                "samples" if wants == "bags" else "bags"
            ),
        ),
        (
            like and request.task == ("classes" if like.has_amounts else "amounts"),
            f"the original data had no {request.task}; leave out {option('task')}",
        ),
    ):
        if is_wrong:
            raise request.error(problem)
    if wants == "samples":
        request.refuse_options("a model of plain samples", "bag", "positive_if_any")
    if isinstance(request.held, Data):
        request.refuse_options("what is already read", *options)
    return request


def _read(request: Request) -> Iterator[Samples | Bags]:
    if isinstance(request.held, Samples | Bags):
        yield matched(request.held, request)
        return
    found, request, sheets = _parse(request)
    if isinstance(found, Bags):
        yield found
        return
    rows, request, table = sheets.attach(found, request)
    columns = Columns(rows, request)
    if (
        rows.unit == "file"
        and columns.name_of("label") == "folder"
        and not (request.task or request.like)
    ):
        columns.request = replace(request, task="classes")  # however they are numbered
    if "bag" in rows.declared and columns.roles.get("bag") is None and request.allows_bags:
        raise request.error(
            f"{rows.heading(rows.declared['bag'])} names the bags; give {option('drop')} or {option('label')} another column"
        )
    are_bags = request.wants == "bags" or (request.wants == "either" and "bag" in columns.roles)
    for data in [to_bags(columns)] if are_bags else to_samples(columns, table):
        yield _in_its_terms(data, columns) if hasattr(request.held, "iloc") else data


def _parse(request: Request) -> tuple[Rows | Bags, Request, Sheets]:
    kind, like = find_format(request), request.like
    if kind.kind == "genotypes":
        raise request.error("it holds genotypes, which are for fewparts map and project")
    if kind is FOLDER or kind.kind == "images":
        found, request = _parse_files(request)
        return (
            found,
            request,
            Sheets(
                replace(request, samples=None, label=None) if isinstance(found, Bags) else request
            ),
        )
    sheets, opened = Sheets(request), open_as(kind, request)
    if isinstance(opened, Rows):
        return from_first_index(opened, like), request, sheets
    if (
        like
        and like.axis
        and not like.is_bags
        and request.held is None
        and (spectrum := one_spectrum(request))
    ):
        return spectrum, request, sheets
    if kind.kind == "arrays":
        found = read_container(opened, request, sheets) or one_bag(opened, request)
        return found or array_rows(opened, request, sheets.lengths()), request, sheets
    rows = table_rows(opened, request, sheets.cells())
    if hasattr(request.held, "iloc") and rows.index is None and rows.unit == "row":
        rows = replace(rows, ids=request.held.index.to_numpy()[rows.numbers - 2].astype(str))
    return rows, request, sheets


def _parse_files(request: Request) -> tuple[Rows | Bags, Request]:
    from fewparts.io.folders._images import read_images

    if not request.path.is_dir():
        if request.wants == "bags":
            raise request.error("an image is no bag; give a table or an array of instances")
        return read_images(None, request), request
    folder = Folder.of(request)
    folder.refuse_unread()
    if request.wants != "bags" and not request.keep and (files := find_spectra(folder)):
        files, request = folder.with_table(files, seeks=True)
        return read_spectra(files, folder, request), request
    n_images = (
        min(len(folder.images), 1) if request.label and not request.samples else len(folder.images)
    )
    if request.wants == "bags" or (request.allows_bags and len(folder.data) > n_images):
        return folder_bags(folder), request
    is_flat = not any("/" in name for name in folder.images)
    _, request = folder.with_table(folder.images, seeks=is_flat and request.needs_labels)
    return read_images(folder, request), request


def _in_its_terms(data: Samples | Bags, columns: Columns) -> Samples | Bags:
    """A DataFrame's labels keep their type, as its caller will look them up there."""
    frame, name = columns.request.held, columns.name_of("label")
    if data.y is None or data.layout.has_amounts or not name:
        return data
    places = matches(name, list(map(str, frame.columns)))
    own = {str(x): x for j in places for x in frame.iloc[:, j].dropna().unique().tolist()}
    classes, codes = np.unique(data.y.astype(str), return_inverse=True)
    values = list(map(own.get, classes.tolist()))
    return (
        replace(data, y=np.array(values)[codes])
        if set(map(type, values)) in ({bool}, {str})
        else data
    )
