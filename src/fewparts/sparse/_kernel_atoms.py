"""Dictionaries that are known only through a kernel."""

from dataclasses import replace

import numpy as np

from fewparts.core.checks import Matrix, as_dense, reciprocal
from fewparts.core.rows import has_direction, unit_rows
from fewparts.core.threads import split
from fewparts.sparse._atoms import Atoms, LinearAtoms, Queries, Rows, dense_width, first_rows
from fewparts.sparse._kernels import Gaussian, Kernel, kernel_matrix


class KernelAtoms(Atoms):
    """Atoms in a semidefinite kernel's space. Rows of zeros there too are zero."""

    def __init__(self, features: Matrix, kernel: Kernel) -> None:
        super().__init__(features.shape[0], features.shape[0], np.float64)
        self.features, self.kernel, self.dense_width = features, kernel, dense_width(features)
        self.scales = reciprocal(_lengths(kernel, features))

    def queries(self, X: Matrix) -> Queries:
        unit, _ = unit_rows(X)
        lengths, out = _lengths(self.kernel, unit), self.empty_rows(unit.shape[0])
        self._write(unit, reciprocal(lengths), out[:, : self.n_atoms])
        return Queries(out, lengths)

    def write_gram(self, rows: Rows, out: np.ndarray) -> None:
        self._write(self.features[rows], self.scales[rows], out)

    def some(self, rows: np.ndarray) -> Atoms:
        return KernelAtoms(self.features[rows], self.kernel)

    def adopt_cosines(self, cosines: np.ndarray) -> None:
        """Form the Gram matrix from the linear one, and so spare its product."""
        assert isinstance(self.kernel, Gaussian)
        self.gram = self.empty_rows(self.n_atoms)
        values = self.gram[:, : self.n_atoms]
        values[...] = cosines[:, : self.n_atoms]
        self.kernel.of_cosines(values)
        empty = self.scales == 0
        values[empty] = values[:, empty] = 0

    def _write(self, unit: Matrix, scales: np.ndarray, out: np.ndarray) -> None:
        self.kernel.write(unit, first_rows(self.features, out.shape[1]), out)
        if (scales != 1).any():
            out *= scales[:, None]
        if (self.scales != 1).any():
            out *= self.scales[: out.shape[1]]


class PrecomputedAtoms(Atoms):
    """Atoms given as their semidefinite kernel matrix, and queries as kernel values with them.

    A query's value with itself is never given. If the atoms all have one length, it is taken to
    have that length too.
    """

    def __init__(self, matrix: np.ndarray) -> None:
        super().__init__(len(matrix), len(matrix), np.float64)
        self.matrix = matrix
        self.scales = reciprocal(np.sqrt(np.maximum(np.diagonal(matrix), 0)))
        self.common_length = _common_length(matrix)
        self.knows_lengths = self.common_length > 0

    def queries(self, X: Matrix) -> Queries:
        correlations = as_dense(X) * self.scales
        lengths = np.maximum(np.abs(correlations).max(axis=1), self.common_length)
        out = self.empty_rows(len(lengths))
        out[:, : self.n_atoms] = correlations * reciprocal(lengths)[:, None]
        return Queries(out, lengths)

    def own_queries(self, rows: np.ndarray) -> Queries:
        return self.queries(self.matrix[rows])

    def write_gram(self, rows: Rows, out: np.ndarray) -> None:
        n_columns = out.shape[1]
        out[...] = self.matrix[rows, :n_columns] * self.scales[rows, None] * self.scales[:n_columns]


class ProjectedAtoms(LinearAtoms):
    """Atoms with explicit features: their kernel values with some `landmarks`, times `projection`.

    `rows` are unit rows or, if `kernel` is None, the precomputed kernel matrix. What the landmarks
    do not span of a query counts towards its residual.
    """

    def __init__(
        self, rows: Matrix, kernel: Kernel | None, landmarks: np.ndarray, projection: np.ndarray
    ) -> None:
        self.kernel, self.landmarks, self.projection = kernel, landmarks, projection
        self.common_length = _common_length(rows) if kernel is None else 0.0
        self.landmark_rows = None if kernel is None else rows[landmarks]
        features = np.empty((rows.shape[0], projection.shape[1]))
        self.spanned = np.empty(rows.shape[0])
        for part in split(rows.shape[0], 1024, 1):
            features[part], self.spanned[part] = self._project(rows[part])
        super().__init__(features)
        self.dense_width = max(dense_width(rows), len(landmarks))

    def queries(self, X: Matrix) -> Queries:
        features, spanned = self._project(X if self.kernel is None else unit_rows(X)[0])
        return _shortened(super().queries(features), spanned)

    def own_queries(self, rows: np.ndarray) -> Queries:
        return _shortened(super().own_queries(rows), self.spanned[rows])

    def _project(self, rows: Matrix) -> tuple[np.ndarray, np.ndarray]:
        """Features of unit length, and the share of each row's length that they stand for."""
        if self.kernel is None:
            features, lengths = unit_rows(as_dense(rows[:, self.landmarks]) @ self.projection)
            return features, lengths * reciprocal(np.maximum(lengths, self.common_length))
        values = kernel_matrix(self.kernel, rows, self.landmark_rows)
        features, lengths = unit_rows((values * has_direction(rows)[:, None]) @ self.projection)
        return features, lengths * reciprocal(np.maximum(lengths, _lengths(self.kernel, rows)))


def _common_length(matrix: np.ndarray) -> float:
    """The length of all the atoms of a kernel matrix, or zero if they differ."""
    lengths = np.sqrt(np.maximum(np.diagonal(matrix), 0))
    return float(lengths.max()) if np.allclose(lengths, lengths.max(), rtol=1e-6, atol=0) else 0.0


def _shortened(queries: Queries, shares: np.ndarray) -> Queries:
    np.multiply(queries.correlations, shares[:, None], out=queries.correlations)
    return replace(queries, unit=queries.unit * shares[:, None])


def _lengths(kernel: Kernel, unit: Matrix) -> np.ndarray:
    return np.sqrt(np.maximum(kernel.diagonal(unit), 0)) * has_direction(unit)
