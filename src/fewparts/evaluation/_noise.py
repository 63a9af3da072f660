"""Corrupting test samples."""

import numpy as np
from scipy import sparse

from fewparts.core.checks import Matrix, as_dense, may_be_dense
from fewparts.core.errors import InputError


def value_range(X: Matrix) -> tuple[float, float]:
    """The least and the greatest value that is not missing."""
    values = X
    if sparse.issparse(X):
        values = np.append(X.data, 0) if X.nnz < X.shape[0] * X.shape[1] else X.data
    return float(np.fmin.reduce(values, axis=None)), float(np.fmax.reduce(values, axis=None))


def corrupted(X: Matrix, share: float, span: tuple[float, float], seed: int | list[int]) -> Matrix:
    """A copy of `X` with a `share` of each row replaced by values uniform over `span`.

    Under one seed, a larger share keeps the noise of a smaller one and adds to it, so that a curve
    shows the share's effect and not the luck of each draw. Missing values stay missing.
    """
    if not share:
        return X.copy()
    if not may_be_dense(X):
        raise InputError("noise would fill in too much sparse data; test on fewer samples.")
    random, (n_rows, n_features) = np.random.default_rng(seed), X.shape
    noisy = np.array(as_dense(X), np.result_type(X.dtype, np.float32))
    # Rounded at random, or a tenth of four features would always be none.
    counts = np.floor(share * n_features + random.random(n_rows)).astype(int)
    for row, count in zip(noisy, counts, strict=True):
        places, values = random.permutation(n_features), random.uniform(*span, n_features)
        row[places[:count]] = np.where(np.isnan(row[places[:count]]), np.nan, values[:count])
    return sparse.csr_array(noisy) if sparse.issparse(X) else noisy
