"""Fitting rows with the atoms' leading axes while finding out which of their features to trust.

A feature is either sound, with a Student's t error of scale s about the fit, or corrupt and uniform
over the row's range. Expectation-maximisation alternates each feature's trust with a weighted ridge
fit, whose penalty on an axis is s² over the atoms' energy along it. s starts as wide as the misfit
of the mean atom and narrows slowly, so no scale is set by hand. The fit advances by two steps of
conjugate gradients a round, for all rows at once.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from fewparts.core.checks import reciprocal
from fewparts.core.rows import unit_rows

# These four were set by hand, on the faces and digits of the corruption benchmark.
_MAX_AXES = 300
_ROUNDS = 30
_NARROWING = 0.92  # a round; so the scale can fall twelvefold in all
_FIRST_SOUND_SHARE = 0.8
_TINY = 1e-200
_T_PEAK = 2 / (np.pi * np.sqrt(3))  # the density of Student's t at zero, with 3 degrees of freedom


@dataclass(frozen=True)
class RobustFit:
    fit: np.ndarray
    trust: np.ndarray  # the probability that a feature is sound; zero if it is missing
    weights: np.ndarray  # that, and less in the tails of the sound features
    contrast: np.ndarray  # per row: the misfit of all features over that of the sound ones
    likelihood: np.ndarray  # per row: the log-likelihood over a uniform row's, in standard errors


@dataclass(frozen=True)
class RobustAxes:
    mean: np.ndarray
    directions: np.ndarray
    energies: np.ndarray
    peakedness: float  # how far above its upper quartile a sound row's values can reach

    @classmethod
    def of(cls, atoms: np.ndarray) -> "RobustAxes":
        """At most half as many axes as features: more would fit the corruption too."""
        is_wide = len(atoms) < atoms.shape[1]
        gram = atoms @ atoms.T if is_wide else atoms.T @ atoms
        n_axes = min(_MAX_AXES, len(atoms), max(atoms.shape[1] // 2, 1))
        values, vectors = linalg.eigh(gram, driver="evd", check_finite=False)
        kept = np.flatnonzero(values > 1e-12 * values[-1])[-n_axes:]
        values, vectors = values[kept], vectors[:, kept].T
        directions = vectors @ atoms / np.sqrt(values)[:, None] if is_wide else vectors.copy()
        sizes = np.abs(atoms)
        peaks = sizes.max(axis=1) * reciprocal(_upper_quartiles(sizes))
        return cls(atoms.mean(axis=0), directions, values / len(atoms), max(10, 2 * peaks.max()))

    def fit(self, rows: np.ndarray, length: float | None = None) -> RobustFit:
        """NaN has no weight. `length` is a sound row's, if known; the fit is on the rows' scale."""
        present = ~np.isnan(rows)
        n_present = np.maximum(_sum(present), 1)
        x = np.nan_to_num(rows)
        if length is None:  # a few huge values count as merely large
            sizes = np.abs(x)
            tamed = np.minimum(sizes, self.peakedness * _upper_quartiles(sizes)[:, None])
            lengths = unit_rows(tamed)[1][:, None] * np.sqrt(rows.shape[1] / n_present)
        else:
            lengths = np.full((len(x), 1), length)
        x = np.clip(x * reciprocal(lengths), -1e6, 1e6)
        span = np.maximum(np.ptp(x, axis=1, keepdims=True), 1e-12)
        code = np.tile(self.directions @ self.mean, (len(x), 1))
        fit = code @ self.directions
        scale = np.sqrt(_sum(present * np.square(np.clip(x, -1, 1) - fit)) / n_present) + 1e-12
        sound = np.full_like(scale, _FIRST_SOUND_SHARE)
        for _ in range(_ROUNDS):
            misfit = x - fit
            squares = np.square(misfit)
            tail = 1 / (1 + squares / (3 * scale**2))
            density = tail * tail * (sound * _T_PEAK / scale)
            mixture = density + (1 - sound) / span
            trust = present * density / mixture
            weights = trust * tail
            sound = np.clip(_sum(trust) / n_present, 0.05, 0.99)
            found = np.sqrt(4 / 3 * _sum(weights * squares) / (_sum(trust) + _TINY))
            scale = np.maximum(found, _NARROWING * scale)
            self._descend(code, fit, misfit, weights, 0.75 * scale**2 / self.energies)
        unfitted = present * (x - fit)
        unfitted -= unfitted @ self.directions.T @ self.directions
        contrast = np.sqrt(_sum(present * unfitted**2) / n_present) / scale
        likelihood = _sum(present * np.log(mixture * span)) / np.sqrt(n_present)
        return RobustFit(fit * lengths, trust, weights, contrast[:, 0], likelihood[:, 0])

    def _descend(
        self,
        code: np.ndarray,
        fit: np.ndarray,
        misfit: np.ndarray,
        weights: np.ndarray,
        penalty: np.ndarray,
    ) -> None:
        """Move `code` and `fit` towards the least of Σ weights·misfit² + Σ penalty·code²."""
        easing = 1 / (weights.mean(axis=1, keepdims=True) + penalty)
        slope = (weights * misfit) @ self.directions.T - penalty * code
        step, size = easing * slope, _sum(easing * slope**2)
        for is_last in (False, True):
            change = step @ self.directions
            weighted = weights * change
            length = size / (_sum(weighted * change) + _sum(penalty * step**2) + _TINY)
            code += length * step
            fit += length * change
            if not is_last:
                slope -= length * (weighted @ self.directions.T + penalty * step)
                size, earlier = _sum(easing * slope**2), size
                step = easing * slope + size / (earlier + _TINY) * step


def _upper_quartiles(sizes: np.ndarray) -> np.ndarray:
    """Of each row's values that are not zero."""
    places = sizes.shape[1] - 1 - np.count_nonzero(sizes, axis=1) // 4
    return np.sort(sizes, axis=1)[np.arange(len(sizes)), places]


def _sum(values: np.ndarray) -> np.ndarray:
    return values.sum(axis=1, keepdims=True)
