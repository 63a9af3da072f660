"""By how much one method is better than another on the same samples, and how surely."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from fewparts.evaluation._plan import Plan
from fewparts.evaluation._scores import Scores, losses

_Z = special.ndtri(0.975)


class Lead(NamedTuple):
    """More accuracy, or less RMSE. It is negative for a loss."""

    value: float
    interval: tuple[float, float] | None  # at 95%; None for amounts of a single group

    @property
    def is_clear(self) -> bool:
        return self.interval is not None and not self.interval[0] <= 0 <= self.interval[1]


def lead(plan: Plan, ours: Scores, other: Scores, *, balanced: bool = False) -> Lead:
    """The interval counts the plan's units, however many rows and repeats each has."""
    units = np.unique(plan.units[plan.tested], return_inverse=True)[1]
    own, theirs = losses(plan, ours), losses(plan, other)
    if plan.has_amounts:
        return lead_in_rmse(own, theirs, units, plan.repeat_of_answer)
    _, classes, sizes = np.unique(plan.y[plan.tested], return_inverse=True, return_counts=True)
    weights = 1 / sizes[classes] if balanced else np.ones(len(units))
    return lead_in_accuracy(theirs - own, weights / weights.sum(), units, plan.repeat_of_answer)


def lead_in_accuracy(
    gains: np.ndarray, weights: np.ndarray, units: np.ndarray, repeats: np.ndarray
) -> Lead:
    """Tango's (1998) score interval, which has a width even if the methods never disagree.

    A gain is 1, 0 or −1, and the weights sum to 1. Each unit is one pair, of which a part may be
    won or lost. Gains cancel within a unit, but not between its repeats, which are averaged.
    """
    nets = np.zeros((units.max() + 1, repeats.max() + 1))
    np.add.at(nets, (units, repeats), gains * weights)
    won, lost = np.maximum(nets, 0).sum(), np.maximum(-nets, 0).sum()
    value, shares = round(float(won - lost), 12) + 0.0, np.bincount(units, weights)
    # Kish's number of units; fewer, if it is the heavy ones on which the methods disagree.
    n_pairs = 1 / max(shares @ shares, shares @ np.abs(nets).sum(axis=1) / (won + lost or 1))

    def excess(difference: float, side: int) -> float:
        slope = (2 - won + lost) * difference - won - lost
        root = np.sqrt(max(slope**2 + 8 * lost * difference * (1 - difference), 0))
        variance = max((root - slope) / 2 + difference * (1 - difference), 0) / n_pairs
        return float(side * (difference - value) - _Z * np.sqrt(variance))

    def end(side: int) -> float:
        start = value + side * 1e-12
        return float(side if side * start >= 1 else optimize.brentq(excess, start, side, (side,)))

    return Lead(value, (end(-1), end(1)))


def lead_in_rmse(
    own: np.ndarray, theirs: np.ndarray, units: np.ndarray, repeats: np.ndarray
) -> Lead:
    """From squared errors. The interval is as wide as that of one repeat is on average."""
    value = float(np.sqrt(theirs.mean()) - np.sqrt(own.mean()))
    if not units.any():
        return Lead(value, None)
    each = (repeats == repeat for repeat in range(repeats.max() + 1))
    reach = float(np.mean([_reach(own[rows], theirs[rows], units[rows]) for rows in each]))
    return Lead(value, (value - reach, value + reach))


def _reach(own: np.ndarray, theirs: np.ndarray, units: np.ndarray) -> float:
    """By a jackknife over the units, with Satterthwaite's degrees of freedom for long tails."""
    sizes = np.bincount(units)
    own, theirs = (
        np.sqrt(np.maximum(x.sum() - np.bincount(units, x), 0) / (len(x) - sizes))
        for x in (own, theirs)
    )
    squares, n_units = np.square(theirs - own - np.mean(theirs - own)), len(sizes)
    tails = np.var(squares / (squares.mean() or 1))
    freedom = min(n_units - 1, 2 * n_units / max(tails, 1))
    return float(special.stdtrit(freedom, 0.975) * np.sqrt((n_units - 1) * squares.mean()))
