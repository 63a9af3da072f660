"""The engine's inner loop: one pass over all atoms, which updates them and finds the best.

With q = G v for the direction v that just joined or left, each atom's correlation e loses a
multiple of q. Its score is then

- matching and orthogonal pursuit: |e|;
- least squares: e² / s, with s its squared length outside the span, which changes by q²;
- homotopy: the level at which its correlation e + level·a would reach ±level, which is
  e² / (|e| - e·a). The slope a changes by a multiple of q.
"""

from typing import Any

import numpy as np

from fewparts.core.jit import inlined
from fewparts.core.simd import (
    bits_at_least,
    lanes,
    load,
    lowest_bit,
    magnitude,
    peak,
    repeat,
    store,
    where_above,
)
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
TIE = 1.0 - 1e-12


@inlined
def sweep(own: Pursuit, status: Any, rule: Rule, gram: Gram, query: int) -> None:
    """Apply the pending direction, if any, and set `status.best` and `status.score`."""
    first, n_terms, row_length = status.first, status.stop - status.first, gram.rows.shape[1]
    if gram.form == FEATURES and n_terms:
        n_terms, own.sources[0], own.factors[0] = 1, gram.slots[query] * row_length, 1.0
    else:
        chosen, direction = own.chosen[first:], own.direction[first:]
        for i in range(n_terms):
            own.sources[i] = (gram.slots[np.uintp(chosen[i])] + query * gram.stride) * row_length
            own.factors[i] = direction[i]
    # Any atom would complete the span equally well, so the best-conditioned one is to be taken.
    completes = rule.spans_at_capacity and status.size == len(own.chosen) - 1 and not rule.positive
    # A constant choice in each call lets the compiler make one loop without branches for each.
    if rule.choice == HOMOTOPY:
        _update_and_choose(own, status, gram.rows, n_terms, HOMOTOPY, rule.positive)
    elif rule.choice == LEAST_SQUARES and not completes:
        _update_and_choose(own, status, gram.rows, n_terms, LEAST_SQUARES, rule.positive)
    else:
        _update_and_choose(own, status, gram.rows, n_terms, ORTHOGONAL, rule.positive)


@inlined
def _update_and_choose(
    own: Pursuit, status: Any, rows: Any, n_terms: int, choice: int, positive: bool
) -> None:
    width = lanes(rows)
    along, turn, noise = status.along, status.turn, status.noise
    best, best_pair = 0.0, 0
    for pair in range(len(own.correlations) // (2 * width)):
        left, right = 2 * pair * width, (2 * pair + 1) * width
        on_left = on_right = repeat(0.0, rows)
        for i in range(n_terms):
            factor = repeat(own.factors[i], rows)
            on_left = on_left + factor * load(rows, own.sources[i] + left)
            on_right = on_right + factor * load(rows, own.sources[i] + right)
        on_left = _update(own, left, on_left, along, turn, noise, choice, positive)
        on_right = _update(own, right, on_right, along, turn, noise, choice, positive)
        score = peak(on_left, on_right)
        best_pair = pair if score * TIE > best else best_pair
        best = max(best, score)

    status.best, status.score = -1, best
    if best > (noise if choice == ORTHOGONAL else 0.0):
        left, right = 2 * best_pair * width, (2 * best_pair + 1) * width
        correlations, second = own.correlations, own.second
        on_left = _scores(load(correlations, left), load(second, left), noise, choice, positive)
        on_right = _scores(load(correlations, right), load(second, right), noise, choice, positive)
        floor = repeat(peak(on_left, on_right) * TIE, rows)
        hits = bits_at_least(on_left, floor) | bits_at_least(on_right, floor) << np.uint64(width)
        status.best = left + lowest_bit(hits)


@inlined
def _update(
    own: Pursuit,
    start: int,
    change: Any,
    along: float,
    turn: float,
    noise: float,
    choice: int,
    positive: bool,
) -> Any:
    """Update one tile of atoms, and return their scores."""
    correlation = second = load(own.correlations, start) - repeat(along, change) * change
    store(own.correlations, start, correlation)
    if choice != ORTHOGONAL:
        change = change * change if choice == LEAST_SQUARES else change
        second = load(own.second, start) + repeat(turn, change) * change
        store(own.second, start, second)
    return _scores(correlation, second, noise, choice, positive)


@inlined
def _scores(correlation: Any, second: Any, noise: float, choice: int, positive: bool) -> Any:
    size = magnitude(correlation, positive)
    if choice == ORTHOGONAL:
        return size
    divisor = second if choice == LEAST_SQUARES else size - correlation * second
    return where_above(size, repeat(noise, size), size * size / divisor)
