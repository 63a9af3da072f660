"""The functions that read data. Each format's reader is imported only when it is needed."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, Literal, cast

import numpy as np

from fewparts.core.errors import InputError
from fewparts.core.options import not_a_column, option
from fewparts.io._dispatch import read
from fewparts.io._formats import all_variables, find_format
from fewparts.io._messages import worded
from fewparts.io._samples import Bags, Layout, Request, Samples

Readable = Any  # a path, a DataFrame, an array or sparse matrix, or what a reader returned
ColumnNames = Iterable[str | int] | str | int
_ONE_NAME = ("bag", "label", "id", "group", "sheet")
_SEVERAL_NAMES = ("drop", "keep", "aside")


def read_samples(
    path: Readable,
    *,
    label: str | int | None = None,
    id: str | int | None = None,
    group: str | int | None = None,
    drop: ColumnNames = (),
    keep: ColumnNames = (),
    task: Literal["classes", "amounts"] | None = None,
    exact_names: bool = False,
    variable: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    size: tuple[int, int] | None = None,
    like: Layout | None = None,
    labels: Literal["required", "optional"] = "required",
) -> Samples:
    """Read a table (text, workbook or Parquet), a .mat, .npy, .npz or HDF5 file, or images.

    Parameters
    ----------
    path
        The file or folder. A DataFrame is read as its Parquet file would be, and an array as its
        .npy file. What a reader returned takes no options but `like` and `labels`.
    label, id, group, drop
        A column's name in any case or, where no name matches, its number from 1. For arrays,
        the first three may also name a variable, or a .npy or text file of one value a sample.
    keep
        Columns that stay features although they seem to be ids or bookkeeping, or to give the
        labels away.
    task
        Whether a label of numbers holds "classes" or "amounts"; by default, as they look.
    exact_names
        Labels and groups that differ by case or spaces are different, and NA is a class.
    variable
        The variable that holds the samples, or its HDF5 group.
    sheet
        The sheet of a workbook, by name or by number from 1, if several could be meant.
    encoding
        The encoding of a text file; detected by default.
    size
        The (width, height) to resize images to.
    like
        The layout of the training data, which this data must match. Other options override it.
    labels
        With "optional", data without a label for every sample gives ``y=None``, but a missing
        amount is NaN. Otherwise the samples that lack their amount are left out.

    Raises
    ------
    InputError
        For anything wrong with the file or the options.
    """
    return cast(Samples, read(_request("samples", **locals())))


def read_bags(
    path: Readable,
    *,
    bag: str | int | None = None,
    label: str | int | None = None,
    id: str | int | None = None,
    group: str | int | None = None,
    drop: ColumnNames = (),
    keep: ColumnNames = (),
    task: Literal["classes", "amounts"] | None = None,
    exact_names: bool = False,
    positive_if_any: bool = False,
    variable: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    like: Layout | None = None,
    labels: Literal["required", "optional"] = "required",
) -> Bags:
    """Read bags from a table, arrays, ARFF, C4.5, svmlight or a folder with a file for each bag.

    Parameters
    ----------
    path
        The file or folder, or data in memory as in `read_samples`.
    bag
        The column or variable that names each instance's bag.
    label, group
        As in `read_samples`. For a folder, these and `bag` are columns of its table of labels;
        `label` may also be that table, or "TABLE:COLUMN".
    id
        The column or variable that names each instance.
    drop
        Columns to leave out.
    positive_if_any
        The rows' labels are those of instances, and a bag is positive if any of them is.
    keep, task, exact_names, variable, sheet, encoding, like, labels
        As in `read_samples`.

    Raises
    ------
    InputError
        For anything wrong with the files or the options.
    """
    return cast(Bags, read(_request("bags", **locals())))


def read_data(
    path: Readable,
    *,
    bag: str | int | None = None,
    label: str | int | None = None,
    id: str | int | None = None,
    group: str | int | None = None,
    drop: ColumnNames = (),
    keep: ColumnNames = (),
    task: Literal["classes", "amounts"] | None = None,
    exact_names: bool = False,
    positive_if_any: bool = False,
    variable: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    size: tuple[int, int] | None = None,
    like: Layout | None = None,
    labels: Literal["required", "optional"] = "required",
    aside: ColumnNames = (),
) -> Samples | Bags:
    """Read samples or bags, whichever the data holds; see `read_samples` and `read_bags`.

    With `like`, the result is of the training data's kind. Otherwise it is bags if `bag` is
    given, the format is one of bags, or a column or variable is named bag or bag_id and neither
    `drop` nor `group` names it. Those of the columns or variables `aside` that samples have are
    no features, and come back as text in `Samples.aside`.
    """
    wants: Literal["samples", "bags", "either"] = "either" if bag is None else "bags"
    if like is not None:
        wants = "bags" if like.is_bags else "samples"
    return read(_request(**locals()))


def read_batches(
    path: Readable, *, like: Layout | None = None, **options: Any
) -> Iterator[Samples | Bags]:
    """Read data whose labels are optional, and which may be larger than memory.

    A long text table, .npy or HDF5 file comes in batches of about 4 MB, and anything else whole.
    The `options` are those of `read_data`; without `like`, the data is taken for samples.
    """
    from fewparts.io._batches import batches

    wants: Literal["samples", "bags"] = "bags" if like and like.is_bags else "samples"
    return batches(_request(wants, path, like, "optional", **options))


def describe_variables(
    path: str | os.PathLike[str],
) -> list[tuple[str, tuple[int, ...], str]] | None:
    """The name, shape and type of each variable of a .mat, .npz or HDF5 file; else None."""
    request = Request(os.fspath(path))
    kind = find_format(request)
    variables = None if kind == ".npy" else all_variables(kind, request)
    return None if variables is None else [(v.name, v.shape, v.dtype) for v in variables]


def _request(
    wants: Literal["samples", "bags", "either"],
    path: Readable,
    like: Layout | None,
    labels: str,
    **options: Any,
) -> Request:
    if labels not in ("required", "optional"):
        raise ValueError(f"labels must be 'required' or 'optional', not {labels!r}")
    if options.get("task") not in (None, "classes", "amounts"):
        raise ValueError(f"task must be 'classes', 'amounts' or None, not {options['task']!r}")
    for name, value in options.items():
        if name in _SEVERAL_NAMES:
            options[name] = tuple(map(str, [value] if isinstance(value, str | int) else value))
        elif name in _ONE_NAME and value is not None:
            if np.ndim(value):
                raise InputError(not_a_column(name))
            options[name] = str(value)
    needs_labels = labels == "required"
    request = Request.of(path, like=like, needs_labels=needs_labels, wants=wants, **options)
    if request.size is not None and (np.shape(request.size) != (2,) or min(request.size) < 1):
        example = worded((32, 32), "32x32")
        raise request.error(
            f"{option('size')} needs a positive width and height, such as {example}"
        )
    if like is not None and like.is_bags != (wants == "bags"):
        kind = "bags" if like.is_bags else "samples"
        raise request.error(f"the original data were {kind}; read this with read_{kind}")
    if like is not None and request.task == ("classes" if like.has_amounts else "amounts"):
        raise request.error(f"the original data had no {request.task}; leave out {option('task')}")
    if wants == "samples":
        request.refuse_options("a model of plain samples", "bag", "positive_if_any")
    return request
