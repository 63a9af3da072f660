"""The way from any input to samples or bags: parse it, join its sheets, and give roles."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fewparts.io._data import Bags, Samples
from fewparts.io._formats import Format, find_format, open_as
from fewparts.io._rows import Rows, matches
from fewparts.io._sheets import Sheets
from fewparts.io._source import Request
from fewparts.io.bags._containers import read_container
from fewparts.io.bags._files import folder_bags, one_bag
from fewparts.io.bags._gather import to_bags
from fewparts.io.bags._variables import variable_bags
from fewparts.io.folders._listing import Folder
from fewparts.io.folders._spectra import find_spectra, one_spectrum, read_spectra
from fewparts.io.schema._already_read import matched
from fewparts.io.schema._columns import Columns
from fewparts.io.schema._from_arrays import array_rows
from fewparts.io.schema._from_tables import table_rows
from fewparts.io.schema._matching import from_first_index
from fewparts.io.schema._roles import assign
from fewparts.io.schema._samples import to_samples


def read(request: Request) -> Iterator[Samples | Bags]:
    """One, unless the request is for batches."""
    if isinstance(request.held, Samples | Bags):
        yield matched(request.held, request)
        return
    kind = find_format(request)
    if kind.kind == "genotypes":
        raise request.error("it holds genotypes, which are for fewparts map and project")
    sheets = None if kind.kind in ("files", "images") else Sheets(request)
    found, request = (_parse(kind, request, sheets), request) if sheets else _parse_files(request)
    if isinstance(found, Bags):
        yield found
        return
    rows, request, table = (sheets or Sheets(request)).attach(found, request)
    columns = assign(rows, request)
    are_bags = request.wants == "bags" or (request.wants == "either" and "bag" in columns.roles)
    for data in [to_bags(columns)] if are_bags else to_samples(columns, table):
        yield _in_its_terms(data, columns) if kind.name == "DataFrame" else data


def _parse(kind: Format, request: Request, sheets: Sheets) -> Rows | Bags:
    opened, like = open_as(kind, request), request.like
    if isinstance(opened, Rows):
        return from_first_index(opened, like)
    if like and like.axis and not like.is_bags and (spectrum := one_spectrum(request)):
        return spectrum
    if kind.kind == "arrays":
        found = read_container(opened, request) or variable_bags(opened, request)
        found = found or one_bag(opened, request)
        return found or array_rows(opened, request, sheets.lengths())
    rows = table_rows(opened, request, sheets.cells())
    if kind.name == "DataFrame" and rows.index is None and rows.unit == "row":
        return replace(rows, ids=request.held.index.to_numpy()[rows.numbers - 2].astype(str))
    return rows


def _parse_files(request: Request) -> tuple[Rows | Bags, Request]:
    """The request comes back with the folder's own table of labels."""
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
    n_images = len(folder.images[:1] if request.label and not request.samples else folder.images)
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
    is_alike = set(map(type, values)) in ({bool}, {str})
    return replace(data, y=np.array(values)[codes]) if is_alike else data
