"""Filling gaps from a model, refitting it, and growing it while hidden entries gain."""

import copy
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fewparts.completion._models import Model

_PATIENCE = 3  # sizes without a gain; fewer save time, but may stop on a plateau
_GAIN = 0.02  # the least share of the squared error that earns a larger size
_SURE = 2.5  # standard errors of a gain in prediction; luck gives so many 0.6% of the time
_MOST_ROUNDS = 60
_SETTLED = 0.2  # a round's change over the error, were nearly all observed
_MOMENTUM = 0.8
#: A model is left if another had less than this share of its squared error at two sizes.
_OUTRUN = 0.6
_EXACT = 1e-13


class Ladder(NamedTuple):
    """A model at its best size, and its errors on the hidden entries."""

    model: Model
    size: int  # 0 if it predicts nothing
    guesses: np.ndarray  # for the gaps, and then the hidden entries
    squared_error: float
    sure_size: int  # the largest whose gain is too large to be luck


def refill(
    values: np.ndarray,
    gaps: np.ndarray,
    predict: Callable[[np.ndarray], np.ndarray],
    n_rounds: int,
    is_settled: Callable[[np.ndarray, float], bool] = lambda *_: False,
) -> np.ndarray:
    """Put the prediction in the flat places `gaps`, again and again, and return the last one.

    `is_settled` is given the gaps' values and their root mean square change.
    """
    flat, places = values.reshape(-1), None
    guesses = ahead = flat[gaps]
    n_steady = 0
    for _ in range(n_rounds):
        estimate = predict(values)
        if places is None:  # in the order of its memory, which saves a copy in each round
            order = np.argsort(estimate.strides, kind="stable")[::-1]
            places = _permuted(gaps, values.shape, order)
        latest = estimate.transpose(order).take(places)
        pull, move = latest - ahead, latest - guesses
        if is_settled(guesses := latest, math.sqrt(pull @ pull / len(gaps))):
            break
        n_steady = n_steady + 1 if pull @ move > 0 else 1  # Nesterov's momentum, with restarts
        flat[gaps] = ahead = latest + min((n_steady - 1) / (n_steady + 1), _MOMENTUM) * move
    flat[gaps] = guesses
    return estimate


def _permuted(places: np.ndarray, shape: tuple[int, ...], order: np.ndarray) -> np.ndarray:
    if (order == np.arange(len(order))).all():
        return places
    indices = np.unravel_index(places, shape)
    return np.ravel_multi_index([indices[axis] for axis in order], np.take(shape, order))


def climb(
    model: Model,
    values: np.ndarray,
    gaps: np.ndarray,
    hidden: np.ndarray,
    records: dict[int, float],
) -> Ladder:
    """`values` are centred, with 0 in the gaps. `records` has the least error yet at each size."""
    values, unknown, truth = values.copy(), np.append(gaps, hidden), values.take(hidden)
    values.put(hidden, 0)
    least, floor = np.square(truth), _EXACT * math.sqrt(np.vdot(values, values) / values.size)
    best = Ladder(model, 0, np.zeros(len(unknown)), float(least.mean()), 0)
    n_worse = n_outrun = 0
    settled = _SETTLED * (1 - len(unknown) / values.size) ** 2  # each round moves less otherwise

    def is_settled(guesses: np.ndarray, change: float) -> bool:
        history.append(float(np.mean(np.square(guesses[len(gaps) :] - truth))))
        # While the changes are as large as the error, a rise is momentum and no overfitting.
        is_overfitted = history[-1] > 1.01 * min(history[1:], default=math.inf)
        return change <= max(settled * (1 + is_overfitted) * math.sqrt(history[-1]), floor)

    for size in model.sizes:
        history: list[float] = []
        refill(values, unknown, lambda x, size=size: model(x, size), _MOST_ROUNDS, is_settled)  # type: ignore[misc]
        gains, n_worse = least - np.square(values.take(hidden) - truth), n_worse + 1
        if gains.sum() > _GAIN * least.sum():
            is_sure = gains.sum() > _SURE * np.linalg.norm(gains - gains.mean())
            sure_size, least, n_worse = size if is_sure else best.sure_size, least - gains, 0
            best = Ladder(copy.deepcopy(model), size, values.take(unknown), history[-1], sure_size)
        record = min((error for each, error in records.items() if each <= size), default=math.inf)
        n_outrun = n_outrun + 1 if record < _OUTRUN * best.squared_error else 0
        records[size] = min(record, best.squared_error)
        if n_worse == _PATIENCE or n_outrun == 2 or best.squared_error < (1e3 * floor) ** 2:
            break
    return best


def finish(ladder: Ladder, values: np.ndarray, gaps: np.ndarray, settled: float) -> np.ndarray:
    """Fill the gaps from all that is observed, until a round changes them by `settled` errors."""
    if not ladder.size:
        return np.zeros(values.shape)
    values.put(gaps, ladder.guesses[: len(gaps)])
    least = settled * math.sqrt(ladder.squared_error)
    return refill(
        values,
        gaps,
        lambda x: ladder.model(x, ladder.size),
        _MOST_ROUNDS,
        lambda _, change: change <= least,
    )
