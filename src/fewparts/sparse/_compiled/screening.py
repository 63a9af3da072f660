"""Plain greedy pursuit in float32, for queries on which nothing unusual happens.

Atoms only join, so each step can keep its response q: every atom's inner product with the new
orthonormal vector. Entry j of the responses so far is then the next row of the Cholesky factor L,
should atom j join, and no step solves a system. A query that meets a near-dependent atom or runs
out of correlation is left to the engine.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fewparts.core.jit import called, inlined, kernel
from fewparts.core.simd import (
    FOLD_BYTES,
    TILE_BYTES,
    bit_count,
    bits_at_least,
    folded_peaks,
    load,
    lowest_bit,
    magnitude,
    peak,
    repeat,
    store,
    where_above,
)
from fewparts.sparse._compiled.refinement import Exact, best_atom, refit, solve_backward

LEFT = -1  # the size of a code that is left to the engine
_LANES, _FOLD = TILE_BYTES // 4, FOLD_BYTES // 4
PEAK_SPAN = 2 * _LANES // _FOLD


class Team(NamedTuple):
    """Scratch rows for queries that take their steps in turn, so that their waits overlap."""

    responses: np.ndarray  # (member, step, atom)
    outside: np.ndarray  # each atom's squared length outside the span
    peaks: np.ndarray  # the best score in each group of PEAK_SPAN atoms
    factors: np.ndarray  # of the earlier responses, in the next one
    triangle: np.ndarray  # L, with one over its diagonal
    alongs: np.ndarray  # the query's coordinates on the orthonormal vectors
    growths: np.ndarray  # L⁻¹ times the signs that make it large, as LINPACK estimates a norm
    gauges: np.ndarray


GAUGES = np.dtype(
    [
        ("weight", np.float64),  # about the sum of the weights' sizes, the query's own included
        ("growth", np.float64),  # about the norm of L⁻¹
        ("noise", np.float64),  # the most that a correlation can be off
        ("floor", np.float64),  # an atom that scores less is not the best
        ("place", np.int64),  # of a peak that reaches the floor, and then of its atom
        ("n_rivals", np.int64),  # other peaks or atoms that do
    ],
    align=True,
)


class Limits(NamedTuple):
    least_squares: bool
    rounding: float  # of one float32 inner product
    max_growth: float
    least_weight: float


@kernel
def screen(
    correlations: np.ndarray,
    gram: np.ndarray,
    exact: Exact,
    limits: Limits,
    team: Team,
    sizes: np.ndarray,
    chosen: np.ndarray,
    weights: np.ndarray,
) -> int:
    """Fill each query's row of `chosen` and `weights`, or set its size to LEFT.

    If `exact` has rows, close choices and the weights come from those. Returns how many choices
    were close.
    """
    n_members, n_close = len(team.gauges), 0
    for first in range(0, len(sizes), n_members):
        stop = min(first + n_members, len(sizes))
        for query in range(first, stop):
            gauges = team.gauges[query - first]
            gauges.weight, gauges.growth, gauges.noise = 1.0, 1.0, limits.rounding
            sizes[query] = 0
        for step in range(chosen.shape[1]):
            for query in range(first, stop):
                if sizes[query] != LEFT:
                    row = gram[np.uintp(chosen[query, step - 1] if step else 0)]
                    if limits.least_squares:  # as a constant, so that each loop has no branch
                        _sweep(correlations[query], row, team, query - first, step, True)
                    else:
                        _sweep(correlations[query], row, team, query - first, step, False)
            # Each stage is a short chain of dependent results, and the next query's overlaps it.
            for member in range(stop - first):
                _find_floor(team.peaks[member], team.gauges[member], limits, len(exact.queries) > 0)
            for member in range(stop - first):
                _find_peak(team.peaks[member], team.gauges[member])
            for member in range(stop - first):
                own, outside = correlations[first + member], team.outside[member]
                _find_atom(own, outside, team.gauges[member], limits.least_squares)
            for query in range(first, stop):
                if sizes[query] != LEFT:
                    own, member = correlations[query], query - first
                    gauges, code = team.gauges[member], chosen[query, :step]
                    atom = gauges.place
                    if len(exact.queries) and _is_close(own, team.outside[member], gauges, limits):
                        n_close += 1
                        atom = _settle(own, exact, limits, team, member, query, code)
                    chosen[query, step] = atom
                    joins = atom >= 0 and _join(own, limits, team, member, step, atom)
                    sizes[query] = step + 1 if joins else LEFT
        for query in range(first, stop):
            if sizes[query] != LEFT:
                code, triangle = weights[query], team.triangle[query - first]
                solve_backward(triangle, team.alongs[query - first], code)
                if len(exact.queries) and not refit(
                    exact, exact.queries[query], triangle, chosen[query], code
                ):
                    sizes[query] = LEFT
                for i in range(len(code)):
                    code[i] = code[i] if abs(code[i]) > limits.least_weight else 0.0
    return n_close


@inlined
def _sweep(own: Any, row: Any, team: Team, member: int, step: int, least_squares: bool) -> None:
    """Take the last atom's response, from its Gram `row`, off the correlations, and score them."""
    responses, outside, peaks = team.responses[member], team.outside[member], team.peaks[member]
    factors, noise, n_atoms = team.factors[member], team.gauges[member].noise, len(own)
    if not step:
        for pair in range(n_atoms // (2 * _LANES)):
            left, right, whole = 2 * pair * _LANES, (2 * pair + 1) * _LANES, repeat(1.0, own)
            if least_squares:
                store(outside, left, whole)
                store(outside, right, whole)
            on_left = _scores(load(own, left), whole, noise, least_squares)
            on_right = _scores(load(own, right), whole, noise, least_squares)
            store(peaks, pair * _FOLD, folded_peaks(on_left, on_right))
        return
    last = np.uintp(step - 1)
    response, along = responses[last], team.alongs[member, last]
    for pair in range(n_atoms // (2 * _LANES)):
        left, right = 2 * pair * _LANES, (2 * pair + 1) * _LANES
        factor = repeat(factors[last], own)
        on_left, on_right = factor * load(row, left), factor * load(row, right)
        for i in range(step - 1):
            factor = repeat(factors[i], own)
            on_left = on_left - factor * load(responses, i * n_atoms + left)
            on_right = on_right - factor * load(responses, i * n_atoms + right)
        store(response, left, on_left)
        store(response, right, on_right)
        on_left = _update(own, outside, left, on_left, along, noise, least_squares)
        on_right = _update(own, outside, right, on_right, along, noise, least_squares)
        store(peaks, pair * _FOLD, folded_peaks(on_left, on_right))


@inlined
def _update(
    own: Any, outside: Any, start: int, change: Any, along: float, noise: float, least_squares: bool
) -> Any:
    left = correlation = load(own, start) - repeat(along, own) * change
    store(own, start, correlation)
    if least_squares:
        left = load(outside, start) - change * change
        store(outside, start, left)
    return _scores(correlation, left, noise, least_squares)


@inlined
def _scores(correlation: Any, outside: Any, noise: float, least_squares: bool) -> Any:
    """The highest that rounding allows."""
    size, slack = magnitude(correlation, False), repeat(noise, correlation)
    if not least_squares:
        return size + slack
    return (size + slack) * (size + slack) / where_above(outside, slack, outside - slack)


@inlined
def _least_score(own: Any, outside: Any, atom: Any, noise: float, least_squares: bool) -> float:
    size = max(abs(own[atom]) - noise, 0.0)
    return size * size / (outside[atom] + noise) if least_squares else size


@inlined
def _find_floor(peaks: Any, gauges: Any, limits: Limits, is_exact: bool) -> None:
    best = 0.0
    for start in range(0, len(peaks), _LANES):
        best = max(best, peak(load(peaks, start), load(peaks, start)))
    if not is_exact:
        gauges.floor = best
    elif limits.least_squares:  # enough if a quarter of the atom's length is outside the span
        gauges.floor = best - gauges.noise * (16 * math.sqrt(best) + 32 * best)
    else:
        gauges.floor = best - 3 * gauges.noise


@inlined
def _find_peak(peaks: Any, gauges: Any) -> None:
    floor, place, n_peaks = repeat(gauges.floor, peaks), 0, 0
    for start in range(0, len(peaks), _LANES):
        hits = bits_at_least(load(peaks, start), floor)
        place = place if n_peaks else start + lowest_bit(hits)
        n_peaks += bit_count(hits)
    gauges.place, gauges.n_rivals = place, n_peaks - 1


@inlined
def _find_atom(own: Any, outside: Any, gauges: Any, least_squares: bool) -> None:
    left = min(gauges.place // _FOLD * 2 * _LANES, len(own) - 2 * _LANES)
    right, floor, noise = left + _LANES, repeat(gauges.floor, own), gauges.noise
    on_left = _scores(load(own, left), load(outside, left), noise, least_squares)
    on_right = _scores(load(own, right), load(outside, right), noise, least_squares)
    hits = bits_at_least(on_left, floor) | bits_at_least(on_right, floor) << np.uint64(_LANES)
    gauges.place = left + lowest_bit(hits) % (2 * _LANES)
    gauges.n_rivals = abs(gauges.n_rivals) + abs(bit_count(hits) - 1)


@inlined
def _is_close(own: Any, outside: Any, gauges: Any, limits: Limits) -> bool:
    least = _least_score(own, outside, np.uintp(gauges.place), gauges.noise, limits.least_squares)
    return gauges.n_rivals > 0 or not least >= gauges.floor


@called
def _settle(
    own: Any, exact: Exact, limits: Limits, team: Team, member: int, query: int, code: Any
) -> int:
    """The best of the atoms that rounding allows to be so, or -1 if they are too many."""
    outside, noise, least = team.outside[member], team.gauges[member].noise, 0.0
    for atom in range(len(exact.atoms)):
        score = _least_score(own, outside, atom, noise, limits.least_squares)
        least = score if score > least and own[atom] == own[atom] else least
    n_rivals, floor = 0, repeat(least, own)
    for start in range(0, len(own), _LANES):
        scores = _scores(load(own, start), load(outside, start), noise, limits.least_squares)
        hits = bits_at_least(scores, floor)
        while hits:
            atom = start + lowest_bit(hits)
            if n_rivals == len(exact.rivals) or atom >= len(exact.atoms):
                return -1
            exact.rivals[n_rivals] = atom
            n_rivals, hits = n_rivals + 1, hits & (hits - np.uint64(1))
    triangle = team.triangle[member]
    return best_atom(exact, query, triangle, code, n_rivals, limits.least_squares)


@inlined
def _join(own: Any, limits: Limits, team: Team, member: int, step: int, atom: int) -> bool:
    row, factors, gauges = team.triangle[member, step], team.factors[member], team.gauges[member]
    responses, growths, place = team.responses[member], team.growths[member], np.uintp(atom)
    outside, growth = 1.0, 0.0
    for i in range(step):
        part = row[i] = responses[i, place] * 1.0
        outside -= part * part
        growth += part * growths[i]
    scale = row[step] = factors[step] = 1.0 / math.sqrt(outside)
    for i in range(step):
        factors[i] = row[i] * scale
    growth = growths[step] = -(growth + math.copysign(1.0, growth)) * scale
    along = team.alongs[member, step] = own[place] * scale
    stands_out = abs(own[place]) > 4 * gauges.noise
    own[place] = math.nan
    gauges.weight += abs(along * growth)
    gauges.growth = max(gauges.growth, abs(growth))
    gauges.noise = limits.rounding * gauges.weight * gauges.growth
    return stands_out and growth * growth < limits.max_growth
