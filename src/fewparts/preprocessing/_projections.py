"""The matrices behind downsampling, random projection and PCA, each with a row per feature."""

import math
from typing import Any

import numpy as np
from scipy import linalg, sparse
from sklearn.utils.extmath import randomized_svd, svd_flip

from fewparts.core.checks import Matrix, as_dense, may_be_dense

#: A larger random projection is sparse, with this many entries for each input feature.
MAX_GAUSSIAN_CELLS = 2**24
_SPARSE_ENTRIES = 8
#: With more samples and more features than this, a few axes are found by a randomised SVD.
_MAX_EXACT_SIDE = 500


def averaging(shape: tuple[int, ...], most: int) -> sparse.csr_array:
    """Means over a grid of at most `most` equal cells, about as square as the pixels."""
    grid = _grid(shape, most)
    matrix = _cell_means(shape[0], grid[0])
    for side, n_cells in zip(shape[1:], grid[1:], strict=True):
        matrix = sparse.kron(matrix, _cell_means(side, n_cells), format="csr")
    return matrix


def random_projection(n_features: int, most: int, random: np.random.RandomState) -> Matrix:
    """Random directions, scaled so that squared lengths are kept on average."""
    if most * n_features <= MAX_GAUSSIAN_CELLS:
        return random.standard_normal((most, n_features)) / math.sqrt(most)
    size = _SPARSE_ENTRIES * n_features
    values = random.choice([-1.0, 1.0], size) / math.sqrt(_SPARSE_ENTRIES)
    places = random.randint(most, size=size), np.arange(size) // _SPARSE_ENTRIES
    return sparse.csr_array((values, places), (most, n_features))


def principal_axes(X: Matrix, most: int, random: np.random.RandomState) -> np.ndarray:
    """The leading axes of the centred rows: at least one, and otherwise none without variance."""
    most = max(min(most, X.shape[0] - 1), 1)
    if may_be_dense(X) or most >= min(X.shape):
        return singular_vectors(as_dense(X) - X.mean(axis=0, dtype=np.float64), most, random)
    from sklearn.decomposition import PCA  # which is slow to import

    pca = PCA(most, svd_solver="arpack", random_state=random).fit(X.astype(np.float64))
    return _leading(pca.components_, pca.singular_values_, most, max(X.shape))


def singular_vectors(X: np.ndarray, most: int, random: Any = 0) -> np.ndarray:
    """The leading right ones: at least one, and otherwise none whose value is rounding."""
    X = X.astype(np.float64, copy=False)
    if min(X.shape) > max(_MAX_EXACT_SIDE, 4 * most):
        _, values, vectors = randomized_svd(X, most, n_iter=7, random_state=random)
    else:
        _, values, vectors = linalg.svd(X, full_matrices=False)
    return _leading(vectors, values, most, max(X.shape))


def _leading(vectors: np.ndarray, values: np.ndarray, most: int, size: int) -> np.ndarray:
    rank = np.count_nonzero(values > values[0] * size * np.finfo(float).eps)
    return svd_flip(None, vectors[: np.clip(rank, 1, most)].copy(), u_based_decision=False)[1]


def _grid(shape: tuple[int, ...], most: int) -> tuple[int, ...]:
    if len(shape) == 1:
        return (most,)
    height, width = shape[:2]
    channels = tuple(side if side <= most else 1 for side in shape[2:])
    cells = most // math.prod(channels)
    rows = min(max(round(math.sqrt(cells * height / width)), 1), height, cells)
    return (rows, min(cells // rows, width), *channels)


def _cell_means(side: int, n_cells: int) -> sparse.csr_array:
    """A pixel that straddles two cells is shared between them by area."""
    # In units of 1 / n_cells of a pixel, every border is a whole number.
    borders = np.union1d(np.arange(side + 1) * n_cells, np.arange(n_cells + 1) * side)
    places = borders[:-1] // side, borders[:-1] // n_cells
    return sparse.csr_array((np.diff(borders) / side, places), (n_cells, side))
