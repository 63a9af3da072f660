"""An array's gaps by the best of several models, corrected from the neighbours of each."""

import copy
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fewparts.completion._hiding import hidings
from fewparts.completion._interpolation import interpolated
from fewparts.completion._ladders import Ladder, climb, finish
from fewparts.completion._models import Effects, LowRank, Model, Tucker

_MOST_UNFOLDINGS = 4
_SETTLED = 0.03  # a last round's change, over the error
_GAIN = 0.05  # the least share of the squared error for which neighbours are used
_HIDDEN_PER_WEIGHT = 10


class Completion(NamedTuple):
    guesses: np.ndarray  # for the gaps, in C order
    squared_errors: list[float]  # the mean of each hiding; none if too few are observed
    method: str


class _Test(NamedTuple):
    """How a model fared on some hidden entries."""

    errors: np.ndarray
    corrections: np.ndarray

    @classmethod
    def of(
        cls, ladder: Ladder, values: np.ndarray, is_gap: np.ndarray, hidden: np.ndarray
    ) -> "_Test":
        estimate, is_unknown = np.zeros(values.shape), is_gap.copy()
        is_unknown.put(hidden, True)
        if ladder.size:
            estimate = values.copy()
            estimate.put(np.append(np.flatnonzero(is_gap), hidden), ladder.guesses)
            estimate = np.ascontiguousarray(ladder.model(estimate, ladder.size))
        errors = values.take(hidden) - estimate.take(hidden)
        return cls(errors, _corrections(values, estimate, is_unknown, hidden))


def complete(values: np.ndarray, is_gap: np.ndarray, random: np.random.Generator) -> Completion:
    """`values` are centred and in float64, with 0 in the gaps. They are overwritten."""
    gaps, (hidden, *others) = np.flatnonzero(is_gap), hidings(is_gap, random)
    if not len(hidden):
        return Completion(values.take(gaps), [], "the mean")
    records, untried = dict[int, float](), _models(values.shape)
    climbs = ((climb(copy.deepcopy(x), values, gaps, hidden, records), x) for x in untried)
    best, model = min(climbs, key=lambda pair: pair[0].squared_error)
    tests = [_Test.of(best, values, is_gap, hidden)]
    model.sizes = tuple(size for size in model.sizes if size <= best.size)
    for each in filter(len, others):
        tests.append(
            _Test.of(climb(copy.deepcopy(model), values, gaps, each, {}), values, is_gap, each)
        )
    weights = _correction_weights(*map(np.concatenate, zip(*tests, strict=True)))
    estimate = np.ascontiguousarray(finish(best, values, gaps, _SETTLED))
    guesses, method = estimate.take(gaps), model.name(best.size) if best.size else "the mean"
    if weights.any():
        guesses += _corrections(values, estimate, is_gap, gaps) @ weights
        method += ", and neighbours"
    left = [float(np.mean(np.square(x.errors - x.corrections @ weights))) for x in tests]
    return Completion(guesses, left, method)


def _correction_weights(errors: np.ndarray, corrections: np.ndarray) -> np.ndarray:
    """All zero unless they clearly help."""
    from scipy.optimize import nnls  # which takes longer to import than many a command

    weights, left = nnls(corrections, errors)
    has_enough = len(errors) >= _HIDDEN_PER_WEIGHT * len(weights)
    return weights * (has_enough and left**2 < (1 - _GAIN) * (errors @ errors))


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
