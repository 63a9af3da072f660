"""Adding an atom to a least-squares fit, and taking one out.

Row i of the lower-triangular basis B writes the i-th orthonormal vector of the chosen span in
terms of the chosen atoms, so B G Bᵀ = I. A join or a leave changes the span by one such vector v,
and so changes every atom's correlation by a multiple of G v, which is left to the next sweep.
"""

import math
from typing import Any

from fewparts.core.jit import inlined
from fewparts.sparse._compiled.state import Pursuit, Rule


@inlined
def _row_start(row: int) -> int:
    return row * (row + 1) // 2


@inlined
def join(own: Pursuit, status: Any, rule: Rule, atom: int) -> bool:
    """Add `atom`, whose inner products are in `own.cross`, unless it lies in the chosen span."""
    size, direction, cross = status.size, own.direction, own.cross
    for i in range(size):
        direction[i] = 0.0
    outside = 1.0 + rule.ridge
    for row in range(size):
        vector = own.basis[_row_start(row) :]
        part = 0.0
        for i in range(row + 1):
            part += vector[i] * cross[i]
        outside -= part * part
        for i in range(row + 1):
            direction[i] -= part * vector[i]
    direction[size] = 1.0
    norm_squared = 0.0
    for i in range(size + 1):
        norm_squared += direction[i] * direction[i]
    if not norm_squared < rule.max_growth * outside:
        return False

    scale = 1.0 / math.sqrt(outside)
    vector = own.basis[_row_start(size) :]
    for i in range(size + 1):
        direction[i] *= scale
        vector[i] = direction[i]
    append(own, status, atom)
    status.first, status.stop = 0, size + 1
    _move_fit(own, status, rule, own.correlations[atom] * scale, math.sqrt(norm_squared) * scale)
    status.residual -= status.along * status.along
    status.turn = -1.0
    return True


@inlined
def append(own: Pursuit, status: Any, atom: int) -> None:
    """Give `atom` a place in the code, with no weight yet."""
    size = status.size
    target = own.correlations[atom] * 1.0
    for i in range(size):
        target += own.cross[i] * own.fit[i]
    own.chosen[size], own.targets[size] = atom, target
    own.fit[size] = own.slope[size] = own.weights[size] = 0.0
    status.size = size + 1


@inlined
def leave(own: Pursuit, status: Any, rule: Rule, place: int) -> None:
    """Take out the atom at `place`, which moves to just past the end of the code."""
    last, direction = status.size - 1, own.direction
    # Rotate the basis until one vector, carried in `direction`, is the only one to use the atom.
    for i in range(last + 1):
        direction[i] = own.basis[_row_start(place) + i] if i <= place else 0.0
    for row in range(place + 1, last + 1):
        vector, rotated = own.basis[_row_start(row) :], own.basis[_row_start(row - 1) :]
        length = math.hypot(direction[place], vector[place])
        cosine, sine = direction[place] / length, vector[place] / length
        for i in range(row + 1):
            if i != place:
                rotated[i - (i > place)] = cosine * vector[i] - sine * direction[i]
            direction[i] = cosine * direction[i] + sine * vector[i]

    _send_to_end(own.chosen, place, last)
    for values in (own.weights, own.targets, own.fit, own.slope, own.signs, direction):
        _send_to_end(values, place, last)
    norm_squared = 0.0
    for i in range(last + 1):
        norm_squared += direction[i] * direction[i]
    status.size, status.first, status.stop = last, 0, last + 1
    _move_fit(own, status, rule, -own.fit[last] / direction[last], math.sqrt(norm_squared))
    status.residual += status.along * status.along
    status.turn = 1.0


@inlined
def _send_to_end(values: Any, place: int, last: int) -> None:
    moved = values[place]
    for i in range(place, last):
        values[i] = values[i + 1]
    values[last] = moved


@inlined
def _move_fit(own: Pursuit, status: Any, rule: Rule, along: float, norm: float) -> None:
    status.along = along
    status.noise += rule.rounding * abs(along) * norm
    for i in range(status.stop):
        own.fit[i] += along * own.direction[i]
    if rule.ridge:  # the sweep applies G, which lacks the ridge on its diagonal
        for i in range(status.stop):
            own.correlations[own.chosen[i]] -= along * rule.ridge * own.direction[i]
