"""Two ways in which a row can be unlike all training rows, whatever its residuals say.

A few samples can explain noise as well as they explain an awkward sample. But noise is outlying in
the features that hardly vary, and rough where images and spectra are smooth.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fewparts.core.checks import Matrix, as_dense, incomplete_rows
from fewparts.core.threads import split
from fewparts.sparse import reciprocal, unit_rows

_N_FOLDS = 8
_BLOCK_CELLS = 2**20
_LEAST_VARIANCE = 0.05  # as a share of the mean variance


@dataclass(frozen=True)
class Spread:
    """The features' moments, after subtracting `offset` or, if there is none, at unit length.

    So a model that ignores a query's length still does.
    """

    offset: np.ndarray | None
    mean: np.ndarray
    precision: np.ndarray

    @classmethod
    def learn(
        cls, X: Matrix, offset: np.ndarray | None, held: np.ndarray, groups: np.ndarray | None
    ) -> tuple["Spread", np.ndarray]:
        """Also the oddities of the rows `held`, each against folds without its group."""
        fold_of_row = (np.arange(X.shape[0]) if groups is None else groups) % _N_FOLDS
        moments = np.zeros((_N_FOLDS, 3, X.shape[1]))
        for fold, (count, total, squares) in enumerate(moments):
            for _, block in _blocks(X, np.flatnonzero(fold_of_row == fold), offset):
                count += block.shape[0]
                total += block.sum(axis=0)
                squares += (block * block).sum(axis=0)
        oddities = np.empty((len(held), 2))
        for fold in range(_N_FOLDS):
            others = cls._from_moments(offset, np.delete(moments, fold, axis=0))
            inside = fold_of_row[held] == fold
            oddities[inside] = others.oddities(X[held[inside]])
        return cls._from_moments(offset, moments), oddities

    @classmethod
    def _from_moments(cls, offset: np.ndarray | None, folds: np.ndarray) -> "Spread":
        count, total, squares = folds.sum(axis=0)
        mean, mean_square = total * reciprocal(count), squares * reciprocal(count)
        variance = np.maximum(mean_square - mean**2, 1e-12 * mean_square)
        return cls(offset, mean, reciprocal(variance + _LEAST_VARIANCE * variance.mean()))

    def oddities(self, X: Matrix) -> np.ndarray:
        """Each row's mean squared standard score and roughness; zeros if it has a missing value."""
        result, pull = np.zeros((X.shape[0], 2)), self.precision * self.mean
        for rows, block in _blocks(X, np.flatnonzero(~incomplete_rows(X, "X")), self.offset):
            total = (block * block) @ self.precision - 2 * (block @ pull) + self.mean @ pull
            result[rows, 0] = total / len(pull)
            result[rows, 1] = _roughness(block if self.offset is None else unit_rows(X[rows])[0])
        return result


def _roughness(unit: Matrix) -> np.ndarray:
    """Von Neumann's ratio, halved: one for white noise, and near zero if neighbours are alike."""
    steps = unit[:, 1:] - unit[:, :-1]
    variation = 1 - unit.sum(axis=1) ** 2 / unit.shape[1]
    return (steps * steps).sum(axis=1) / np.maximum(2 * variation, 1e-12)


def _blocks(
    X: Matrix, rows: np.ndarray, offset: np.ndarray | None
) -> Iterator[tuple[np.ndarray, Matrix]]:
    for part in split(len(rows), max(_BLOCK_CELLS // X.shape[1], 64), 1):
        block = X[rows[part]]
        yield rows[part], unit_rows(block)[0] if offset is None else as_dense(block) - offset
