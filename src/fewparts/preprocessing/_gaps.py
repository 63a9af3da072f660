"""Filling in missing values."""

import numpy as np
from scipy import sparse

from fewparts.core.checks import Matrix, has_missing


def feature_means(X: Matrix) -> np.ndarray:
    """Each feature's mean over the rows that have it, or zero if none does."""
    if not has_missing(X, "X"):
        return np.asarray(X.mean(axis=0, dtype=np.float64))
    gaps = (X != X).sum(axis=0)
    totals = filled(X, np.zeros(X.shape[1])).sum(axis=0, dtype=np.float64)
    return totals / np.maximum(X.shape[0] - gaps, 1)


def filled(X: Matrix, values: np.ndarray | None = None) -> Matrix:
    """`X` with each NaN replaced by its feature's entry of `values`, by default its mean."""
    if not has_missing(X, "X"):
        return X
    values = feature_means(X) if values is None else values
    if not sparse.issparse(X):
        return np.where(np.isnan(X), values, X)
    data = np.where(np.isnan(X.data), values[X.indices], X.data)
    return sparse.csr_array((data, X.indices, X.indptr), X.shape)
