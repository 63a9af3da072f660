"""How far a row lies from the training rows, in units of each feature's own spread.

Residuals weigh all features alike, so a few samples can explain noise as well as they explain an
awkward sample. Noise gives itself away in the features that hardly vary.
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
        """Also the outlyingness of the rows `held`, each against folds without its group."""
        fold_of_row = (np.arange(X.shape[0]) if groups is None else groups) % _N_FOLDS
        moments = np.zeros((_N_FOLDS, 3, X.shape[1]))
        for fold, (count, total, squares) in enumerate(moments):
            for _, block in _blocks(X, np.flatnonzero(fold_of_row == fold), offset):
                count += block.shape[0]
                total += block.sum(axis=0)
                squares += (block * block).sum(axis=0)
        outlying = np.empty(len(held))
        for fold in range(_N_FOLDS):
            others = cls._from_moments(offset, np.delete(moments, fold, axis=0))
            inside = fold_of_row[held] == fold
            outlying[inside] = others.outlyingness(X[held[inside]])
        return cls._from_moments(offset, moments), outlying

    @classmethod
    def _from_moments(cls, offset: np.ndarray | None, folds: np.ndarray) -> "Spread":
        count, total, squares = folds.sum(axis=0)
        mean, mean_square = total * reciprocal(count), squares * reciprocal(count)
        variance = np.maximum(mean_square - mean**2, 1e-12 * mean_square)
        return cls(offset, mean, reciprocal(variance + _LEAST_VARIANCE * variance.mean()))

    def outlyingness(self, X: Matrix) -> np.ndarray:
        """Each row's mean squared standard score; zero if it has a missing value."""
        result, pull = np.zeros(X.shape[0]), self.precision * self.mean
        for rows, block in _blocks(X, np.flatnonzero(~incomplete_rows(X, "X")), self.offset):
            result[rows] = (block * block) @ self.precision - 2 * (block @ pull) + self.mean @ pull
        return result / len(pull)


def _blocks(
    X: Matrix, rows: np.ndarray, offset: np.ndarray | None
) -> Iterator[tuple[np.ndarray, Matrix]]:
    for part in split(len(rows), max(_BLOCK_CELLS // X.shape[1], 64), 1):
        block = X[rows[part]]
        yield rows[part], unit_rows(block)[0] if offset is None else as_dense(block) - offset
