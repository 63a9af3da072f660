"""From scores of held-out samples to probabilities: a softmax of their weighted sum.

The weights are never negative, so a class that every score ranks first stays first.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import optimize

from fewparts.selection._compiled.sharpness import sharpen


class Softmax(NamedTuple):
    weights: np.ndarray
    bias: np.ndarray
    losses: np.ndarray  # each sample's cross-entropy
    objective: float  # their sum, and the penalties


def softened_targets(truth: np.ndarray, n_classes: int) -> np.ndarray:
    """As in Platt (1999), n right answers count as a certainty of (n + 1) / (n + 2), not of one."""
    n_samples = len(truth)
    targets = np.full((n_samples, n_classes), 1 / (n_samples + 2) / max(n_classes - 1, 1))
    targets[np.arange(n_samples), truth] = (n_samples + 1) / (n_samples + 2)
    return targets


def fit_softmax(
    scores: np.ndarray,
    targets: np.ndarray,
    *,
    least: float | list[float] = 0,
    on_squares: float = 0,
    on_sum: float = 0,
    on_bias: float | None = None,
) -> Softmax:
    """The weights of least cross-entropy, for `scores` of each term, sample and class.

    The weights are at `least` so large, and are penalised by their squares and their sum. There
    is a bias for each class only if its squares have a penalty, `on_bias`.
    """
    n_terms, n_samples, n_classes = scores.shape
    n_biases = 0 if on_bias is None else n_classes
    # With the samples last, sums over a few classes run along whole rows.
    terms, targets = scores.transpose(0, 2, 1).reshape(n_terms, -1), targets.T.copy()
    wanted = np.append(np.einsum("ti,i->t", terms, targets.ravel()), targets[:n_biases].sum(axis=1))
    squares = np.repeat([on_squares, on_bias or 0], [n_terms, n_biases])
    sums = np.repeat([on_sum, 0], [n_terms, n_biases])

    def logits_of(parameters: np.ndarray) -> np.ndarray:
        logits = np.einsum("t,ti->i", parameters[:n_terms], terms).reshape(n_classes, n_samples)
        logits[:n_biases] += parameters[n_terms:, None]
        return logits

    def normalised(logits: np.ndarray) -> np.ndarray:
        """Turn them into probabilities, in place. Gives the logarithms of the divisors."""
        logits -= (top := logits.max(axis=0))
        totals = np.exp(logits, out=logits).sum(axis=0)
        logits /= totals
        return top + np.log(totals)

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        total = normalised(odds := logits_of(parameters)).sum()
        total += parameters @ (squares * parameters / 2 + sums - wanted)
        found = np.append(np.einsum("ti,i->t", terms, odds.ravel()), odds[:n_biases].sum(axis=1))
        return total / n_samples, (found - wanted + squares * parameters + sums) / n_samples

    best = optimize.minimize(
        loss,
        np.repeat([1.0, 0.0], [n_terms, n_biases]),
        jac=True,
        method="L-BFGS-B",
        bounds=[(end, None) for end in (*np.broadcast_to(least, n_terms), *[None] * n_biases)],
        options={"ftol": 1e-14, "gtol": 1e-10},
    )
    logits = logits_of(best.x)
    losses = -(targets * logits).sum(axis=0) + normalised(logits)
    return Softmax(best.x[:n_terms], best.x[n_terms:], losses, best.fun * n_samples)


def calibrate(costs: np.ndarray, targets: np.ndarray) -> Softmax:
    """`fit_softmax` for costs in any units. The first keeps some weight, and so breaks ties."""
    scores = costs.min(axis=2, keepdims=True) - costs
    units = np.maximum(-scores.mean(axis=(1, 2)), 1e-6)
    scores /= units[:, None, None]
    found = fit_softmax(scores, targets, least=[1e-3] + [0] * (len(costs) - 1))
    return found._replace(weights=found.weights / units)


def fit_sharpness(
    gaps: np.ndarray, offsets: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The results of `sharpen`."""
    sharpness, losses = np.empty(len(gaps)), np.empty(gaps.shape[:2])
    sharpen(np.ascontiguousarray(gaps), offsets, targets, weights, sharpness, losses)
    return sharpness, losses


@dataclass(frozen=True)
class Link:
    """From a member's scores to log-probabilities.

    Scores have long tails, so a class costs the logarithm of one plus its gap to the best.
    """

    unit: float  # a typical gap
    sharpness: float
    offsets: np.ndarray  # for each class

    @classmethod
    def fit(
        cls, scores: np.ndarray, offsets: np.ndarray, targets: np.ndarray, weights: np.ndarray
    ) -> tuple[list["Link"], np.ndarray]:
        """For each setting of held-out `scores`. Also each sample's cross-entropy."""
        gaps, middle = scores.max(axis=2, keepdims=True) - scores, scores.shape[1] // 2
        typical = gaps.sum(axis=2) / (gaps.shape[2] - 1) + 1e-6 * np.abs(scores[..., 0]) + 1e-12
        units = np.partition(typical, middle, axis=1)[:, middle]
        gaps /= units[:, None, None]
        sharpness, losses = fit_sharpness(np.log1p(gaps, out=gaps), offsets, targets, weights)
        pairs = zip(units.tolist(), sharpness.tolist(), strict=True)
        return [cls(*pair, offsets) for pair in pairs], losses

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        """Up to a constant in each row."""
        gaps = (scores.max(axis=1, keepdims=True) - scores) / self.unit
        return self.offsets - self.sharpness * np.log1p(gaps)
