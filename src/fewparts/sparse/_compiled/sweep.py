"""The engine's inner loop: one pass over all atoms, which updates them and finds the best.

With q = G v for the direction v that just joined or left, each atom's correlation e loses a
multiple of q. Its score is then

- matching and orthogonal pursuit: |e|;
- least squares: e² / s, with s its squared length outside the span, which changes by q²;
- homotopy: the level at which its correlation e + level·a would reach ±level, which is
  e² / (|e| - e·a). The slope a changes by a multiple of q.
"""

from typing import Any

from fewparts.core.jit import inlined
from fewparts.core.simd import first_at_least, lanes, load, peak, repeat, store, where_above
from fewparts.sparse._compiled.state import (
    FEATURES,
    HOMOTOPY,
    LEAST_SQUARES,
    ORTHOGONAL,
    Gram,
    Pursuit,
    Rule,
)

# Scores this close are a tie, which the first atom wins however the products were rounded.
_TIE = 1.0 - 1e-12


@inlined
def sweep(own: Pursuit, status: Any, rule: Rule, gram: Gram, query: int) -> None:
    """Apply the pending direction, if any, and set `status.best` and `status.score`."""
    n_terms = status.stop - status.first
    if gram.form == FEATURES and n_terms:
        n_terms, own.sources[0], own.factors[0] = 1, gram.slots[query], 1.0
    else:
        for i in range(n_terms):
            own.sources[i] = gram.slots[own.chosen[status.first + i]]
            own.factors[i] = own.direction[status.first + i]
    # A constant choice in each call lets the compiler make one loop without branches for each.
    if rule.choice == HOMOTOPY:
        _update_and_choose(own, status, gram.rows, n_terms, HOMOTOPY, rule.positive)
    elif rule.choice == LEAST_SQUARES:
        _update_and_choose(own, status, gram.rows, n_terms, LEAST_SQUARES, rule.positive)
    else:
        _update_and_choose(own, status, gram.rows, n_terms, ORTHOGONAL, rule.positive)


@inlined
def _update_and_choose(
    own: Pursuit, status: Any, rows: Any, n_terms: int, choice: int, positive: bool
) -> None:
    width, peaks = lanes(rows), own.peaks
    along, turn, noise = status.along, status.turn, status.noise
    best = 0.0
    for tile in range(len(peaks)):
        start = tile * width
        change = repeat(0.0, rows)
        for i in range(n_terms):
            change = change + repeat(own.factors[i], rows) * load(rows[own.sources[i]], start)
        correlation = load(own.correlations, start) - repeat(along, rows) * change
        store(own.correlations, start, correlation)
        second = correlation
        if choice != ORTHOGONAL:
            if choice == LEAST_SQUARES:
                change = change * change
            second = load(own.second, start) + repeat(turn, rows) * change
            store(own.second, start, second)
        peaks[tile] = peak(_scores(correlation, second, noise, choice, positive))
        best = max(best, peaks[tile])

    status.best, status.score = -1, best
    if best > (noise if choice == ORTHOGONAL else 0.0):
        tile = 0
        while peaks[tile] < best * _TIE:
            tile += 1
        start = tile * width
        scores = _scores(
            load(own.correlations, start), load(own.second, start), noise, choice, positive
        )
        floor = min(best * _TIE, peak(scores))
        status.best = start + first_at_least(scores, repeat(floor, rows))


@inlined
def _scores(correlation: Any, second: Any, noise: float, choice: int, positive: bool) -> Any:
    size = correlation if positive else abs(correlation)
    if choice == ORTHOGONAL:
        return size
    divisor = second if choice == LEAST_SQUARES else size - correlation * second
    return where_above(size, repeat(noise, size), size * size / divisor)
