"""The axes of spectra: in the names of columns, and from one to another."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from fewparts.core.checks import as_dense
from fewparts.core.options import option
from fewparts.core.text import listing
from fewparts.io._cells import as_float
from fewparts.io._source import Source
from fewparts.io.schema._names import in_series

_UNIT = r"nm|[uµμ]m|cm\^?-1|1/cm|ppm|m/?z"
_WAVELENGTH = re.compile(
    rf"(?i)(?:(?:[xwar]|wl|wn|abs|nir|band|wave(?:length|number)?|{_UNIT})[ _.]?)?"
    rf"(-?\d+(?:[.,]\d+)?(?:e[+-]?\d+)?)[ _]?(?:{_UNIT})?"
)
_THOUSANDS_MARK = re.compile(r"(?<=(?<![\d.,])[1-9])[,.\s](?=\d{3}(?!\d))")
_WIDEST_GAP, _ROUNDING = 5.05, 1e-3  # in steps of the axis that is wanted


def axis_values(names: Sequence[str]) -> np.ndarray:
    """The number in each name such as 400, X400, 400 nm or 1,100, and NaN for the others."""
    values, text = _numbers_in(names), "\0".join(names)
    if not (mark := _THOUSANDS_MARK.search(text)) or (mark[0] == "." and not (values >= 100).any()):
        return values
    whole = _numbers_in(_THOUSANDS_MARK.sub("", text).split("\0"))
    return values if (whole < 100).any() or len(whole) != len(names) else whole


def _numbers_in(names: Sequence[str]) -> np.ndarray:
    return np.array([as_float(x[1]) if x else np.nan for x in map(_WAVELENGTH.fullmatch, names)])


def wavelengths(names: Sequence[str]) -> tuple[float, ...]:
    """The axis of a spectrum, if that is what all the names are."""
    if len(names) < 5 or np.isnan(axis_values(names[:5])).any():
        return ()
    axis = axis_values(names).tolist()
    return as_axis(axis) if _could_be_axis(axis) else ()


def as_axis(values: Sequence[float]) -> tuple[float, ...]:
    """Empty unless they rise or fall by steps that change slowly, as a list of peaks does not."""
    steps = [b - a for a, b in pairwise(values)]
    is_ordered = all(0 < x < math.inf for x in steps) or all(-math.inf < x < 0 for x in steps)
    is_even = is_ordered and sum(0.5 <= a / b <= 2 for a, b in pairwise(steps)) > 0.6 * len(steps)
    return tuple(map(float, values)) if is_even else ()


def words_among_wavelengths(names: Sequence[str]) -> list[int]:
    """The positions of the few names that stand apart from the axis of a spectrum."""
    is_word = np.isnan(values := axis_values(names))
    axis = values[~is_word].tolist()
    if not max(5, len(names) / 2) <= len(axis) < len(names) or not _could_be_axis(axis):
        return []
    return np.flatnonzero(is_word & ~np.array(in_series(names))).tolist()


def _could_be_axis(axis: list[float]) -> bool:
    # Columns that are only numbered, times from 0, years and dates may stand beside anything.
    low, high, are_whole = min(axis), max(axis), not any(value % 1 for value in axis)
    is_calendar = (low >= 1800 and high <= 2100) or low > 100_000
    is_numbering = axis[0] == 0 or (are_whole and (low < 40 or is_calendar))
    is_ordered = not 0.1 < sum(a < b for a, b in pairwise(axis)) / (len(axis) - 1) < 0.9
    return is_ordered and not is_numbering and (low >= 100 or len(axis) >= 50)


def described_axis(axis: np.ndarray) -> str:
    return f"{len(axis)} points from {axis[0]:g} to {axis[-1]:g}"


class Interpolation:
    """Linear, from an `own` axis in any order onto one that it must cover."""

    def __init__(self, own: np.ndarray, axis: np.ndarray, whose: str, source: Source) -> None:
        order, spacing = np.argsort(own, kind="stable"), np.abs(np.diff(axis))
        points, step = own[order], np.fmin(np.r_[np.nan, spacing], np.r_[spacing, np.nan])
        high = np.searchsorted(points, axis - _ROUNDING * step).clip(0, len(points) - 1)
        low = np.maximum(high - 1, 0)
        gap = points[high] - points[low]
        # A point that is there, or lies just beyond an end or in a gap, has only its nearest.
        is_single = (points[high] <= axis + _ROUNDING * step) | (gap > _WIDEST_GAP * step)
        is_single |= high == 0
        nearest = np.where(np.abs(points[high] - axis) <= np.abs(points[low] - axis), high, low)
        low, high = (np.where(is_single, nearest, side) for side in (low, high))
        if len(bare := axis[is_single & (np.abs(points[nearest] - axis) > 0.99 * step)]):
            raise source.error(
                f"its axis ({described_axis(own)}) does not cover {whose} ({described_axis(axis)}):"
                f" it has no points near {listing((f'{x:g}' for x in bare), 5)}; measure the same "
                f"range in the same unit, or train on a part of it with {option('columns')}"
            )
        self.low, self.high = order[low], order[high]
        self.weights = np.where(is_single, 0, axis - points[low]) / np.where(is_single, 1, gap)

    def __call__(self, X: Any) -> np.ndarray:
        below, above = (as_dense(X).take(side, axis=-1) for side in (self.low, self.high))
        return below + (above - below) * self.weights.astype(X.dtype)
