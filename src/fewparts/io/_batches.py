"""Read a long table or array a batch at a time. Each batch is parsed as a small file would be."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from fewparts.core.errors import InputError
from fewparts.core.threads import split
from fewparts.io._arrays import parse_arrays
from fewparts.io._bags._assemble import Bags
from fewparts.io._dispatch import plain_table, read
from fewparts.io._formats import find_format, list_variables
from fewparts.io._genotypes._read import holds_genotypes
from fewparts.io._labels import as_text
from fewparts.io._messages import decoding, summarize
from fewparts.io._on_disk import hdf5_on_disk, npy_on_disk
from fewparts.io._rows import Rows, count_missing, to_samples
from fewparts.io._samples import Request, Samples
from fewparts.io._variables import Variable, choose_data

BATCH_BYTES = 2**22
_MOST_NOTES = 16


def batches(request: Request) -> Iterator[Samples | Bags]:
    """Each batch's summary covers the earlier ones too."""
    parts = None
    if request.wants == "samples" and request.sheet is None and not holds_genotypes(request.given):
        kind = find_format(request)
        if request.path.is_file() and request.path.stat().st_size > BATCH_BYTES:
            parts = _of_table(request) if kind == "text" else _of_array(kind, request)
    if parts is None:
        yield read(request)
        return
    n_samples, n_missing, labels, notes = 0, 0, np.empty(0, str), dict[str, None]()
    for rows in parts:
        samples = to_samples(rows, request)
        numbers = np.arange(len(rows.X)) + n_samples + 1
        n_samples, n_missing = n_samples + len(rows.X), n_missing + count_missing(rows.X)
        if samples.y is not None:
            labels = np.union1d(labels, np.unique(samples.y).astype(str))
        notes |= dict.fromkeys(rows.notes)
        summary = summarize(
            request, (n_samples, rows.X.shape[1]), labels, n_missing, list(notes)[:_MOST_NOTES]
        )
        yield replace(samples, ids=rows.texts.get("id", as_text(numbers)), summary=summary)


def _of_table(request: Request) -> Iterator[Rows] | None:
    from fewparts.io._long_text import in_pieces
    from fewparts.io._table import counts_unasked, parse_long_table

    abridged = plain_table(request, BATCH_BYTES // 2)
    pieces = abridged and not counts_unasked(abridged, request) and in_pieces(abridged, BATCH_BYTES)
    if not pieces:
        return None

    def parsed() -> Iterator[Rows]:
        sums = 0
        for piece in pieces:
            rows = parse_long_table(piece.abridged, piece.whole, request)
            numbers = np.asarray(rows.numbers)
            is_own = (piece.first <= numbers) & (numbers <= piece.last)
            if piece.last == math.inf and np.ndim(sums):
                is_own[-1] &= not _ends_in_sum(rows, sums + np.nansum(rows.X[is_own][:-1], axis=0))
            sums = sums + np.nansum(rows.X[is_own], axis=0)
            texts = {role: cells[is_own] for role, cells in rows.texts.items()}
            notes = [note for note in rows.notes if not note.startswith("ignored")]
            if is_own.any():
                yield replace(
                    rows, X=rows.X[is_own], texts=texts, numbers=numbers[is_own], notes=notes
                )

    return parsed()


def _ends_in_sum(rows: Rows, sums: np.ndarray) -> bool:
    """A totals row without a name, which its own batch could not tell."""
    known = ~np.isnan(rows.X[-1])
    is_sum = np.count_nonzero(sums[known]) > 1 and np.allclose(
        rows.X[-1, known], sums[known], 1e-6, 0
    )
    if is_sum:
        rows.notes.append(f"skipped {rows.place(-1)} (totals)")
    return bool(is_sum)


def _of_array(kind: str, request: Request) -> Iterator[Rows] | None:
    """Only where the samples plainly lie along the first axis, and no other file describes them."""
    like = request.like
    if kind not in (".npy", "HDF5") or request.label or request.id or request.group:
        return None
    variables = list_variables(kind, request) or []
    data = choose_data(variables, request)
    width = math.prod(data.shape[1:])
    if len(data.shape) < 2 or (like and width not in (like.n_features, like.n_columns)):
        return None
    n_samples, longest = data.shape[0], max(data.shape[1:])
    if n_samples <= longest and (like is None or like.samples_in_columns):
        return None
    # Batches are at least half of this, and a square one could be taken the other way round.
    step = max(BATCH_BYTES // (8 * width), 2 * longest + 2 if longest <= 4096 else 64)
    with decoding(request.given, "file of arrays"):
        stored = (
            npy_on_disk(request.path) if kind == ".npy" else hdf5_on_disk(request.path, data.name)
        )
    beside = [replace(v, load=cache(v.load)) for v in variables if v is not data]

    def cut(variable: Variable, rows: slice) -> Variable:
        if not variable.is_vector or n_samples not in variable.shape:
            return variable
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

    return parsed()
