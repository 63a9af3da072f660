"""Observed entries to hold out, in the shapes that the gaps have.

Scattered entries are far easier to predict than a cloud or a lost scan, and favour other models.
"""

import math

import numpy as np

_SHARE, _MOST = 0.1, 40_000  # more give a surer test of a poorer fit
_ENOUGH = 4000  # where the gaps themselves are fewer
_MOST_SHIFTS = 64
_ENOUGH_PLACES, _MOST_HIDINGS = 16, 8
_FEW = 20  # entries


def hidings(is_gap: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
    """Several `hidden_like`, if the gaps are so large that one would try them in few places."""
    first = hidden_like(is_gap, random)
    n_places = max(len(first) / math.prod(_mean_lengths(is_gap)), 1)
    n_more = min(math.ceil(_ENOUGH_PLACES / n_places), _MOST_HIDINGS) - 1
    return [first, *(hidden_like(is_gap, random) for _ in range(n_more * (len(first) > _FEW)))]


def hidden_like(is_gap: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The flat places of observed entries under pieces of the gaps, shifted at random."""
    places = np.unravel_index(np.flatnonzero(is_gap), shape := is_gap.shape)
    n_gaps = len(places[0])
    share = _SHARE * (is_gap.size - n_gaps)
    # Pieces are so long that few gaps are cut, and single entries if those are strewn at random.
    lengths = _mean_lengths(is_gap)
    sides = np.clip(np.rint(3 * (lengths - 1 / (1 - n_gaps / is_gap.size))), 1, shape).astype(int)
    size = math.prod(lengths)
    wanted = int(min(share, max(min(n_gaps, _MOST), _ENOUGH, _ENOUGH_PLACES * size)))
    grid = [-(-n // side) for n, side in zip(shape, sides, strict=True)]
    piece_of_gap = np.ravel_multi_index([a // s for a, s in zip(places, sides, strict=True)], grid)
    is_hidden, n_hidden = np.zeros(is_gap.size, bool), 0
    for _ in range(_MOST_SHIFTS):
        if n_hidden >= wanted:
            break
        luck = random.random(math.prod(grid))[piece_of_gap]
        taken = np.flatnonzero(
            luck <= np.quantile(luck[:: n_gaps // _MOST + 1], min((wanted - n_hidden) / n_gaps, 1))
        )
        moved = [a[taken] + random.integers(n) for a, n in zip(places, shape, strict=True)]
        found = np.ravel_multi_index(moved, shape, mode="wrap")
        found = found[~(is_gap.take(found) | is_hidden[found])]
        if n_hidden + len(found) <= 3 * share:
            is_hidden[found], n_hidden = True, n_hidden + len(found)
        if n_hidden > 0.8 * wanted:
            break
    if n_hidden < min(wanted, _ENOUGH) / 20:  # too few gaps to copy, or one that fits nowhere
        is_hidden[random.choice(np.flatnonzero(~is_gap), min(wanted, _ENOUGH), replace=False)] = (
            True
        )
    return np.flatnonzero(is_hidden)


def _mean_lengths(is_gap: np.ndarray) -> np.ndarray:
    """Of the gaps along each axis."""
    along = (np.moveaxis(is_gap, axis, 0) for axis in range(is_gap.ndim))
    n_runs = [np.count_nonzero(x[1:] > x[:-1]) + np.count_nonzero(x[0]) for x in along]
    return np.count_nonzero(is_gap) / np.array(n_runs)
