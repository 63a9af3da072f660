"""The functions that read samples, bags and sample tables."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal, cast

import numpy as np

from fewparts.core.errors import InputError
from fewparts.core.options import not_a_column, option, worded
from fewparts.io._data import Bags, Data, Layout, Samples
from fewparts.io._dispatch import read
from fewparts.io._formats import find_format, open_as
from fewparts.io._sheets import open_sheet
from fewparts.io._source import Request, Source
from fewparts.io._write import StrPath
from fewparts.io.schema._ids import Ids
from fewparts.io.schema._join import SampleTable, join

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
    return cast(Samples, next(read(_request("samples", **locals()))))


def read_bags(path: Readable, **options: Any) -> Bags:
    """Read bags from a table, arrays, ARFF, C4.5, svmlight or a folder with a file for each bag.

    The `options` are those of `read_samples`, where `id` names the instances, and two more. `bag`
    is the column or variable that names each instance's bag or, for a folder, its file. With
    `positive_if_any` the labels are those of instances, and a bag is positive if any of them is.
    """
    return cast(Bags, next(read(_request("bags", path, **options))))


def read_data(path: Readable, *, like: Layout | None = None, **options: Any) -> Samples | Bags:
    """Read samples or bags, whichever the data holds; see `read_samples` and `read_bags`.

    With `like`, the result is of the training data's kind. Otherwise it is bags if `bag` is
    given, the format is one of bags, or a column or variable is named bag or bag_id and neither
    `drop` nor `group` names it. Those of the columns or variables `aside` that samples have are
    no features, and come back as text in `Samples.aside`.
    """
    wants = "either" if options.get("bag") is None else "bags"
    wants = wants if like is None else "bags" if like.is_bags else "samples"
    return next(read(_request(wants, path, like, **options)))


def read_batches(
    path: Readable, *, like: Layout | None = None, **options: Any
) -> Iterator[Samples | Bags]:
    """Read data whose labels are optional, and whose values may be larger than memory.

    A long table or array comes in batches of about 4 MB, and anything else whole. The `options`
    are those of `read_data`; without `like`, the data is taken for samples.
    """
    wants = "bags" if like and like.is_bags else "samples"
    return read(replace(_request(wants, path, like, "optional", **options), in_batches=True))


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
    keys = [Ids(list(map(str, ids)), families)]
    return join(open_sheet(source), keys, None if id is None else str(id))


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
    options = {name: value for name, value in options.items() if value is not None}
    for name, value in options.items():
        if name in _SEVERAL_NAMES:
            options[name] = tuple(map(str, [value] if isinstance(value, str | int) else value))
        elif name in _ONE_NAME:
            if np.ndim(value):
                raise InputError(not_a_column(name))
            options[name] = str(value)
    if "samples" in options or "samples_sheet" in options:
        table: Any = options.get("samples", path)
        sheet = options.pop("samples_sheet", None)
        table = table.to_frame() if hasattr(table, "iloc") and table.ndim == 1 else table
        options["samples"] = Source.of(table, sheet=sheet, encoding=options.get("encoding"))
    request = Request.of(path, like=like, needs_labels=labels == "required", wants=wants, **options)
    if problem := _contradiction(request):
        raise request.error(problem)
    if wants == "samples":
        request.refuse_options("a model of plain samples", "bag", "positive_if_any")
    if isinstance(request.held, Data):
        request.refuse_options("what is already read", *options)
    return request


def _contradiction(request: Request) -> str | None:
    like, size, example = request.like, request.size, worded((32, 32), "32x32")
    if size is not None and (np.shape(size) != (2,) or min(size) < 1):
        return f"{option('size')} needs a positive width and height, such as {example}"
    if not all(condition.find("=") > 0 for condition in request.where):
        return f"{option('where')} takes COLUMN=VALUE or COLUMN!=VALUE"
    if (request.header or 0) < 0:
        return f"{option('header')} takes a row's number from 1, or 0 for none"
    if request.samples_id and not request.samples:
        return f"{option('samples_id')} names a column of {option('samples')}; add that"
    if like and like.is_bags != (request.wants == "bags"):
        kind = "bags" if like.is_bags else "samples"
        return f"the original data were {kind}; read this with read_{kind}"
    if like and request.task == ("classes" if like.has_amounts else "amounts"):
        return f"the original data had no {request.task}; leave out {option('task')}"
    return None
