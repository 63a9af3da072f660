"""What is done to features before rows are brought to unit length."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewparts.core.checks import (
    MAX_DENSE_CELLS,
    Matrix,
    as_dense,
    check_choice,
    has_missing,
    may_be_dense,
)
from fewparts.core.errors import InputError
from fewparts.core.rows import reciprocal, unit_rows

SCALINGS = ("none", "sqrt", "shift", "shift-sqrt", "center", "standard")


@dataclass(frozen=True)
class Scaling:
    """A scaling with what it learned from the training data.

    Centred rows get one more feature, `anchor`, as long as a typical row. Without it, unit length
    would erase how far a row lies from the mean.
    """

    name: str
    offset: np.ndarray | None = None
    factor: np.ndarray | None = None
    anchor: float | None = None

    @classmethod
    def learn(cls, name: str, X: Matrix) -> "Scaling":
        """Learn the scaling `name` from `X`, which has no missing value."""
        check_choice(name, "scaling", SCALINGS)
        if name in ("none", "sqrt"):
            return cls(name)
        if not may_be_dense(X):
            raise InputError(
                f"scaling={name!r} would fill in {X.shape[0]:,} × {X.shape[1]:,} sparse values, "
                f"and the limit is {MAX_DENSE_CELLS:,}; use 'none' or 'sqrt'."
            )
        if name in ("shift", "shift-sqrt"):
            return cls(name, np.full(X.shape[1], X.min(), np.float64))
        X = as_dense(X)
        mean = X.mean(axis=0, dtype=np.float64)
        spread = unit_rows((X - mean).T)[1] / np.sqrt(len(X))
        # A column that varies only by rounding would become noise as loud as any feature.
        varies = np.ptp(X, axis=0) > 4 * np.finfo(np.result_type(X, np.float32)).eps * np.abs(mean)
        factor = reciprocal(varies * (spread if name == "standard" else spread.max()))
        return cls(name, mean, factor, float(np.linalg.norm(spread * factor)) or 1.0)

    def apply(self, X: Matrix) -> Matrix:
        """The scaled rows; NaN stays NaN. `X` itself if there is nothing to do."""
        if self.offset is not None:
            X = as_dense(X) - self.offset
        if self.name in ("sqrt", "shift-sqrt"):
            X = _signed_root(X)
        if self.factor is not None:
            X *= self.factor
        return X if self.anchor is None else np.column_stack([X, np.full(len(X), self.anchor)])

    def undo(self, scaled: np.ndarray) -> np.ndarray:
        """The rows in the data's own units. A feature that was set aside gets its constant."""
        X = scaled if self.anchor is None else scaled[:, :-1]
        if self.factor is not None:
            X = X * reciprocal(self.factor)
        if self.name in ("sqrt", "shift-sqrt"):
            X = X * np.abs(X)
        return X if self.offset is None else X + self.offset


def distinct_scalings(X: Matrix) -> tuple[str, ...]:
    """The scalings that are possible for `X` and differ on it."""
    if not may_be_dense(X):
        return ("none", "sqrt")
    return tuple(name for name in SCALINGS if X.min() != 0 or not name.startswith("shift"))


def feature_means(X: Matrix) -> np.ndarray:
    """Each feature's mean over the rows that have it, or zero if none does."""
    gaps = (X != X).sum(axis=0)
    totals = filled(X, np.zeros(X.shape[1])).sum(axis=0, dtype=np.float64)
    return totals / np.maximum(X.shape[0] - gaps, 1)


def filled(X: Matrix, values: np.ndarray | None = None) -> Matrix:
    """`X` with each NaN replaced by its feature's entry of `values`, by default its mean."""
    if not has_missing(X, "X"):
        return X
    values = feature_means(X) if values is None else values
    if not sparse.issparse(X):
        return np.where(np.isnan(X), values, X)
    data = np.where(np.isnan(X.data), values[X.indices], X.data)
    return sparse.csr_array((data, X.indices, X.indptr), X.shape)


def _signed_root(X: Matrix) -> Matrix:
    if sparse.issparse(X):
        return sparse.csr_array((_signed_root(X.data), X.indices, X.indptr), X.shape)
    roots = np.abs(X, dtype=np.float64)
    return np.copysign(np.sqrt(roots, out=roots), X, out=roots)
