"""Fitting around missing entries: fill them from the fit, and fit again."""

from collections.abc import Callable
from dataclasses import replace
from typing import Protocol, TypeVar

import numpy as np

from fewparts.multiway._checks import Where
from fewparts.multiway.products._source import WeightedArray

MOST_FILLS = 200  # bounds the time, as each round is a whole fit
#: Filling ends when a round takes less than this part off the error. Slower gains come from
#: filled values that drift where no observation holds them.
SETTLED = 1e-4
EXACT = 1e-14  # a relative error of some 50 roundings in float64


class Approximation(Protocol):
    def slab(self, where: Where) -> np.ndarray: ...


Fit = TypeVar("Fit", bound=Approximation)


def fit_around_gaps(
    source: WeightedArray, fit: Callable[[WeightedArray, Fit | None], Fit]
) -> tuple[Fit, float]:
    """The best of the successive fits on the observed entries, and its relative error there.

    `fit` is given the filled array and the fit that filled it.
    """
    best = fit(source, None)
    least = source.error_of(best.slab)
    for _ in range(MOST_FILLS):
        latest = fit(replace(source, fill=best.slab), best)
        error = source.error_of(latest.slab)
        has_settled = error >= least * (1 - SETTLED) or error < EXACT
        if error < least:
            best, least = latest, error
        if has_settled:
            break
    return best, least
