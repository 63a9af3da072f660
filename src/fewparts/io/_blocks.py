"""A matrix in blocks of rows, which need never be in memory together."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from fewparts.core.errors import InputError
from fewparts.core.threads import thread_count

BLOCK_BYTES = 2**23


@dataclass(frozen=True)
class Blocks:
    """Changes are only noted, and made when a block is read."""

    read: Callable[[int], Any]
    sizes: Sequence[int]
    width: int

    @classmethod
    def of(cls, *matrices: Any) -> "Blocks":
        return cls(matrices.__getitem__, [X.shape[0] for X in matrices], matrices[0].shape[1])

    @property
    def shape(self) -> tuple[int, int]:
        return sum(self.sizes), self.width

    @property
    def spans(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise(accumulate(self.sizes, initial=0))]

    def __iter__(self) -> Iterator[tuple[slice, Any]]:
        return ((span, self.read(k)) for k, span in enumerate(self.spans) if self.sizes[k])

    def __getitem__(self, key: Any) -> Any:
        """Rows in any order, or ``[:, columns]``."""
        if isinstance(key, tuple):
            return self.columns(key[1]).whole()
        places = np.arange(self.shape[0])[key]
        rows, order = np.unique(places, return_inverse=True)
        return self.taken(np.isin(np.arange(self.shape[0]), rows)).whole()[order]

    def mapped(self, change: Callable[[Any, slice], Any], width: int) -> "Blocks":
        """`change` gets each block, and its place among the rows."""
        spans = self.spans
        return Blocks(lambda k: change(self.read(k), spans[k]), self.sizes, width)

    def taken(self, mask: np.ndarray) -> "Blocks":
        read = self.mapped(lambda X, span: X if mask[span].all() else X[mask[span]], 0).read
        return Blocks(read, [int(mask[span].sum()) for span in self.spans], self.width)

    def columns(self, columns: Sequence[int] | np.ndarray) -> "Blocks":
        places = np.asarray(columns, int)
        is_run = len(places) and (np.diff(places) == 1).all()
        if is_run and len(places) == self.width:
            return self
        key = slice(places[0], places[-1] + 1) if is_run else places
        return self.mapped(lambda X, _: X[:, key], len(places))

    def patched(self, rows: np.ndarray, columns: np.ndarray, values: np.ndarray) -> "Blocks":
        def patch(X: np.ndarray, span: slice) -> np.ndarray:
            own, X = (span.start <= rows) & (rows < span.stop), X.copy()
            X[rows[own] - span.start, columns[own]] = values[own]
            return X

        return self.mapped(patch, self.width) if len(rows) else self

    def whole(self) -> Any:
        """In C order, or sparse."""
        places, spans = np.flatnonzero(self.sizes), self.spans
        first = self.read(places[0] if len(places) else 0)
        if len(places) < 2:
            return np.ascontiguousarray(first) if isinstance(first, np.ndarray) else first
        out = np.empty(self.shape, first.dtype)
        with ThreadPoolExecutor(thread_count(None)) as pool:
            list(pool.map(lambda k: np.copyto(out[spans[k]], self.read(k)), places))
        return out


def held_or_mapped(matrices: Iterable[Any], most_held: float) -> list[Any]:
    """Past so many bytes they go to a temporary file, from which the system maps what is in use."""
    parts, places, n_held = [], {}, 0
    with tempfile.TemporaryFile() as file:
        for k, X in enumerate(matrices):
            n_held += getattr(X, "nbytes", 0)
            if (
                n_held > most_held
                and isinstance(X, np.ndarray)
                and X.size
                and not X.dtype.hasobject
            ):
                places[k] = X.shape, X.dtype, file.tell()
                try:
                    file.write(X.tobytes() + bytes(-X.nbytes % 64))
                    file.flush()
                except OSError as error:
                    problem = "it has no room for the data; set TMPDIR to a folder that has"
                    raise InputError(f"{tempfile.gettempdir()}: {problem}.") from error
            parts.append(None if k in places else X)
        mapped = np.memmap(file, mode="r+") if places else None
    for k, (shape, dtype, offset) in places.items():
        parts[k] = np.ndarray(shape, dtype, mapped, offset)
    return parts
