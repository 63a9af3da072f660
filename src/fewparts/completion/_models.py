"""Models that predict an array from itself, each call improving on the last.

Each has `sizes`, rising, and is called with the values and one of those.
"""

import math
from typing import Protocol

import numpy as np

# More would choose more finely, at a fit each.
_RANKS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 24, 32, 48, 64)
_SPARE = 2  # axes beyond the rank, which are then ready when it grows


class Model(Protocol):
    sizes: tuple[int, ...]

    def __call__(self, values: np.ndarray, size: int) -> np.ndarray: ...

    def name(self, size: int) -> str: ...


class LowRank:
    """Regularised iterative PCA (Josse and Husson 2012) of the fibres along one axis."""

    def __init__(self, shape: tuple[int, ...], axis: int) -> None:
        self._axis, self._axes = axis, np.empty((0, shape[axis]))
        self._full = min(shape[axis], math.prod(shape) // shape[axis] - 1)
        self.sizes = tuple(rank for rank in _RANKS if rank < max(self._full, 2))

    def name(self, size: int) -> str:
        return f"rank {size} along axis {self._axis}"

    def __call__(self, values: np.ndarray, size: int) -> np.ndarray:
        moved = np.moveaxis(values, self._axis, -1)
        fibres = moved.reshape(-1, moved.shape[-1])
        means = np.full(len(fibres), 1 / len(fibres)) @ fibres
        n_axes = max(min(size + _SPARE, self._full), 1)
        is_new, self._axes = n_axes > len(self._axes), _with_rows(self._axes, n_axes)
        for _ in range(1 + is_new):  # steps of subspace iteration
            scores = fibres @ self._axes.T
            scores -= self._axes @ means
            turn = _whitening(scores.T @ scores)
            more, singular, self._axes = np.linalg.svd(
                turn.T @ (scores.T @ fibres), full_matrices=False
            )
        singular = singular[:size]
        left = np.vdot(fibres, fibres) - len(fibres) * means @ means - singular @ singular
        noise = max(left, 0) / max(self._full - size, 1)
        shrunk = np.maximum(singular - noise / np.maximum(singular, 1e-150), 0)
        weights = np.column_stack([scores @ (turn @ more[:, :size] * shrunk), np.ones(len(scores))])
        estimate = weights @ np.vstack([self._axes[:size], means])
        return np.moveaxis(estimate.reshape(moved.shape), -1, self._axis)


class Tucker:
    """The array projected on a few supports along every axis, which needs the fewest entries."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._supports = [np.empty((0, side)) for side in shape]
        self.sizes = tuple(rank for rank in _RANKS if rank < sorted(shape)[-2])

    def name(self, size: int) -> str:
        return f"rank {size} along every axis"

    def __call__(self, values: np.ndarray, size: int) -> np.ndarray:
        core, shape = values, values.shape
        for axis, side in enumerate(shape):  # each product moves its axis from first to last
            fibres = core.reshape(side, -1)
            rank = min(size, *fibres.shape)
            supports = _with_rows(self._supports[axis], rank)
            for _ in range(1 + (rank > len(self._supports[axis]))):
                supports = np.linalg.qr(fibres @ (supports @ fibres).T)[0].T
            self._supports[axis], core = supports, fibres.T @ supports.T
        for supports in self._supports:
            core = core.reshape(len(supports), -1).T @ supports
        return core.reshape(shape)


class Effects:
    """HDMR with the main effects alone, or with all interactions but that of every axis."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.sizes = tuple(sorted({1, len(shape) - 1})) if sorted([1, *shape])[-2] > 1 else ()

    def name(self, size: int) -> str:
        return f"HDMR of order {size}"

    def __call__(self, values: np.ndarray, size: int) -> np.ndarray:
        axes = range(values.ndim)
        if size == 1:
            means = [values.mean(tuple({*axes} - {axis}), keepdims=True) for axis in axes]
            return sum(means[1:], means[0] - (values.ndim - 1) * means[0].mean())
        highest = values.copy()
        for axis in axes:
            highest -= highest.mean(axis, keepdims=True)
        return np.subtract(values, highest, out=highest)


def _with_rows(axes: np.ndarray, n_rows: int) -> np.ndarray:
    """Orthonormal rows, cut short or with random ones added."""
    if n_rows <= len(axes):
        return axes[:n_rows]
    drawn = np.random.default_rng(n_rows).normal(size=(n_rows - len(axes), axes.shape[1]))
    return np.linalg.qr(np.vstack([axes, drawn]).T)[0].T


def _whitening(gram: np.ndarray) -> np.ndarray:
    """What makes columns with this Gram matrix orthonormal, leaving out what is mere rounding."""
    energies, turn = np.linalg.eigh(gram)
    return turn / np.sqrt(np.where(energies > 1e-14 * energies[-1], energies, np.inf))
