"""Settling the labels of equal rows, where those disagree."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewparts.core.checks import Matrix
from fewparts.selection import first_duplicates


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
