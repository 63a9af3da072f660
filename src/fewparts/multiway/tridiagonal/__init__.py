"""TMEMPR: a matrix, or an unfolded array, as orthonormal supports around a tridiagonal kernel."""

from fewparts.multiway.tridiagonal._decomposition import TridiagonalDecomposition
from fewparts.multiway.tridiagonal._projection import Projection, column_supports
from fewparts.multiway.tridiagonal._tmempr import tmempr
from fewparts.multiway.tridiagonal._unfolding import as_row_axes, matrix_shape
