"""Two ways in which a row can be unlike all training rows, whatever its residuals say.

A few samples can explain noise as well as they explain an awkward sample. But noise is outlying in
the features that hardly vary, and rough where images and spectra are smooth.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fewparts.classify._compiled.outliers import outlier_sums
from fewparts.core.checks import Matrix, as_dense, read_only, reciprocal
from fewparts.core.rows import unit_rows
from fewparts.core.threads import split
from fewparts.selection import deal

_N_FOLDS = 8  # so that the moments lose little by one
_BLANK = 1e-12
_BLOCK_CELLS = 2**17
_LEAST_VARIANCE = 0.05  # of the mean variance, lest a feature that never varied decide alone


@dataclass(frozen=True)
class OutlierModel:
    """The features' moments, after subtracting `offset` or, if there is none, at unit length.

    So a model that ignores a query's length still does.
    """

    offset: np.ndarray | None
    mean: np.ndarray
    precision: np.ndarray

    @classmethod
    def learn(
        cls, X: Matrix, offset: np.ndarray | None, held: np.ndarray, units: np.ndarray | None
    ) -> tuple["OutlierModel", np.ndarray]:
        """Also the scores of the rows `held`, each against folds without its unit."""
        fold_of_row = deal(np.zeros(X.shape[0]), units, _N_FOLDS)
        whole = _moments(X, np.arange(X.shape[0]), offset)
        scores = np.empty((len(held), 2))
        for fold in range(_N_FOLDS):
            others = whole - _moments(X, np.flatnonzero(fold_of_row == fold), offset)
            inside = fold_of_row[held] == fold
            scores[inside] = cls._from_moments(offset, others).scores(X[held[inside]])
        return cls._from_moments(offset, whole), scores

    @classmethod
    def _from_moments(cls, offset: np.ndarray | None, moments: np.ndarray) -> "OutlierModel":
        mean, mean_square = moments[1:] / max(moments[0, 0], 1)
        variance = np.maximum(mean_square - mean**2, 1e-12 * np.abs(mean_square))
        return cls(offset, mean, reciprocal(variance + _LEAST_VARIANCE * variance.mean()))

    def scores(self, X: Matrix) -> np.ndarray:
        """Each row's mean squared standard score, and its roughness, on the features it has."""
        if not isinstance(X, np.ndarray):
            return self._any_scores(X)
        sums, n = np.empty((len(X), 3)), X.shape[1]
        centre = self.mean if self.offset is None else self.mean + self.offset
        for part in _blocks(X, len(X), self.offset):
            rows = read_only(X[part])
            outlier_sums(rows, centre, self.precision, self.offset is None, sums[part])
        roughness = _halved_ratio(sums[:, 2] / max(n - 1, 1), sums[:, 1], n)
        result = np.column_stack([sums[:, 0] / n, roughness])
        if (others := np.isnan(sums[:, 0])).any():
            result[others] = self._any_scores(X[others])
        return result

    def _any_scores(self, X: Matrix) -> np.ndarray:
        """For rows that may be sparse, lack values, or be of any size."""
        result, pull = np.empty((X.shape[0], 2)), self.precision * self.mean
        energy = self.mean**2 + reciprocal(self.precision)
        for rows in _blocks(X, X.shape[0], self.offset):
            block = X[rows]
            gaps, (unit, _) = block != block, unit_rows(block)
            if self.offset is None:  # what is there of a unit row is shorter than one
                share = np.maximum(1 - gaps @ energy / max(energy.sum(), 1e-300), 0)
                values = unit * np.sqrt(share)[:, None]
            else:
                values = np.nan_to_num(as_dense(block) - self.offset)
            total = (values * values) @ self.precision - 2 * (values @ pull)
            total += self.mean @ pull - gaps @ (self.mean * pull)
            n_observed = np.maximum(X.shape[1] - gaps.sum(axis=1), 1)
            result[rows, 0], result[rows, 1] = (
                total / n_observed,
                _roughness(unit, gaps, n_observed),
            )
        return result


def _roughness(unit: Matrix, gaps: Matrix, n_observed: np.ndarray) -> np.ndarray:
    """Von Neumann's ratio, halved: one for white noise, and near zero if neighbours are alike."""
    steps, broken = unit[:, 1:] - unit[:, :-1], gaps[:, 1:] + gaps[:, :-1]
    steps = steps - steps * broken
    mean_step = (steps * steps).sum(axis=1) / np.maximum(steps.shape[1] - broken.sum(axis=1), 1)
    return _halved_ratio(mean_step, unit.sum(axis=1), n_observed)


def _halved_ratio(mean_step: np.ndarray, total: np.ndarray, n_observed: Any) -> np.ndarray:
    variation = 1 - total**2 / n_observed
    ratio = mean_step * n_observed / np.maximum(2 * variation, _BLANK)
    return np.where(2 * variation < _BLANK, 1, ratio)  # a blank row has as little shape as noise


def _moments(X: Matrix, rows: np.ndarray, offset: np.ndarray | None) -> np.ndarray:
    """Per feature: the count, the sum and the sum of squares."""
    moments = np.zeros((3, X.shape[1]))
    moments[0] = len(rows)
    for part in _blocks(X, len(rows), offset):
        block = X[rows[part]]
        values = unit_rows(block)[0] if offset is None else as_dense(block) - offset
        moments[1] += values.sum(axis=0)
        moments[2] += (values * values).sum(axis=0)
    return moments


def _blocks(X: Matrix, n_rows: int, offset: np.ndarray | None) -> list[slice]:
    stored = X.size // max(X.shape[0], 1) + 1
    width = stored if offset is None else X.shape[1]  # an offset fills zeros in
    return split(n_rows, max(_BLOCK_CELLS // width, 16), 1)
