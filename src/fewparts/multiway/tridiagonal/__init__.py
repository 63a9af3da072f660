"""TMEMPR: a matrix, or an unfolded array, as orthonormal supports around a tridiagonal kernel."""

from fewparts.multiway.tridiagonal._decomposition import TridiagonalDecomposition
from fewparts.multiway.tridiagonal._tmempr import tmempr

__all__ = ["TridiagonalDecomposition", "tmempr"]
