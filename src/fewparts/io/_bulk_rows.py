"""The middle of a long table, which is parsed in bulk once its two ends have shown the layout."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

N_FIRST_ROWS = 64  # more than the search for a header looks at
N_LAST_ROWS = 20


class Irregular(Exception):
    """The middle holds more than plain samples, so that every row needs a look of its own."""


class BulkRows(Protocol):
    after: int  # the number of the row above it
    n_rows: int

    def contains(self, text: str) -> bool: ...

    def read_into(
        self, X: np.ndarray, features: Sequence[int], texts: Sequence[int], width: int, decimal: str
    ) -> dict[int, np.ndarray]:
        """Fill `X` and return the columns `texts`, or raise `Irregular`, as for infinity."""
