"""Each pixel's features: its components, and those smoothed at several strengths up to edges."""

import math
from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np

from fewparts.core.checks import reciprocal
from fewparts.core.threads import map_blocks
from fewparts.scenes._compiled.recursion import recurse
from fewparts.scenes._components import N_GUIDES, Components
from fewparts.scenes._cube import Cube, Window

#: Each one's reach in pixels, and how many pixels further apart a usual difference sets two.
SMOOTHINGS = ((2.5, 0), (200, 30), (200, 10), (200, 3))
_PASSES = np.sqrt(3 / 63) * np.array([4, 2, 1])  # their reaches, which add up as variances
_TILE_SIDE, _MARGIN = 448, 128
_LAG, _MOST_PAIRS, _STEADYING = 3, 20_000, 0.05


def tiles_of(shape: tuple[int, int]) -> Iterator[Window]:
    ends = (np.linspace(0, n, -(-n // _TILE_SIDE) + 1).astype(int).tolist() for n in shape)
    return product(*([slice(*pair) for pair in pairwise(each)] for each in ends))  # type: ignore[return-value]


def features_in(cube: Cube, components: Components, tile: Window, n_threads: int) -> np.ndarray:
    """Rows × columns × features, with NaN for no data. The ground around the tile counts too."""
    rows, columns = (
        slice(max(x.start - _MARGIN, 0), min(x.stop + _MARGIN, n))
        for x, n in zip(tile, cube.shape, strict=True)
    )
    inside = tuple(
        slice(x.start - y.start, x.stop - y.start)
        for x, y in zip(tile, (rows, columns), strict=True)
    )
    image = components.of(cube, (rows, columns))
    coherent = image[..., image.shape[2] // 2 :][..., : components.n_coherent]
    guides, unit = coherent[..., :N_GUIDES], np.float32(components.edge_unit)
    edges = [np.square(np.diff(guides, axis=axis)).sum(axis=2) / unit for axis in (0, 1)]

    def smoothed(smoothing: tuple[float, float]) -> np.ndarray:
        (reach, strength), found = smoothing, np.nan_to_num(coherent)
        for rate in (-np.sqrt(2) / (reach * _PASSES)).tolist():
            # Nothing crosses a pixel without data.
            recurse(found, *(np.fmax(np.exp(rate * (1 + strength * x)), 0) for x in edges))
        return found[inside].copy()

    features = np.dstack([image[inside], *map_blocks(smoothed, SMOOTHINGS, n_threads)])
    features[np.isnan(features[..., 0])] = np.nan
    return features


def contrasts_of(smoothed: np.ndarray) -> np.ndarray:
    """Axes of the smoothed features along which a field's own variation is alike.

    That is how the more similar half of all pixels a few apart differ.
    """
    stride, width = math.isqrt(smoothed[..., 0].size // _MOST_PAIRS) + 1, smoothed.shape[2]
    pairs = (
        (x[_LAG::stride, ::stride] - x[:-_LAG:stride, ::stride]).reshape(-1, width)
        for x in (smoothed, smoothed.swapaxes(0, 1))
    )
    changes = np.concatenate(list(pairs), dtype=np.float64)
    changes = changes[np.abs(changes).sum(axis=1) > 0]  # and so not NaN
    if len(changes) < 2 * width:
        return np.eye(width)
    scale = reciprocal(np.nanstd(smoothed[::stride, ::stride], axis=(0, 1), dtype=np.float64))
    sizes = np.square(changes := changes * scale).sum(axis=1)
    changes = changes[sizes <= np.median(sizes)]
    variances, axes = np.linalg.eigh(changes.T @ changes / len(changes))
    return scale[:, None] * axes / np.sqrt(variances + _STEADYING * variances.mean() + 1e-30)


def with_contrasts(X: np.ndarray, contrasts: np.ndarray) -> np.ndarray:
    """Rows of features in float64, and after them the smoothed ones along those axes."""
    return np.hstack([X, X[:, -len(contrasts) :] @ contrasts])
