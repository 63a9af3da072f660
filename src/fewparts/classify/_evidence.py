"""What coding says about each query."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewparts.core.checks import Matrix


@dataclass(frozen=True)
class Evidence:
    #: Per class, the squared residual r²; for ridge r² / (r² + |w|²), which is bounded too.
    distances: np.ndarray
    ceiling: np.ndarray  # on the probability; under one if the code's atoms have disputed labels
    observed: np.ndarray  # the share of the features that the query has
    freedom: np.ndarray  # how much of a complete query's residual so few features can show
    codes: sparse.csr_array | None = None

    @classmethod
    def join(cls, blocks: Iterable["Evidence"]) -> "Evidence":
        *arrays, codes = zip(*(vars(block).values() for block in blocks), strict=True)
        distances, ceiling, observed, freedom = map(np.concatenate, arrays)
        stacked = None if codes[0] is None else sparse.vstack(codes, format="csr")
        return cls(distances, ceiling, observed, freedom, stacked)

    def take(self, rows: np.ndarray) -> "Evidence":
        codes = None if self.codes is None else self.codes[rows]
        return Evidence(
            self.distances[rows], self.ceiling[rows], self.observed[rows], self.freedom[rows], codes
        )


def largest_weights(codes: Matrix, n_parts: int) -> sparse.csr_array:
    """Each row's `n_parts` weights of the largest size."""
    if not sparse.issparse(codes) and n_parts < codes.shape[1]:
        least = np.partition(np.abs(codes), -n_parts, axis=1)[:, [-n_parts]]
        codes = np.where(np.abs(codes) >= least, codes, 0)
    codes = sparse.csr_array(codes)
    rows = np.repeat(np.arange(codes.shape[0]), np.diff(codes.indptr))
    order = np.lexsort((-np.abs(codes.data), rows))
    codes.data[order[np.arange(len(order)) - codes.indptr[rows] >= n_parts]] = 0
    codes.eliminate_zeros()
    return codes
