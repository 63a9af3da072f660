"""Observed entries to hold out, in the shapes that the gaps have.

Scattered entries are far easier to predict than a cloud or a lost scan, and favour other models.
"""

import math

import numpy as np

_SHARE, _MOST = 0.1, 40_000  # more give a surer test of a poorer fit
_ENOUGH = 4000  # where the gaps themselves are fewer
_MOST_SHIFTS = 64
_FEWEST_PIECES = 8


def hidden_like(is_gap: np.ndarray) -> np.ndarray:
    """The flat places of observed entries under pieces of the gaps, shifted at random."""
    random, shape = np.random.default_rng(0), is_gap.shape
    places = np.unravel_index(np.flatnonzero(is_gap), shape)
    n_gaps = len(places[0])
    share = _SHARE * (is_gap.size - n_gaps)
    sides = [_piece_side(is_gap, axis, n_gaps) for axis in range(is_gap.ndim)]
    size = math.prod(-(-side // 3) for side in sides)
    wanted = int(min(share, max(min(n_gaps, _MOST), _ENOUGH, _FEWEST_PIECES * size)))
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


def _piece_side(is_gap: np.ndarray, axis: int, n_gaps: int) -> int:
    """Long enough that few gaps are cut along the axis; 1 if they are strewn at random."""
    fibres = np.moveaxis(is_gap, axis, 0)
    n_runs = np.count_nonzero(fibres[1:] > fibres[:-1]) + np.count_nonzero(fibres[0])
    length = n_gaps / n_runs
    return int(np.clip(round(3 * (length - 1 / (1 - n_gaps / is_gap.size))), 1, len(fibres)))
