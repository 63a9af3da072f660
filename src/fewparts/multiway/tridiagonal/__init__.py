"""TMEMPR: a matrix, or an unfolded array, as orthonormal supports around a tridiagonal kernel."""

from fewparts.multiway.tridiagonal._decomposition import TridiagonalDecomposition
from fewparts.multiway.tridiagonal._projection import (
    Projection,
    column_supports,
    with_means_in_gaps,
)
from fewparts.multiway.tridiagonal._tmempr import tmempr
from fewparts.multiway.tridiagonal._unfolding import as_row_axes, matrix_shape

__all__ = [
    "Projection",
    "TridiagonalDecomposition",
    "as_row_axes",
    "column_supports",
    "matrix_shape",
    "tmempr",
    "with_means_in_gaps",
]
