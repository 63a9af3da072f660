"""A dictionary as the engine sees it: inner products between atoms and queries of unit length."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from fewparts.core.checks import MAX_DENSE_CELLS, Matrix, as_dense, may_be_dense, reciprocal
from fewparts.core.errors import InputError
from fewparts.core.rows import unit_rows
from fewparts.core.simd import empty_tiles, padded
from fewparts.core.threads import map_blocks, split

#: The largest Gram matrix that is formed whole: 8,192 atoms in float64.
MAX_GRAM_BYTES = 512 * 2**20
_GRAM_STRIP = 256

Rows = slice | np.ndarray


def is_gram_worth_storing(n_atoms: int, dtype: DTypeLike, n_queries: int, n_steps: int) -> bool:
    """Whether it fits, and the queries would ask for enough of its rows."""
    n_bytes = n_atoms * padded(n_atoms, dtype) * np.dtype(dtype).itemsize
    return n_bytes <= MAX_GRAM_BYTES and 2 * n_queries * (n_steps - 1) > n_atoms


def dense_width(features: Matrix) -> int:
    return 1 if sparse.issparse(features) else features.shape[1]


def dense_atoms(atoms: "LinearAtoms") -> np.ndarray:
    """The features that coding around missing values reads."""
    if not may_be_dense(atoms.features):
        raise InputError(
            f"Missing values need dense atoms, and these sparse ones have over {MAX_DENSE_CELLS:,} "
            "cells; replace each NaN with a number."
        )
    return as_dense(atoms.features)


def first_rows(matrix: Matrix, n_rows: int) -> Matrix:
    return matrix if n_rows == matrix.shape[0] else matrix[:n_rows]  # a sparse slice is a copy


def products(left: Matrix, right: Matrix, out: np.ndarray | None = None) -> np.ndarray:
    """The dense matrix of inner products between two sets of rows."""
    if not sparse.issparse(left) and not sparse.issparse(right):
        return np.matmul(left, right.T, out=out)
    result = as_dense(right @ left.T).T  # only `left`, the smaller, changes format
    if out is None:
        return result
    out[...] = result
    return out


@dataclass(frozen=True)
class Queries:
    """A block of queries, ready for a solver."""

    correlations: np.ndarray  # in padded rows, which the pursuit overwrites
    lengths: np.ndarray  # before scaling; zero for a query that holds nothing
    unit: Matrix = None  # the queries' features, if the atoms have features
    observed: np.ndarray | None = None  # one where a feature is present, if any is missing
    scales: np.ndarray | None = None  # one over each atom's length on those features


class Atoms(ABC):
    """Atoms known through inner products, with their Gram matrix once it has been worth forming."""

    #: False if a query's own length cannot be known, and `Queries.lengths` is a lower bound.
    knows_lengths = True
    #: How many values a query has once it is made like the atoms; 1 if it stays sparse.
    dense_width = 1

    def __init__(self, n_atoms: int, max_rank: int, dtype: DTypeLike) -> None:
        self.n_atoms, self.max_rank, self.dtype = n_atoms, max_rank, np.dtype(dtype)
        self.gram: np.ndarray | None = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"gram": None}

    @abstractmethod
    def queries(self, X: Matrix) -> Queries:
        """Correlate the rows of `X`, none of which has a missing value, with the atoms."""

    @abstractmethod
    def write_gram(self, rows: Rows, out: np.ndarray) -> None:
        """Write the atoms `rows` against the first ``out.shape[1]`` atoms into `out`."""

    def some(self, rows: np.ndarray) -> "Atoms":
        raise NotImplementedError

    def empty_rows(self, n_rows: int) -> np.ndarray:
        return empty_tiles(n_rows, self.n_atoms, self.dtype)

    def own_queries(self, rows: np.ndarray) -> Queries:
        """These atoms themselves as queries."""
        gram, out = self.gram, self.empty_rows(len(rows))
        if gram is None:
            self.write_gram(rows, out[:, : self.n_atoms])
        else:
            np.take(gram, rows, axis=0, out=out, mode="clip")  # "raise" would buffer the result
        return Queries(out, out[np.arange(len(rows)), rows])

    def whole_gram(self, n_threads: int) -> np.ndarray:
        """The padded Gram matrix, formed once, from its lower triangle."""
        if self.gram is not None:
            return self.gram
        gram = self.empty_rows(self.n_atoms)

        def fill(strip: slice) -> None:
            self.write_gram(strip, gram[strip, : strip.stop])
            for start in range(0, strip.start, 64):  # narrow pieces transpose within the cache
                piece = slice(start, min(start + 64, strip.start))
                gram[piece, strip] = gram[strip, piece].T

        longest_first = split(self.n_atoms, _GRAM_STRIP, n_threads)[::-1]
        list(map_blocks(fill, longest_first, n_threads))
        self.gram = gram
        return gram


class LinearAtoms(Atoms):
    """Atoms with features. `features` must already have rows of unit length."""

    def __init__(self, features: Matrix) -> None:
        super().__init__(features.shape[0], min(features.shape), features.dtype)
        self.features, self.dense_width = features, dense_width(features)

    def queries(self, X: Matrix) -> Queries:
        unit, lengths = unit_rows(X, self.dtype)
        return Queries(self.correlate(unit), lengths, unit)

    def some(self, rows: np.ndarray) -> Atoms:
        return LinearAtoms(self.features[rows])

    def own_queries(self, rows: np.ndarray) -> Queries:
        return replace(super().own_queries(rows), unit=self.features[rows])

    def incomplete_queries(self, X: np.ndarray) -> Queries:
        """Correlate each row of `X` with the atoms on its observed features alone."""
        observed = (~np.isnan(X)).astype(self.dtype)
        scales = np.empty((len(X), self.n_atoms), self.dtype)
        for part in split(self.n_atoms, 4096, 1):
            products(observed, self.features[part] ** 2, scales[:, part])
        scales = reciprocal(np.sqrt(scales))
        complete = self.queries(X)
        complete.correlations[:, : self.n_atoms] *= scales
        return replace(complete, observed=observed, scales=scales)

    def correlate(self, vectors: Matrix, out: np.ndarray | None = None) -> np.ndarray:
        """Padded rows of each vector's inner products with the atoms."""
        out = self.empty_rows(vectors.shape[0]) if out is None else out
        products(vectors, self.features, out[:, : self.n_atoms])
        return out

    def write_gram(self, rows: Rows, out: np.ndarray) -> None:
        products(self.features[rows], first_rows(self.features, out.shape[1]), out)
