"""Bags as one long run of instances, which is packed a block at a time and never copied whole."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from fewparts.core.checks import Matrix, as_matrix, canonical, has_missing
from fewparts.core.errors import InputError
from fewparts.core.threads import map_blocks, split

Result = TypeVar("Result")

_BLOCK_CELLS, _RUN = 2**21, 2**15
_WANTED = "a list of bags, each a 2-D array with one row for every instance"


class Block(NamedTuple):
    """Neighbouring instances. The first and the last bag may go on in other blocks."""

    instances: Matrix
    bags: slice
    starts: np.ndarray  # of each bag's rows, and then the end
    continues: bool  # whether the first bag began in an earlier block


@dataclass(frozen=True)
class PackedBags:
    parts: Sequence[Matrix]

    @classmethod
    def checked(cls, X: Any, n_features: int | None = None) -> "PackedBags":
        """The bags of `X`. They must be as wide as each other, and as `n_features` if given."""
        is_table = sparse.issparse(X) or getattr(X, "ndim", None) == 2
        if is_table or isinstance(X, str | Mapping) or not np.iterable(X):
            hint = "; put one bag in a list, or split a table by its bag column" if is_table else ""
            raise InputError(f"X must be {_WANTED}{hint}.")
        parts = [_checked_bag(bag, f"X[{i}]") for i, bag in enumerate(X)]
        if not parts:
            raise InputError(f"X holds no bag; it must be {_WANTED}.")
        widths = np.array([part.shape[1] for part in parts])
        width = n_features or np.bincount(widths).argmax()
        if len(odd := np.flatnonzero(widths != width)):
            others = "training" if n_features else "other"
            raise InputError(
                f"Bag X[{odd[0]}] has {widths[odd[0]]} features, but the {others} bags have "
                f"{width}; instances go in rows, and features in columns."
            )
        return cls(parts)

    def __len__(self) -> int:
        return len(self.parts)

    @property
    def n_features(self) -> int:
        return int(self.parts[0].shape[1])

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.array([part.shape[0] for part in self.parts])

    @cached_property
    def offsets(self) -> np.ndarray:
        return np.cumsum([0, *self.sizes])

    @cached_property
    def is_sparse(self) -> bool:
        return any(sparse.issparse(part) for part in self.parts)

    def magnitudes(self) -> np.ndarray:
        """The largest absolute value in each bag; NaN if all its values are missing."""

        def largest(part: Matrix) -> float:
            values = part.data if sparse.issparse(part) else part
            start = 0 if values.size < part.shape[0] * part.shape[1] else np.nan
            return float(np.fmax.reduce(np.abs(values), axis=None, initial=start))

        return np.array([largest(part) for part in self.parts])

    def subset(self, bags: np.ndarray) -> "PackedBags":
        return PackedBags([self.parts[bag] for bag in bags])

    def owners(self, instances: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.offsets, instances, "right") - 1

    def take(self, instances: np.ndarray) -> Matrix:
        """These instances, which must be in rising order."""
        cuts = np.searchsorted(instances, self.offsets)
        return self._stacked(
            [
                self.parts[bag][instances[cuts[bag] : cuts[bag + 1]] - self.offsets[bag]]
                for bag in np.flatnonzero(np.diff(cuts)).tolist()
            ]
        )

    def map(self, work: Callable[[Block], Result], width: int, n_threads: int) -> Iterator[Result]:
        """`work` of each block in order, for work that makes `width` values of an instance."""
        # Blocks depend on the shapes alone, so that the threads change no rounding.
        rows = split(int(self.offsets[-1]), max(_BLOCK_CELLS // width, 32), 1)
        return map_blocks(lambda part: work(self._block(part)), rows, n_threads)

    def by_bag(
        self, work: Callable[[Block], np.ndarray], width: int, n_threads: int
    ) -> Iterator[np.ndarray]:
        """As `map`, for work that gives a row for each instance: the rows of each bag in turn."""
        for run in self.runs():
            yield from np.split(
                np.concatenate(list(run.map(work, width, n_threads))), run.offsets[1:-1]
            )

    def runs(self) -> Iterator["PackedBags"]:
        """Of whole bags, whose instances are few enough to keep some values of each."""
        cuts = np.flatnonzero(np.diff(self.offsets[:-1] // _RUN)) + 1
        return map(self.subset, np.split(np.arange(len(self)), cuts))

    def _block(self, rows: slice) -> Block:
        first, last = self.owners(np.array([rows.start, rows.stop - 1]))
        starts = np.clip(self.offsets[first : last + 2], rows.start, rows.stop)
        pieces = list(self.parts[first : last + 1])
        pieces[-1] = pieces[-1][: rows.stop - self.offsets[last]]
        pieces[0] = pieces[0][rows.start - self.offsets[first] :]
        continues = bool(rows.start > self.offsets[first])
        return Block(self._stacked(pieces), slice(first, last + 1), starts - rows.start, continues)

    def _stacked(self, pieces: list[Matrix]) -> Matrix:
        if self.is_sparse:
            return sparse.vstack([sparse.csr_array(piece) for piece in pieces], format="csr")
        return np.concatenate(pieces)


def _checked_bag(bag: Any, name: str) -> Matrix:
    shape = getattr(bag, "shape", (len(bag),) if isinstance(bag, Sequence) else ())
    if shape[:1] == (0,):
        raise InputError(f"Bag {name} is empty; every bag needs an instance, so leave it out.")
    matrix = canonical(as_matrix(bag, f"Bag {name}"))
    has_missing(matrix, name)  # refuses infinity, and says where it is
    return matrix
