"""Telling images and spectra from tables, by how alike the columns at each distance are."""

import math
from functools import cache
from typing import Any, Literal

import numpy as np

from fewparts.core.checks import Matrix, as_dense, reciprocal
from fewparts.core.errors import InputError
from fewparts.core.text import dimensions

#: Of a sample: (height, width), (height, width, channels), or the kind of a flat row.
Shape = tuple[int, ...] | Literal["spectrum", "table"]

_PROBED_CELLS, _PROBED_ROWS = 2**17, (24, 256)
_LEAST_SIDE, _LEAST_CHANNELS = 5, 16
_LEAST_GAIN = 0.1  # images reached 0.29 and more, and all else 0.01
_SMOOTH = 0.4  # the distance between neighbouring columns, over that between remote ones


def recognised_shape(X: Matrix, shape: Any = "auto") -> Shape:
    """The `shape` if it is given and suits the rows, which are complete; or else a guess."""
    if not (isinstance(shape, str) and shape == "auto"):
        return _checked(shape, X.shape[1])
    if not _LEAST_CHANNELS <= X.shape[1] <= 2**22 or is_mostly_empty(X):
        return "table"
    rows = _some_rows(X)
    lengths = np.linalg.norm(rows - np.median(rows, axis=0), axis=1)
    rows = rows[lengths <= (4 * np.median(lengths) or np.inf)]  # one ruined scan would drown all
    standard = _standard(rows)
    # Among photographs, differences of brightness can drown all else.
    image = _image_shape(standard) or _image_shape(_standard(rows - rows.mean(axis=1)[:, None]))
    return image or ("spectrum" if _are_smooth(rows, standard) else "table")


def is_mostly_empty(X: Matrix) -> bool:
    """Large and sparse, as counts of words are: under a hundredth of its cells are stored."""
    return bool(X.shape[0] * X.shape[1] > max(100 * X.size, 2**21))


def are_counts(X: Matrix) -> bool:
    """Whether logarithms make sense: no value is negative, or the tail is far longer above."""
    rows = _some_rows(X)
    low, middle, high = np.quantile(rows, [0.01, 0.5, 0.99])
    return bool(rows.max() > 0 and (low >= 0 or (middle > 0 and high > -3 * low)))


def shape_text(shape: Shape) -> str:
    return shape if isinstance(shape, str) else dimensions(shape)


def _checked(shape: Any, n_features: int) -> Shape:
    if isinstance(shape, str) and shape in ("spectrum", "table"):
        return "spectrum" if shape == "spectrum" else "table"
    is_sequence = isinstance(shape, tuple | list) and len(shape) in (2, 3)
    if not is_sequence or not all(
        isinstance(side, int | np.integer) and side > 0 for side in shape
    ):
        raise InputError(
            "shape must be (height, width), (height, width, channels), 'spectrum', 'table' or "
            f"'auto', not {shape!r}."
        )
    sides = tuple(map(int, shape))
    if math.prod(sides) != n_features:
        raise InputError(
            f"shape={sides} is {math.prod(sides)} values, but the rows have {n_features}."
        )
    return sides


def _some_rows(X: Matrix) -> np.ndarray:
    n_rows = min(np.clip(_PROBED_CELLS // X.shape[1], *_PROBED_ROWS), X.shape[0])
    rows = as_dense(X[np.linspace(0, X.shape[0] - 1, n_rows).astype(int)]).astype(np.float64)
    return rows / (np.abs(rows).max() or 1)


def _standard(rows: np.ndarray) -> np.ndarray:
    centred = rows - rows.mean(axis=0)
    return centred * reciprocal(np.linalg.norm(centred, axis=0))


def _correlations(standard: np.ndarray, lag: int) -> np.ndarray:
    """Of each column with the one `lag` further; NaN where either is constant."""
    products = np.einsum("ij,ij->j", standard[:, lag:], standard[:, :-lag])
    return np.where(products == 0, np.nan, products)


def _mean(values: np.ndarray) -> float:
    return float(np.nansum(values) / max(np.isfinite(values).sum(), 1))


def _image_shape(standard: np.ndarray) -> tuple[int, ...] | None:
    """A pixel is more like the one below it than like those half a line away."""
    n_features = standard.shape[1]
    alike = cache(lambda lag: _mean(_correlations(standard, lag)))
    gains = {
        width: alike(width) - max(alike(width // 2), alike(3 * width // 4 - 1))
        for width in range(_LEAST_SIDE, n_features // _LEAST_SIDE + 1)
        if not n_features % width and 1 / 16 <= width**2 / n_features <= 16
        if alike(width) >= max(alike(width - 1), alike(width + 1))
    }
    width = max(gains, key=gains.__getitem__, default=0)
    if not width or gains[width] < _LEAST_GAIN + 4 / math.sqrt(standard.size):
        return None
    if not width % 3:  # within a pixel of three colours, the steps are unlike that to the next
        near = _correlations(standard, 1)
        near[width - 1 :: width] = np.nan  # from the end of a line to the start of the next
        steps = [1 - _mean(near[phase::3]) for phase in range(3)]
        if steps[2] > 1.3 * max(steps[:2]) or alike(3) > alike(2) + 0.05:
            return n_features // width, width // 3, 3
    return (n_features // width, width) if alike(1) > alike(width // 2) else None


def _are_smooth(rows: np.ndarray, standard: np.ndarray) -> bool:
    """The samples vary smoothly or, under noise, have a smooth mean that no sorting explains."""
    n_features = rows.shape[1]
    near, *far = (
        1 - _mean(_correlations(standard, lag)) for lag in (1, n_features // 7, n_features // 3)
    )
    mean = rows.mean(axis=0)
    is_sorted = abs(np.corrcoef(mean.argsort().argsort(), np.arange(n_features))[0, 1]) > 0.9
    is_mean_smooth = np.square(np.diff(mean)).mean() < 0.1 * _SMOOTH * 2 * mean.var()
    return near < _SMOOTH * max(far) - 1e-9 or bool(is_mean_smooth and not is_sorted)
