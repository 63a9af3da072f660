"""Values for a tile's gaps. They are never restored, so what counts is that they cost few bits."""

import numpy as np

from fewparts.completion import interpolated, refill
from fewparts.multiway.compression._analysis import analysis, project
from fewparts.multiway.compression._format.transformed import synthesis
from fewparts.multiway.compression._plan import Planner

_N_ROUNDS, _FIRST_THRESHOLD, _LAST_THRESHOLD = 6, 12, 0.7


def first_filling(values: np.ndarray, is_gap: np.ndarray) -> None:
    """Straight lines along each axis, each counting as far as it is short and the axis smooth."""
    gaps = np.flatnonzero(is_gap)
    total, weight = np.zeros(len(gaps)), np.full(len(gaps), 1e-30)
    for axis in range(values.ndim):
        fibres, unseen = np.moveaxis(values, axis, 0), np.moveaxis(is_gap, axis, 0)
        changes = np.diff(fibres, axis=0)[~(unseen[1:] | unseen[:-1])]
        roughness = float(changes @ changes) / len(changes) + 1e-30 if len(changes) else 4.0
        (line,), variance = interpolated([values], is_gap, gaps, axis)
        total += line / (roughness * variance)
        weight += 1 / (roughness * variance)
    values.put(gaps, total / weight)


def cheapen_gaps(planner: Planner, is_gap: np.ndarray) -> None:
    """Refill them from the larger coefficients, as the threshold falls to about the step."""
    plan, supports = planner.plan, {axis: each.rows for axis, each in planner.supports.items()}
    thresholds = iter(planner.step * np.geomspace(_FIRST_THRESHOLD, _LAST_THRESHOLD, _N_ROUNDS))

    def predict(values: np.ndarray) -> np.ndarray:
        coefficients = analysis(project(values, supports), plan)
        squares = np.square(coefficients)
        coefficients = coefficients * squares / (squares + float(next(thresholds)) ** 2)
        return synthesis(coefficients, plan, supports)

    refill(planner.values, np.flatnonzero(is_gap), predict, _N_ROUNDS)
    planner.renew()
