"""The order in which coefficients are coded, and which earlier ones are the kin of each.

The last axes span a plane, which is cut into bands and those into rows. The others number the
planes. Both are tables whose entries are numbers of kin, or −1 for none.
"""

import math
from functools import lru_cache
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np

from fewparts.multiway.compression._compiled.contexts import N_CLASSES, ROW
from fewparts.multiway.compression._compiled.rows import (
    ABOVE,
    BEHIND,
    ITSELF,
    KIN,
    N_KIN,
    PARENT,
    PARENT_OFFSET,
    PARENT_SHIFT,
    SIBLING,
    Stripe,
)
from fewparts.multiway.compression._format.axes import wavelet_levels
from fewparts.multiway.compression._format.planes import Shape

_MOST_KIN_PLANES, _FEWEST_CUT = 3, 8


class Kinship(NamedTuple):
    whole: Stripe
    #: How far each plane lies along an axis, from 0 to 1; or else each row.
    places: np.ndarray
    is_cut_by_planes: bool

    def stripe(self, number: int, n_stripes: int) -> Stripe:
        is_own = np.append((self.places * n_stripes).astype(int) == number, False)
        name, first = ("planes", 0) if self.is_cut_by_planes else ("rows", KIN)
        table = getattr(self.whole, name)[is_own[:-1]]
        table[:, first:][~is_own[table[:, first:]]] = -1
        return self.whole._replace(**{name: table})


@lru_cache(8)
def kinship(shape: Shape, has_wavelets: tuple[bool, ...], n_inner: int) -> Kinship:
    """Streams share the plane's first axis or, if it has but one, an axis of the planes."""
    outer, inner = shape[:-n_inner], shape[-n_inner:]
    rows, places = _rows(wavelet_levels(inner) if has_wavelets[-1] else [inner])
    planes = _planes(outer, has_wavelets)
    kin = [(0, each) for each in range(1, N_KIN) if rows[:, KIN + each].max() >= 0]
    kin += [(each, ITSELF) for each in range(1, planes.shape[1]) if planes[:, each].max() >= 0]
    if is_cut_by_planes := n_inner == 1 and max(outer, default=0) >= _FEWEST_CUT:
        axis = max(range(len(outer)), key=lambda a: (outer[a] >= _FEWEST_CUT, has_wavelets[a], a))
        lengths = np.diff(_band_ends(outer[axis], has_wavelets[axis]))
        along = np.concatenate([np.arange(n) / n for n in lengths])
        places = along[np.arange(len(planes)) // math.prod(outer[axis + 1 :]) % outer[axis]]
    whole = Stripe(planes, rows, np.array(kin, np.int32).reshape(-1, 2), rows)
    return Kinship(whole, places, is_cut_by_planes)


def _band_ends(length: int, has_wavelets: bool) -> list[int]:
    return [0, *(n for (n,) in (wavelet_levels([length])[::-1] if has_wavelets else [(length,)]))]


def _planes(shape: Shape, has_wavelets: tuple[bool, ...]) -> np.ndarray:
    """Its kin are the plane before it along each axis, and then its parent or the second before."""
    numbers = np.arange(math.prod(shape), dtype=np.int32).reshape(shape)
    near, far = [], []
    for axis in range(len(shape))[::-1][:_MOST_KIN_PLANES]:
        before, further = np.arange(shape[axis]) - 1, np.arange(shape[axis]) - 2
        ends = _band_ends(shape[axis], has_wavelets[axis])
        for parent, start, stop in zip(ends, ends[1:], ends[2:], strict=False):
            further[start:stop] = parent + np.arange(stop - start) * (start - parent) // (
                stop - start
            )
            before[start] = parent
        near.append(_taken(numbers, before, axis))
        far.append(_taken(numbers, further, axis))
    columns = [numbers, *(near + far or [numbers - 1])[:_MOST_KIN_PLANES]]
    return np.column_stack([np.ravel(column) for column in columns]).astype(np.int32, order="C")


def _taken(numbers: np.ndarray, indices: np.ndarray, axis: int) -> np.ndarray:
    found = numbers.take(np.maximum(indices, 0), axis)
    np.moveaxis(found, axis, 0)[indices < 0] = -1
    return found


def _rows(levels: list[Shape]) -> tuple[np.ndarray, np.ndarray]:
    """The table, and each row's place. A band's rows form a grid, whose last axis counts pieces."""
    tables: list[np.ndarray] = []
    places, grids, n_rows = [], dict[tuple[int, Shape], np.ndarray](), 0
    splits = [(levels[-1], levels[-1]), *pairwise(levels[::-1])]
    for level, (low, whole) in enumerate(splits):
        halves, sibling = [(0, 1) if a < b else (0,) for a, b in zip(low, whole, strict=True)], None
        for is_high in list(product(*halves))[level > 0 :]:
            *leading, last = map(
                np.arange, np.multiply(low, is_high), np.where(is_high, whole, low)
            )
            starts = np.ravel_multi_index(np.ix_(*leading, last[::ROW]), levels[0])
            grid = n_rows + np.arange(starts.size).reshape(starts.shape)
            own: list[np.ndarray] = list(map(np.arange, grid.shape))
            table = np.full((KIN + N_KIN, *grid.shape), -1, np.int32)
            kind = sum(high << bit for bit, high in enumerate(is_high[::-1])) % N_CLASSES
            lengths = np.minimum(len(last) - ROW * own[-1], ROW)
            columns: list[Any] = [starts, lengths, len(tables), kind, 0, 0, grid]
            for column, value in enumerate(columns):
                table[column] = value
            if (parent := grids.get((level - 1, is_high))) is not None:
                shifts = np.less(*splits[level - 1]).astype(int)
                piece, table[PARENT_OFFSET] = divmod(ROW * own[-1] >> shifts[-1], ROW)
                at = [*map(np.right_shift, own[:-1], shifts), piece]
                table[KIN + PARENT], table[PARENT_SHIFT] = _nearest(parent, at), shifts[-1]
            if sibling is not None:
                table[KIN + SIBLING] = _nearest(sibling, own)
            for kin, axis in zip((ABOVE, BEHIND), range(grid.ndim - 1)[::-1], strict=False):
                table[KIN + kin] = _taken(grid, own[axis] - 1, axis)
            tables.append(table.reshape(len(table), -1).T)
            places.append(np.repeat(own[0] / len(grid), grid.size // len(grid)))
            grids[level, is_high] = sibling = grid
            n_rows += grid.size
    return np.ascontiguousarray(np.concatenate(tables)), np.concatenate(places)


def _nearest(grid: np.ndarray, indices: list[np.ndarray]) -> np.ndarray:
    return grid[np.ix_(*(np.minimum(at, n - 1) for at, n in zip(indices, grid.shape, strict=True)))]
