"""The magnitude that a coefficient is expected to have, and the chances that follow from it.

It is a weighted mean of features: the magnitudes before it in its row, those of its kin in other
rows, and the activity around those. The weights are learned as the rows go by. Readers repeat all
of this bit for bit, so every constant here is part of the format.
"""

from typing import Any, NamedTuple

import numpy as np

from fewparts.core.jit import strict_inlined
from fewparts.multiway.compression._compiled.range_coder import CERTAIN, COUNT_BITS, N_CHANCES

F: Any = np.float32
#: The most coefficients of a row.
ROW = 128
#: The features that come from the row and its band; each kin adds its magnitude and its activity.
LEFT, SECOND_LEFT, RUNNING, BAND_MEAN, N_OWN = range(5)
#: Each class of bands has its own weights, and its own chances for signs.
N_CLASSES, N_SIGN_CONTEXTS = 8, 81
#: Contexts are quarters of an octave from 2**-8 up. From 2 on, they repeat with a larger shift.
_LEAST, _MOST = F(2**-8), F(2**50)
_FIRST_QUARTER, _N_UNSHIFTED, _N_CONTEXTS, N_ROW_CONTEXTS = 4 * (127 - 8), 36, 44, 32
#: The chances are those of both quantisers in each context, of empty rows, and of signs.
OF_ROWS = 2 * _N_CONTEXTS * N_CHANCES
OF_SIGNS = OF_ROWS + N_ROW_CONTEXTS
_FIXED_POINT = F(2**10)
_PACE, _MOST_MOVE, _LEAST_WEIGHT = F(0.1) / _FIXED_POINT, F(0.3), F(0.002)


class Learner(NamedTuple):
    """What one stream has learned, and its room to work on a row."""

    chances: np.ndarray
    weights: np.ndarray  # (classes, features)
    band_means: np.ndarray
    shares: np.ndarray  # the weights of the features that this row has, which sum to 1
    features: np.ndarray  # (features, `ROW`)
    base: np.ndarray  # what all but the row's own magnitudes add to the expectation
    expected: np.ndarray
    found: np.ndarray  # the magnitudes

    @classmethod
    def new(cls, n_kin: int, n_bands: int) -> "Learner":
        n_features = N_OWN + 2 * n_kin
        weights = np.full((N_CLASSES, n_features), 1 / n_features, F)
        weights[:, N_OWN::2] /= 2
        zeros = (
            np.zeros(shape, F) for shape in (n_bands, n_features, (n_features, ROW), *[ROW] * 3)
        )
        return cls(_FIRST_CHANCES.copy(), weights, *zeros)


def _first_chances() -> np.ndarray:
    """Magnitudes start as geometric, and the rest as even. Each counts as seen a few times."""
    contexts = np.arange(_N_CONTEXTS)
    quarters = np.minimum(contexts, _N_UNSHIFTED - 4 + contexts % 4)
    means = (1.125 + quarters % 4 / 4) * (1 << quarters // 4) / 256
    of_zero = np.full((_N_CONTEXTS, 2, N_CHANCES), 0.5)
    of_zero[..., :-4] = (1 / (1 + means))[:, None, None]
    of_zero[..., 1:-4] = np.minimum(of_zero[..., 1:-4], 0.85)
    counts = np.repeat([8, 0, 24], [OF_ROWS, N_ROW_CONTEXTS, N_SIGN_CONTEXTS * N_CLASSES])
    chances = np.append(of_zero, np.full(len(counts) - OF_ROWS, 0.5))
    return ((chances * CERTAIN).astype(int) << COUNT_BITS | counts).astype(np.int32)


_FIRST_CHANCES = _first_chances()


@strict_inlined
def quarter_of(size: float) -> int:
    """How many quarters of an octave it lies above the least, by the bits of its float."""
    quarter = (F(size).view(np.int32) >> 21) - _FIRST_QUARTER
    return min(max(quarter, 0), 4 * 58)


@strict_inlined
def chances_for(expected: float) -> tuple[int, int]:
    """The place of the first quantiser's chances, which the second's follow, and the shift."""
    quarter = quarter_of(expected)
    shift = max((quarter >> 2) - (_N_UNSHIFTED >> 2) + 1, 0)
    return 2 * N_CHANCES * (quarter - 4 * max(shift - 2, 0)), shift


@strict_inlined
def first_lefts(learner: Learner) -> tuple[float, float, float]:
    """What stands in for the row's own features at its start."""
    shares = learner.shares
    guess = learner.base[0] / (F(1) - shares[LEFT] - shares[SECOND_LEFT] - shares[RUNNING])
    return guess, guess, guess


@strict_inlined
def expect(learner: Learner, j: int, lefts: tuple[float, float, float]) -> float:
    shares, (left, second_left, running) = learner.shares, lefts
    farther = learner.base[j] + shares[SECOND_LEFT] * second_left + shares[RUNNING] * running
    return farther + shares[LEFT] * left


@strict_inlined
def moved_on(lefts: tuple[float, float, float], size: float) -> tuple[float, float, float]:
    return size, lefts[0], lefts[2] + F(0.2) * (size - lefts[2])


@strict_inlined
def learn(learner: Learner, weights: np.ndarray, n: int) -> None:
    """A step of exponentiated gradient on the likelihood of a negative binomial."""
    expected, errors = learner.expected, learner.base
    for j in range(n):
        mean = min(max(expected[j], _LEAST), _MOST)
        errors[j] = _FIXED_POINT * min((learner.found[j] - mean) / (mean + F(0.5)), F(4)) / mean
    total = F(0)
    for k in range(len(weights)):
        slope, feature, share = np.int32(0), learner.features[k], learner.shares[k]
        if share > 0:
            for j in range(n):  # in integers, whose sum has no order
                slope = np.int32(slope + np.int32(share * (feature[j] - expected[j]) * errors[j]))
            move = _PACE * F(slope) / np.sqrt(share)
            weights[k] *= F(1) + min(max(move, -_MOST_MOVE), _MOST_MOVE)
        total += weights[k]
    for k in range(len(weights)):
        weights[k] = max(weights[k] / total, _LEAST_WEIGHT)


@strict_inlined
def note_activity(learner: Learner, activity: np.ndarray) -> None:
    """What was expected, corrected by what was found there and on both sides."""
    found, expected, last = learner.found, learner.expected, len(activity) - 1
    for j in range(last - 1):
        activity[j + 1] = F(0.52) * expected[j + 1] + F(0.16) * (
            found[j] + found[j + 1] + found[j + 2]
        )
    for j, beside in (0, min(1, last)), (last, max(last - 1, 0)):
        activity[j] = F(0.52) * expected[j] + F(0.16) * (found[beside] + found[j] + found[beside])
