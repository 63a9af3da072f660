"""What is done to each column before its variance is counted."""

import numpy as np

from fewparts.core.checks import reciprocal
from fewparts.core.errors import InputError
from fewparts.core.genotypes import COPIES, MISSING_CODE
from fewparts.preprocessing import Moments, Scaling

SCALINGS = ("standard", "none", "genotype")


def table_scaling(name: str, X: np.ndarray) -> Scaling:
    """From the observed values of `X`."""
    if name == "genotype":
        check_copies(X)
    moments = Moments.of(X)
    return _scaling(name, moments.mean, moments.deviation, moments.varies(X.dtype))


def genotype_scaling(name: str, counts: np.ndarray) -> Scaling:
    """From how often each variant has each code."""
    counts, copies = (np.delete(each, MISSING_CODE, axis=-1) for each in (counts, COPIES))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    mean = shares @ copies
    deviations = np.sqrt((shares * (copies - mean[:, None]) ** 2).sum(axis=1))
    return _scaling(name, mean, deviations, np.count_nonzero(counts, axis=1) > 1)


def _scaling(name: str, mean: np.ndarray, deviations: np.ndarray, varies: np.ndarray) -> Scaling:
    if not varies.any():
        raise InputError("Every column is constant, so the samples cannot be told apart.")
    if name == "genotype":
        deviations = np.sqrt(np.abs(mean * (1 - mean / 2)))  # 2f(1 - f), as the mean is 2f
    return Scaling(name, mean, reciprocal(varies * (1.0 if name == "none" else deviations)))


def check_copies(X: np.ndarray) -> None:
    if len(wrong := np.argwhere((X < 0) | (X > 2))):
        row, column = wrong[0]
        raise InputError(
            f"X[{row}, {column}] is {X[row, column]:g}, but a genotype counts from 0 to 2 copies "
            "of an allele; use NaN for a missing call."
        )
