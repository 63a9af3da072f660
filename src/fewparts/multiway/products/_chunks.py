"""Arrays that are stored in chunks: HDF5, Zarr and Dask. A read costs all the chunks it touches."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice, pairwise, product
from typing import Any

import numpy as np

from fewparts.core.cluster import computed, watched
from fewparts.core.threads import Output
from fewparts.multiway._checks import Sliceable, Where

_BLOCK_ENTRIES = 2**22
_CHUNKS_AT_ONCE = 256  # whose results are held together


def shifted(where: Where, by: Sequence[int]) -> Where:
    return tuple(slice(s.start + k, s.stop + k) for s, k in zip(where, by, strict=True))


class Buffered:
    """Reads `stored` in blocks of whole chunks, and keeps the last."""

    def __init__(self, stored: Sliceable) -> None:
        self.stored, self.shape, self.dtype = stored, tuple(stored.shape), stored.dtype
        self.block = list(getattr(stored, "chunksize", stored.chunks))
        for axis in reversed(range(len(self.block))):
            room = max(_BLOCK_ENTRIES // math.prod(self.block), 1)
            self.block[axis] = min(room * self.block[axis], self.shape[axis])
        self._held: Where | None = None

    def blocks(self, unit: Sequence[int]) -> Iterator[Where]:
        """Cut on multiples of `unit`."""
        steps = [-(-side // each) * each for side, each in zip(self.block, unit, strict=True)]
        return _grid([[*range(0, n, step), n] for n, step in zip(self.shape, steps, strict=True)])

    def __getitem__(self, where: Where) -> np.ndarray:
        pairs = zip(self._held or (), where, strict=False)
        if not self._held or any(s.start < h.start or s.stop > h.stop for h, s in pairs):
            around = tuple(
                slice(s.start // side * side, min(-(-s.stop // side) * side, n))
                for s, side, n in zip(where, self.block, self.shape, strict=True)
            )
            if math.prod(s.stop - s.start for s in around) > 4 * math.prod(self.block):
                return computed(self.stored[where])
            self._values = computed(self.stored[around])
            self._held = around
        return self._values[shifted(where, [-s.start for s in self._held])]


def is_dask(X: Sliceable) -> bool:
    return hasattr(X, "to_delayed")


def on_each_chunk(
    X: Any, work: Callable[[np.ndarray, Where], Output]
) -> Iterator[tuple[Where, Output]]:
    """Each place in the Dask array `X`, and what `work` makes of it on the worker that has it."""
    import dask

    places = _grid([np.cumsum([0, *sizes]).tolist() for sizes in X.chunks])
    pairs = (
        (chunk, where)
        for chunk, where in zip(X.to_delayed().ravel(), places, strict=True)
        if all(s.stop > s.start for s in where)
    )
    call = dask.delayed(work, traverse=False)
    while wave := list(islice(pairs, _CHUNKS_AT_ONCE)):
        results = watched(partial(dask.compute, *(call(chunk, where) for chunk, where in wave)))
        yield from zip((where for _, where in wave), results, strict=True)


def _grid(cuts: Sequence[Sequence[int]]) -> Iterator[Where]:
    return product(*([slice(*ends) for ends in pairwise(each)] for each in cuts))
