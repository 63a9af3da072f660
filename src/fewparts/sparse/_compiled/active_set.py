"""Adding an atom to a least-squares fit, and taking one out.

Row i of the lower-triangular basis B writes the i-th orthonormal vector of the chosen span in
terms of the chosen atoms, so B G Bᵀ = I. A join or a leave changes the span by one such vector v,
and so changes every atom's correlation by a multiple of G v, which is left to the next sweep.
"""

import math
from typing import Any

from fewparts.core.jit import inlined
from fewparts.core.simd import TILE_BYTES, load, repeat, store, total
from fewparts.sparse._compiled.state import Pursuit, Rule

_LANES = TILE_BYTES // 8


@inlined
def row_start(row: int) -> int:
    """Where a row of the basis begins. Each is padded with zeros to whole tiles."""
    tiles = row // _LANES
    return _LANES * (tiles + 1) * (_LANES // 2 * tiles + row % _LANES)


@inlined
def join(own: Pursuit, status: Any, rule: Rule, atom: int) -> bool:
    """Add `atom`, whose inner products are in `own.cross`, unless it lies in the chosen span."""
    size, basis, direction = status.size, own.basis, own.direction
    n_tiles = size // _LANES + 1
    outside = 1.0 + rule.ridge
    for row in range(size):
        products = repeat(0.0, basis)
        for tile in range(row // _LANES + 1):
            start = tile * _LANES
            products = products + load(basis, row_start(row) + start) * load(own.cross, start)
        part = own.parts[row] = total(products)
        outside -= part * part
    scale = 1.0 / math.sqrt(outside)
    norm_squared = 1.0
    for tile in range(n_tiles):
        start, vector = tile * _LANES, repeat(0.0, basis)
        for row in range(start, size):
            vector = vector - repeat(own.parts[row], basis) * load(basis, row_start(row) + start)
        norm_squared += total(vector * vector)
        vector = vector * repeat(scale, basis)
        store(direction, start, vector)
        store(basis, row_start(size) + start, vector)
    if not norm_squared < rule.max_growth * outside:
        return False

    along = own.correlations[atom] * scale
    for tile in range(n_tiles):
        start = tile * _LANES
        store(own.fit, start, load(own.fit, start) + repeat(along, basis) * load(direction, start))
    direction[size] = basis[row_start(size) + size] = scale
    own.chosen[size], own.fit[size] = atom, along * scale
    own.slope[size] = own.weights[size] = 0.0
    status.size = status.stop = size + 1
    status.residual -= along * along
    _hand_to_sweep(own, status, rule, along, -1.0, math.sqrt(norm_squared) * scale)
    return True


@inlined
def leave(own: Pursuit, status: Any, rule: Rule, place: int) -> None:
    """Take out the atom at `place`, which moves to just past the end of the code."""
    last, direction = status.size - 1, own.direction
    # Rotate the basis until one vector, carried in `direction`, is the only one to use the atom.
    for i in range(last + 1):
        direction[i] = own.basis[row_start(place) + i] if i <= place else 0.0
    for row in range(place + 1, last + 1):
        vector, rotated = own.basis[row_start(row) :], own.basis[row_start(row - 1) :]
        length = math.hypot(direction[place], vector[place])
        cosine, sine = direction[place] / length, vector[place] / length
        for i in range(row + 1):
            if i != place:
                rotated[i - (i > place)] = cosine * vector[i] - sine * direction[i]
            direction[i] = cosine * direction[i] + sine * vector[i]

    _send_to_end(own.chosen, place, last)
    for values in (own.weights, own.targets, own.fit, own.slope, own.signs, direction):
        _send_to_end(values, place, last)
    along, norm_squared = -own.fit[last] / direction[last], 0.0
    for i in range(last + 1):
        own.fit[i] += along * direction[i]
        norm_squared += direction[i] * direction[i]
    status.size, status.stop = last, last + 1
    status.residual += along * along
    _hand_to_sweep(own, status, rule, along, 1.0, math.sqrt(norm_squared))


@inlined
def _send_to_end(values: Any, place: int, last: int) -> None:
    moved = values[place]
    for i in range(place, last):
        values[i] = values[i + 1]
    values[last] = moved


@inlined
def _hand_to_sweep(
    own: Pursuit, status: Any, rule: Rule, along: float, turn: float, norm: float
) -> None:
    status.along, status.turn = along, turn
    status.noise += rule.rounding * abs(along) * norm
    if rule.ridge:  # the sweep applies G, which lacks the ridge on its diagonal
        for i in range(status.stop):
            own.correlations[own.chosen[i]] -= along * rule.ridge * own.direction[i]
