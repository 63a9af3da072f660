"""What is done to each feature before samples are compared."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from fewparts.core.checks import (
    MAX_DENSE_CELLS,
    Matrix,
    as_dense,
    check_choice,
    may_be_dense,
    reciprocal,
)
from fewparts.core.errors import InputError
from fewparts.preprocessing._moments import Moments

SCALINGS = ("none", "sqrt", "shift", "shift-sqrt", "center", "standard")


@dataclass(frozen=True)
class Scaling:
    """Each feature becomes ``(x - offset) * factor``, and then perhaps the signed root of that.

    A feature that is set aside as constant has the factor zero.
    Centred rows get one more feature, `anchor`, as long as a typical row. Without it, unit length
    would erase how far a row lies from the mean.
    """

    name: str
    offset: Any = None  # like `factor`, an array with an entry for each feature, or None
    factor: Any = None
    anchor: float | None = None

    @classmethod
    def learn(cls, name: str, X: Matrix) -> "Scaling":
        """Learn the scaling `name` from the observed values of `X`."""
        check_choice(name, "scaling", SCALINGS)
        if name in ("none", "sqrt"):
            return cls(name)
        if not may_be_dense(X):
            raise InputError(
                f"scaling={name!r} would fill in {X.shape[0]:,} × {X.shape[1]:,} sparse values, "
                f"and the limit is {MAX_DENSE_CELLS:,}; use 'none' or 'sqrt'."
            )
        if name in ("shift", "shift-sqrt"):
            least = np.nan_to_num(np.fmin.reduce(as_dense(X), axis=None))
            return cls(name, np.full(X.shape[1], least, np.float64))
        moments = Moments.of(X)
        deviation = moments.deviation
        unit = deviation if name == "standard" else deviation.max()
        factor = reciprocal(moments.varies(X.dtype) * unit)
        return cls(name, moments.mean, factor, float(np.linalg.norm(deviation * factor)) or 1.0)

    def apply(self, X: Matrix) -> Matrix:
        """The scaled rows; NaN stays NaN. `X` itself if there is nothing to do."""
        if self.offset is not None:  # before any product, so that a large offset costs no digits
            whole = np.empty((X.shape[0], len(self.offset) + (self.anchor is not None)))
            X = np.subtract(as_dense(X), self.offset, out=whole[:, : len(self.offset)])
            if self.factor is not None:
                X *= self.factor
            if self.anchor is not None:
                whole[:, -1] = self.anchor
            return self._transformed(whole)
        if sparse.issparse(X):
            values = X.data if self.factor is None else X.data * self.factor[X.indices]
            return sparse.csr_array((self._transformed(values), X.indices, X.indptr), X.shape)
        return self._transformed(X if self.factor is None else X * self.factor)

    def _transformed(self, values: np.ndarray) -> np.ndarray:
        if self.name not in ("sqrt", "shift-sqrt"):
            return values
        roots = np.abs(values, dtype=np.float64)
        return np.copysign(np.sqrt(roots, out=roots), values, out=roots)

    def undo(self, scaled: np.ndarray) -> np.ndarray:
        """The rows in the data's own units. A feature that was set aside gets its constant."""
        X = scaled if self.anchor is None else scaled[:, :-1]
        if self.factor is not None:
            X = X * reciprocal(self.factor)
        if self.name in ("sqrt", "shift-sqrt"):
            X = X * abs(X)
        return X if self.offset is None else X + self.offset


def distinct_scalings(X: Matrix) -> tuple[str, ...]:
    """The scalings that are possible for `X` and differ on it."""
    if not may_be_dense(X):
        return ("none", "sqrt")
    return tuple(name for name in SCALINGS if X.min() != 0 or not name.startswith("shift"))
