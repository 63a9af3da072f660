"""Linear maps from flat signals to their measurements. Both act on the last axis."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import fft


@dataclass(frozen=True, eq=False)
class MatrixSensor:
    """One measurement for each row of a matrix."""

    matrix: np.ndarray

    def apply(self, signals: np.ndarray) -> np.ndarray:
        return signals @ self.matrix.T

    def adjoint(self, values: np.ndarray) -> np.ndarray:
        return values @ self.matrix


@dataclass(frozen=True, eq=False)
class SampleSensor:
    """The values at some places. Its rows are orthonormal."""

    places: np.ndarray
    n_features: int

    def apply(self, signals: np.ndarray) -> np.ndarray:
        return signals[..., self.places]

    def adjoint(self, values: np.ndarray) -> np.ndarray:
        signals = np.zeros((*values.shape[:-1], self.n_features))
        signals[..., self.places] = values
        return signals


@dataclass(frozen=True, eq=False)
class TransformSensor:
    """Shuffle the values, flip signs, take a DCT and sample it. Its rows are orthonormal.

    The shuffle and the signs spread any atom over all frequencies, as a Gaussian matrix would.
    """

    order: np.ndarray
    signs: np.ndarray
    samples: SampleSensor

    def apply(self, signals: np.ndarray) -> np.ndarray:
        return self.samples.apply(fft.dct(signals[..., self.order] * self.signs, norm="ortho"))

    def adjoint(self, values: np.ndarray) -> np.ndarray:
        shuffled = fft.idct(self.samples.adjoint(values), norm="ortho") * self.signs
        signals = np.empty_like(shuffled)
        signals[..., self.order] = shuffled
        return signals


Sensor: TypeAlias = MatrixSensor | SampleSensor | TransformSensor
