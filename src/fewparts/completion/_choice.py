"""An array's gaps by the best of several models, corrected from the neighbours of each."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fewparts.completion._hiding import hidden_like
from fewparts.completion._interpolation import interpolated
from fewparts.completion._ladders import Ladder, climb, finish
from fewparts.completion._models import Effects, LowRank, Model, Tucker

_MOST_UNFOLDINGS = 4
_SETTLED = 0.03  # a last round's change, over the error
_GAIN = 0.05  # the least share of the squared error for which neighbours are used
_HIDDEN_PER_WEIGHT = 10


class Completion(NamedTuple):
    guesses: np.ndarray  # for the gaps, in C order
    squared_error: float  # the mean, on held-out entries
    method: str


def complete(values: np.ndarray, is_gap: np.ndarray) -> Completion:
    """`values` are centred and in float64, with 0 in the gaps. They are overwritten."""
    from scipy.optimize import nnls  # which takes longer to import than many a command

    gaps, hidden = np.flatnonzero(is_gap), hidden_like(is_gap)
    if not len(hidden):
        return Completion(values.take(gaps), float(np.mean(values[~is_gap] ** 2)), "the mean")
    truth, records = values.take(hidden), dict[int, float]()
    is_unknown = is_gap.copy()
    is_unknown.put(hidden, True)
    best = Ladder(Effects(()), 0, np.zeros(0), float(np.mean(truth**2)), 0)
    for model in _models(values.shape):
        ladder = climb(model, values, gaps, hidden, records)
        best = min(best, ladder, key=lambda each: each.squared_error)
    trial = np.zeros(values.shape)
    if best.size:
        trial = values.copy()
        trial.put(np.append(gaps, hidden), best.guesses)
        trial = np.ascontiguousarray(best.model(trial, best.size))
    errors = truth - trial.take(hidden)
    corrections = _corrections(values, trial, is_unknown, hidden)
    weights, left = nnls(corrections, errors)
    is_corrected = left**2 < (1 - _GAIN) * (errors @ errors) and len(
        hidden
    ) >= _HIDDEN_PER_WEIGHT * len(weights)
    estimate = np.ascontiguousarray(finish(best, values, gaps, _SETTLED))
    guesses, method = estimate.take(gaps), best.model.name(best.size) if best.size else "the mean"
    if not is_corrected:
        return Completion(guesses, float(np.mean(errors**2)), method)
    guesses += _corrections(values, estimate, is_gap, gaps) @ weights
    return Completion(guesses, left**2 / len(hidden), f"{method}, and neighbours")


def _models(shape: tuple[int, ...]) -> Iterator[Model]:
    axes = sorted((axis for axis, side in enumerate(shape) if side > 1), key=lambda a: shape[a])
    if len(axes) > 2:
        yield Tucker(shape)
    if len(axes) > 1:
        yield from (LowRank(shape, a) for a in axes[::-1][len(axes) == 2 :][:_MOST_UNFOLDINGS])
        yield Effects(shape)


def _corrections(
    values: np.ndarray, estimate: np.ndarray, is_gap: np.ndarray, places: np.ndarray
) -> np.ndarray:
    """For each axis two columns: the way to the neighbours' values, and the neighbours' errors."""
    columns, own = [], estimate.take(places)
    for axis in range(values.ndim):
        (seen, fitted), variance = interpolated([values, estimate], is_gap, places, axis)
        columns += [(seen - own) / np.sqrt(variance), (seen - fitted) / np.sqrt(variance)]
        columns += [(seen - own) * np.isfinite(variance), (seen - fitted) * np.isfinite(variance)]
    return np.column_stack(columns)
