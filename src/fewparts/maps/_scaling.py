"""What is done to each column before its variance is counted."""

from dataclasses import dataclass

import numpy as np

from fewparts.core.errors import InputError
from fewparts.core.genotypes import COPIES, MISSING_CODE

SCALINGS = ("standard", "none", "genotype")


@dataclass(frozen=True)
class ColumnScaling:
    """``z = (x - mean) * factor``. A column that is set aside as constant has factor zero."""

    mean: np.ndarray
    factor: np.ndarray

    @classmethod
    def of_table(cls, name: str, X: np.ndarray) -> "ColumnScaling":
        """From the observed values of `X`."""
        low, high = np.fmin.reduce(X), np.fmax.reduce(X)
        if name == "genotype":
            check_copies(X)
        varies, observed = high > low, ~np.isnan(X)
        n_observed = np.maximum(observed.sum(axis=0), 1)
        mean = X.sum(axis=0, where=observed, dtype=np.float64) / n_observed
        deviations = np.ones(len(mean))
        if name == "standard":
            span = np.where(varies, high.astype(np.float64) - low, 1)  # lest squares overflow
            centred = X - mean
            centred /= span
            squares = np.square(centred, out=centred).sum(axis=0, where=observed)
            deviations = span * np.sqrt(squares / n_observed)
        return cls._of(name, mean, deviations, varies)

    @classmethod
    def of_counts(cls, name: str, counts: np.ndarray) -> "ColumnScaling":
        """From how often each variant has each code."""
        counts, copies = (np.delete(each, MISSING_CODE, axis=-1) for each in (counts, COPIES))
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        mean = shares @ copies
        deviations = np.sqrt((shares * (copies - mean[:, None]) ** 2).sum(axis=1))
        return cls._of(name, mean, deviations, np.count_nonzero(counts, axis=1) > 1)

    @classmethod
    def _of(
        cls, name: str, mean: np.ndarray, deviations: np.ndarray, varies: np.ndarray
    ) -> "ColumnScaling":
        if not varies.any():
            raise InputError("Every column is constant, so the samples cannot be told apart.")
        if name == "genotype":
            deviations = np.sqrt(np.abs(mean * (1 - mean / 2)))  # 2f(1 - f), as the mean is 2f
        elif name == "none":
            deviations = np.ones(len(mean))
        return cls(mean, np.divide(1, deviations, out=np.zeros(len(mean)), where=varies))

    def apply(self, X: np.ndarray) -> np.ndarray:
        """A float64 copy. Centring comes before any product, so a large offset costs nothing."""
        Z = X - self.mean
        Z *= self.factor
        return Z

    def undo(self, Z: np.ndarray) -> np.ndarray:
        return self.mean + np.divide(Z, self.factor, out=np.zeros(Z.shape), where=self.factor > 0)


def check_copies(X: np.ndarray) -> None:
    if len(wrong := np.argwhere((X < 0) | (X > 2))):
        row, column = wrong[0]
        raise InputError(
            f"X[{row}, {column}] is {X[row, column]:g}, but a genotype counts from 0 to 2 copies "
            "of an allele; use NaN for a missing call."
        )
