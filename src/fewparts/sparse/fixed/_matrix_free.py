"""Sparse solutions of A w = y from products with A and Aᵀ alone, for A with orthonormal rows."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.linalg import norm
from sklearn.exceptions import ConvergenceWarning

from fewparts.sparse.fixed._dictionary import FixedDictionary
from fewparts.sparse.fixed._sensors import Sensor

#: A residual under this share of y is an exact fit.
_EXACT = 1e-10
#: The l1 solvers stop when their sparse and their fitting iterate agree to this share of y. A code
#: with half as many atoms as measurements is an estimate at best, and more rounds do not help it.
_AGREEMENT = 1e-4
_ROUGH_AGREEMENT = 1e-3
#: The soft threshold, as a share of a typical measurement. It sets the speed, not the answer.
_THRESHOLD = 0.1
_RELAXATION = 1.5  # Douglas-Rachford converges for any value between 0 and 2
#: Each greedy round enlarges the support by this share, and takes a few steps to refit it.
_GROWTH = 0.2  # more takes fewer rounds, but admits more wrong atoms
_STEPS_PER_ROUND = 6
_FINAL_STEPS = 60  # bounds the time of the last least-squares fit


@dataclass(frozen=True)
class System:
    """A = sensor × Dᵀ. The sensor has orthonormal rows and D is a tight frame, so A Aᵀ = I."""

    sensor: Sensor
    dictionary: FixedDictionary

    def apply(self, code: np.ndarray) -> np.ndarray:
        return self.sensor.apply(self.dictionary.synthesize(code).ravel())

    def adjoint(self, values: np.ndarray) -> np.ndarray:
        return self.dictionary.analyze(self.sensor.adjoint(values))


def stagewise_pursuit(system: System, y: np.ndarray, n_nonzero: int, tol: float) -> np.ndarray:
    """OMP that adds a batch of the most correlated atoms in each round.

    Batches grow with the support, so k atoms take about log k rounds.
    """
    code = np.zeros(system.dictionary.n_atoms)
    chosen, residual = np.zeros(len(code), bool), y
    goal, most = max(tol, _EXACT) * norm(y), min(n_nonzero, len(code), len(y))
    while (size := int(chosen.sum())) < most and norm(residual) > goal:
        batch = min(max(int(_GROWTH * size), 1), most - size)
        scores = np.where(chosen, -1, np.abs(system.adjoint(residual)))
        chosen[np.argpartition(scores, -batch)[-batch:]] = True
        code, residual = _refit(system, code, residual, chosen, _STEPS_PER_ROUND, goal)
    return _refit(system, code, residual, chosen, _FINAL_STEPS, goal)[0]


def basis_pursuit(system: System, y: np.ndarray, tol: float, max_iter: int) -> np.ndarray:
    """The least |w|₁ with |y − A w| at most tol |y|."""
    radius = tol * norm(y)

    def step(residual: np.ndarray, threshold: float) -> float:
        return float(1 - radius / norm(residual)) if norm(residual) > radius else 0.0

    fitting, sparse = _douglas_rachford(system, y, step, max_iter)
    if tol == 0 and _is_few(sparse, y):
        # The support is found long before the weights settle, and least squares finishes those.
        goal = _EXACT * norm(y)
        start = y - system.apply(sparse)
        code, residual = _refit(system, sparse, start, sparse != 0, _FINAL_STEPS, goal)
        if norm(residual) <= goal:
            return code
    return fitting


def lasso(system: System, y: np.ndarray, alpha: float, max_iter: int) -> np.ndarray:
    """The minimiser of ½|y − A w|² + alpha |w|₁."""
    return _douglas_rachford(system, y, lambda _, t: t / (t + alpha), max_iter)[1]


def _douglas_rachford(
    system: System, y: np.ndarray, step: Callable[[np.ndarray, float], float], max_iter: int
) -> tuple[np.ndarray, np.ndarray]:
    """Alternate the proximal maps of the fit and of |w|₁, and return the last point of each.

    As A Aᵀ = I, the first is z + s Aᵀ(y − A z) for a number s, which `step` gives.
    """
    threshold = _THRESHOLD * float(norm(y)) / math.sqrt(len(y))
    state = np.zeros(system.dictionary.n_atoms)
    for _ in range(max_iter):
        residual = y - system.apply(state)
        fitting = state + system.adjoint(step(residual, threshold) * residual)
        mirrored = 2 * fitting - state
        sparse = mirrored - np.clip(mirrored, -threshold, threshold)
        change = sparse - fitting
        if norm(change) <= (_AGREEMENT if _is_few(sparse, y) else _ROUGH_AGREEMENT) * norm(y):
            break
        state += _RELAXATION * change
    else:
        message = f"Recovery had not settled after {max_iter} iterations; raise max_iter."
        warnings.warn(message, ConvergenceWarning, stacklevel=4)
    return fitting, sparse


def _is_few(code: np.ndarray, y: np.ndarray) -> bool:
    return bool(np.count_nonzero(code) < len(y) / 2)


def _refit(
    system: System,
    code: np.ndarray,
    residual: np.ndarray,
    chosen: np.ndarray,
    n_steps: int,
    goal: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Least squares on the chosen atoms, by conjugate gradients from `code` and its residual."""
    direction, before = np.zeros_like(code), 1.0
    for _ in range(n_steps):
        gradient = system.adjoint(residual) * chosen
        steepness = float(gradient @ gradient)
        if norm(residual) <= goal or math.sqrt(steepness) <= _EXACT * norm(residual):
            break
        direction = gradient + steepness / before * direction
        image = system.apply(direction)
        length = steepness / (image @ image)
        code, residual, before = code + length * direction, residual - length * image, steepness
    return code, residual
