"""Each solver's next move. A move leaves a direction for the sweep, or ends the query.

Matching pursuit is Mallat and Zhang's (1993). The greedy move is orthogonal matching pursuit
(Pati, Rezaiifar and Krishnaprasad 1993) or orthogonal least squares (Chen, Billings and Luo 1989),
as the sweep scores; for non-negative codes it steps back as Lawson and Hanson (1974) do. The
homotopy follows the lasso's path as its penalty falls (Osborne, Presnell and Turlach 2000).
"""

import math
from typing import Any

from fewparts.core.jit import inlined
from fewparts.core.simd import lanes, prefetch
from fewparts.sparse._compiled.active_set import join, leave
from fewparts.sparse._compiled.gram import inner
from fewparts.sparse._compiled.state import (
    DONE,
    HOMOTOPY,
    IMPRECISE,
    MATCHING,
    STORED,
    UNFINISHED,
    Gram,
    Pursuit,
    Rule,
)

# A plan is the place of an atom that is to leave, or one of these.
_JOIN, _STOP, _GIVE_UP = -1, -2, -3
_OFF_PATH = 1e-7  # a weight this far past zero is lost precision; less would give up sooner
_PREFETCHED_LINES = 16


@inlined
def move(own: Pursuit, status: Any, rule: Rule, gram: Gram, query: int) -> None:
    """Make the query's next move, or set its phase to say why there is none."""
    status.first = status.stop = 0
    plan = (
        _plan_homotopy(own, status, rule) if rule.choice == HOMOTOPY else _plan(own, status, rule)
    )
    if plan <= _STOP:
        status.phase = DONE if plan == _STOP else UNFINISHED
        return
    status.steps += 1
    if plan >= 0:
        leave(own, status, rule, plan)
        if rule.choice == HOMOTOPY:
            _turn(own, status, -own.slope[status.size] / own.direction[status.size], -1.0)
    else:
        place = _meet(own, status, gram, query, status.best)
        if rule.choice == MATCHING:
            _match(own, status, rule, status.best, place)
        else:
            _admit(own, status, rule, status.best, place)

    if status.phase == IMPRECISE:
        return
    if _greedy_is_complete(own, status, rule):  # known without the last sweep
        status.phase = DONE
    elif status.steps >= rule.max_steps:
        status.phase = UNFINISHED


@inlined
def _close_enough(status: Any, rule: Rule) -> bool:
    return status.residual + status.noise <= rule.tol_squared


@inlined
def _greedy_is_complete(own: Pursuit, status: Any, rule: Rule) -> bool:
    if rule.choice == HOMOTOPY:
        return False
    if rule.choice == MATCHING:
        return status.steps >= rule.max_steps if rule.bounded else _close_enough(status, rule)
    if rule.positive and _first_to_turn_negative(own, status)[0] >= 0:
        return False
    return (rule.bounded and status.size == len(own.chosen)) or _close_enough(status, rule)


@inlined
def _plan(own: Pursuit, status: Any, rule: Rule) -> int:
    if rule.positive and rule.choice != MATCHING:
        place, share = _first_to_turn_negative(own, status)
        if place >= 0:
            for i in range(status.size):
                own.weights[i] += share * (own.fit[i] - own.weights[i])
            return place
        for i in range(status.size):
            own.weights[i] = own.fit[i]
    return _STOP if status.best < 0 or _close_enough(status, rule) else _JOIN


@inlined
def _first_to_turn_negative(own: Pursuit, status: Any) -> tuple[int, float]:
    """On the way from the last non-negative code to the fit: which weight, and how far along."""
    first, nearest = -1, 2.0
    for i in range(status.size):
        if own.fit[i] < 0:
            weight = max(own.weights[i], 0.0)
            share = weight / (weight - own.fit[i])
            if share < nearest:
                first, nearest = i, share
    return first, nearest


@inlined
def _plan_homotopy(own: Pursuit, status: Any, rule: Rule) -> int:
    """Lower the level to the next event: a join, a weight that reaches zero, or the end."""
    plan, level = _STOP, status.penalty
    spare = rule.tol_squared - status.residual - status.noise
    if spare > 0 and status.size:
        level = max(level, math.sqrt(spare / status.steepness))
    if status.best >= 0 and status.score > level + status.noise:
        plan, level = _JOIN, status.score
    for i in range(status.size):
        if own.signs[i] * own.fit[i] < -status.noise:
            crossing = own.fit[i] / own.slope[i]
            if crossing > level:
                plan, level = i, crossing
    status.level = min(level, status.level)
    for i in range(status.size):
        if own.signs[i] * (own.fit[i] - status.level * own.slope[i]) < -_OFF_PATH:
            # Nearly dependent atoms have used up the precision; the last weights still hold.
            return _GIVE_UP if rule.tol_squared > 0 or status.penalty > 0 else _STOP
    for i in range(status.size):
        weight = own.fit[i] - status.level * own.slope[i]
        own.weights[i] = weight if weight * own.signs[i] > 0 else 0.0
    return _STOP if plan == _JOIN and rule.bounded and status.size == len(own.chosen) else plan


@inlined
def _meet(own: Pursuit, status: Any, gram: Gram, query: int, atom: int) -> int:
    """Take `atom`'s inner products with the code, and return its place: the end, if it is new."""
    if gram.form == STORED:
        for line in range(min(gram.rows.strides[0] // 64, _PREFETCHED_LINES)):
            prefetch(gram.rows[atom + query * gram.stride], line * lanes(gram.rows) // 2)
    place = size = status.size
    target = own.correlations[atom] * 1.0
    for i in range(size):
        place = i if own.chosen[i] == atom else place
        own.cross[i] = inner(gram, query, own.chosen[i], atom)
        target += own.cross[i] * own.fit[i]
    if place < len(own.targets):
        own.targets[place] = target
    return place


@inlined
def _admit(own: Pursuit, status: Any, rule: Rule, atom: int, place: int) -> None:
    size = status.size
    if size == len(own.chosen):  # the code spans everything, or has outgrown its room
        status.phase = DONE if rule.spans_at_capacity else UNFINISHED
    elif place < size or not join(own, status, rule, atom):
        if rule.single_precision:
            status.phase = IMPRECISE
        # An atom in the span has no correlation, and stays in it unless atoms can leave.
        own.correlations[atom] = 0.0 if rule.positive or rule.choice == HOMOTOPY else math.nan
    elif rule.choice == HOMOTOPY:
        own.signs[size] = math.copysign(1.0, status.along)
        _turn(own, status, (own.signs[size] - own.second[atom]) * own.direction[size], 1.0)


@inlined
def _turn(own: Pursuit, status: Any, turn: float, gained: float) -> None:
    """Keep the homotopy's slope equal to G⁻¹ signs after a join (`gained` 1) or a leave (-1)."""
    status.turn = turn
    status.steepness += gained * turn * turn
    for i in range(status.stop):
        own.slope[i] += turn * own.direction[i]


@inlined
def _match(own: Pursuit, status: Any, rule: Rule, atom: int, place: int) -> None:
    if place == status.size:
        own.chosen[place], own.fit[place] = atom, 0.0
        status.size += 1
    status.first, status.stop = place, place + 1
    own.direction[place] = 1.0
    status.along = own.correlations[atom]
    own.fit[place] += status.along
    status.residual -= status.along * status.along
    status.noise += rule.rounding * abs(status.along)
