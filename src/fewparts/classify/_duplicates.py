"""Finding rows that are the same, and settling their labels where those disagree."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewparts.core.checks import Matrix

_TOLERANCE = 1e-13


def first_duplicates(unit: Matrix) -> np.ndarray:
    """For each of these unit rows, the first row that equals it up to rounding."""
    sets = np.zeros(unit.shape[0], np.int64)
    for seed in range(2):  # rows that agree along two random directions are equal
        keys = np.random.default_rng(seed).normal(size=unit.shape[1])
        keys = unit @ keys if sparse.issparse(unit) else np.einsum("ij,j->i", unit, keys)
        order = np.lexsort((keys, sets))
        is_new = (np.diff(sets[order]) != 0) | (np.diff(keys[order]) > _TOLERANCE)
        sets[order] = np.concatenate([[0], np.cumsum(is_new)])
    return np.unique(sets, return_index=True)[1][sets]


@dataclass(frozen=True)
class Votes:
    """Pursuit would take the first of equal atoms, so only their majority may be taken."""

    outvoted: np.ndarray
    agreement: np.ndarray  # per atom: the smoothed share of its set's majority, or one if all agree

    @classmethod
    def count(cls, unit: Matrix, class_of_row: np.ndarray) -> "Votes | None":
        """None if no equal rows have different labels."""
        first = first_duplicates(unit)
        if np.array_equal(class_of_row[first], class_of_row):
            return None
        tally = sparse.csr_array((np.ones(len(first)), (first, class_of_row)))
        total, most = tally.sum(axis=1)[first], tally.max(axis=1).toarray().ravel()[first]
        agreement = np.where(most < total, (most + 1) / (total + 2), 1)
        return cls(class_of_row != tally.argmax(axis=1)[first], agreement)

    def ceiling(self, codes: Matrix) -> np.ndarray:
        """The highest probability that each code's atoms can vouch for."""
        sizes = abs(codes)
        return 1 - sizes @ (1 - self.agreement) / np.maximum(sizes.sum(axis=1), 1e-300)
