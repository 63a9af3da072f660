"""Read a long table or array a batch at a time. Each batch is parsed as a small file would be."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from fewparts.core.errors import InputError
from fewparts.core.threads import split
from fewparts.io._arrays import find_companions, parse_arrays
from fewparts.io._bags._assemble import Bags
from fewparts.io._columns import ROLES
from fewparts.io._dispatch import read
from fewparts.io._formats import find_format, list_variables
from fewparts.io._genotypes._read import holds_genotypes
from fewparts.io._labels import as_text, is_text, to_groups, to_labels
from fewparts.io._messages import decoding, summarize
from fewparts.io._on_disk import hdf5_on_disk, npy_on_disk
from fewparts.io._rows import Rows, count_missing, to_samples
from fewparts.io._samples import Request, Samples
from fewparts.io._variables import Variable, choose_data

BATCH_BYTES = 2**22


class _Spellings:
    """All labels and groups of a file, since one text or one gap among them changes them all."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.seen: dict[str, set[str]] = {}

    def see(self, rows: Rows) -> None:
        for role in rows.texts.keys() - {"id"}:
            self.seen.setdefault(role, set()).update(np.unique(rows.texts[role]).tolist())
        if self.request.group:  # a gap is then a mistake, which has a place
            to_groups(rows.texts.get("group"), self.request, rows.place)

    def reader(self, role: str, convert: Callable[..., Any]) -> Callable[[Rows], Any]:
        spellings = np.array(sorted(self.seen.get(role, ())), str)
        values = convert(spellings, self.request, str) if spellings.size else None
        if values is None:
            return lambda _: None
        return lambda rows: values[np.searchsorted(spellings, rows.texts[role])]


def batches(request: Request) -> Iterator[Samples | Bags]:
    """Each batch's summary covers the earlier ones too."""
    parts, spellings = None, _Spellings(request)
    if request.wants == "samples" and request.sheet is None and not holds_genotypes(request.given):
        kind = find_format(request)
        if request.path.is_file() and request.path.stat().st_size > BATCH_BYTES:
            if kind == "text":
                from fewparts.io._table_batches import table_batches

                parts = table_batches(request, BATCH_BYTES, spellings.see)
            else:
                parts = _of_array(kind, request, spellings.see)
    if parts is None:
        yield read(request)
        return
    labels_of = spellings.reader("label", to_labels)
    groups_of = spellings.reader("group" if "group" in spellings.seen else "bag", to_groups)
    n_samples, n_missing, labels = 0, 0, np.empty(0, str)
    for rows in parts:
        y, numbers = labels_of(rows), np.arange(len(rows.X)) + n_samples + 1
        ids = rows.texts["id"] if "id" in rows.texts else as_text(numbers)
        samples = to_samples(replace(rows, texts={"id": ids}), request)
        n_samples, n_missing = n_samples + len(rows.X), n_missing + count_missing(rows.X)
        if y is not None:
            labels = np.union1d(labels, np.unique(y).astype(str))
        yield replace(
            samples,
            y=y,
            groups=groups_of(rows),
            layout=replace(samples.layout, text_labels=is_text(y)),
            summary=summarize(request, (n_samples, rows.X.shape[1]), labels, n_missing, rows.notes),
        )


def _of_array(kind: str, request: Request, see: Callable[[Rows], None]) -> Iterator[Rows] | None:
    """Only where the samples plainly lie along the first axis, and no other file describes them."""
    like = request.like
    if kind not in (".npy", "HDF5") or any(getattr(request, role) for role in ROLES):
        return None
    if request.aside:  # these may be variables, which are not cut with the samples
        return None
    variables = list_variables(kind, request) or []
    data = choose_data(variables, request)
    width = math.prod(data.shape[1:])
    if len(data.shape) < 2 or (like and width not in (like.n_features, like.n_columns)):
        return None
    n_samples, longest = data.shape[0], max(data.shape[1:])
    if n_samples <= longest and (like is None or like.samples_in_columns):
        return None
    companions = find_companions(data, variables, request).values()
    if (
        not data.is_numeric
        or "sparse" in data.dtype
        or any(math.prod(v.shape) != n_samples for v in companions)
    ):
        return None
    # Batches are at least half of this, and a square one could be taken the other way round.
    step = max(BATCH_BYTES // (8 * width), 2 * longest + 2 if longest <= 4096 else 64)
    with decoding(request.given, "file of arrays"):
        stored = (
            npy_on_disk(request.path) if kind == ".npy" else hdf5_on_disk(request.path, data.name)
        )
    beside = [replace(v, load=cache(v.load)) for v in companions]

    def cut(variable: Variable, rows: slice) -> Variable:
        return replace(
            variable, shape=(rows.stop - rows.start,), load=lambda: np.ravel(variable.load())[rows]
        )

    def parsed() -> Iterator[Rows]:
        for rows in split(n_samples, step, 1):
            load: Any = partial(stored.__getitem__, (rows,))
            own = replace(data, shape=(rows.stop - rows.start, *data.shape[1:]), load=load)
            named = replace(request, variable=data.name if kind == "HDF5" else request.variable)
            try:
                found = parse_arrays([own, *(cut(v, rows) for v in beside)], named, is_matlab=False)
            except InputError as error:
                start = f" Samples count from the one after {rows.start:,}." * bool(rows.start)
                raise InputError(f"{error}{start}") from error
            yield replace(found, notes=[note.replace(str(own), str(data)) for note in found.notes])

    for found in parsed():
        if not found.texts.keys() - {"id"}:
            break
        see(found)
    return parsed()
