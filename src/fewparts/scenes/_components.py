"""A cube's principal components, and its minimum noise fraction (Green and others 1988).

The second are in units of their noise. They take fine texture for noise, which the first keep.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import linalg

from fewparts.core.errors import InputError
from fewparts.scenes._cube import Cube, Window

MOST_COMPONENTS, N_GUIDES = 20, 8
_WINDOW_SIDE, _MOST_WINDOWS = 48, 7  # down and across
#: A band is left out if more than this share of the pixels with data lack it.
_MOST_MISSING = 0.05
_CHANCE, _SURELY_COHERENT = 2.0, 2.0
_STEADYING = 1e-7  # of a band's variance, since bands may repeat one another


@dataclass(frozen=True)
class Components:
    bands: np.ndarray  # those that are used
    mean: np.ndarray
    loadings: np.ndarray  # for each used band: the principal components, then as many of the others
    n_coherent: int  # the leading components in which neighbours are more alike than by chance
    edge_unit: float  # the usual squared distance between neighbours in the guiding components

    @classmethod
    def learn(cls, cube: Cube) -> "Components":
        """From windows all over the scene. The noise is what neighbouring pixels differ by."""
        windows = _windows(cube.shape)
        bands, mean = _good_bands([cube[window] for window in _thinned(windows)])
        scatter, noise = np.zeros((2, len(bands), len(bands)))
        n_pixels = n_pairs = 0
        for window in windows:
            centred = cube[window][..., bands] - mean
            pixels, changes = _complete(centred), _changes(centred)
            scatter, noise = scatter + pixels.T @ pixels, noise + changes.T @ changes
            n_pixels, n_pairs = n_pixels + len(pixels), n_pairs + len(changes)
        if not n_pairs:
            raise InputError("The cube has no two neighbouring pixels with data; check its gaps.")
        scatter, noise = scatter / n_pixels, noise / (2 * n_pairs)
        units = 1 / np.sqrt(scatter.diagonal() + 1e-300)
        principal = units[:, None] * linalg.eigh(scatter * units * units[:, None])[1]
        noise[np.diag_indices(len(bands))] += _STEADYING * scatter.diagonal() + 1e-300
        ratios, loadings = linalg.eigh(scatter, noise)
        principal, loadings = (x[:, ::-1][:, :MOST_COMPONENTS] for x in (principal, loadings))
        # Smoothed noise marks each place as its own, which a classifier would learn by heart.
        edge = np.quantile(ratios, 0.25) * (1 + _CHANCE * np.sqrt(len(bands) / n_pixels))
        n_coherent = int(np.clip(np.sum(ratios > min(edge, _SURELY_COHERENT)), 1, MOST_COMPONENTS))
        guides = cls(bands, mean, loadings[:, : min(n_coherent, N_GUIDES)], 0, 1.0)
        edges = np.concatenate(
            [np.square(_changes(guides.of(cube, x))).sum(axis=1) for x in _thinned(windows)]
        )
        edges = edges[edges > 0]  # a scene that was enlarged repeats its pixels
        edge_unit = float(np.median(edges)) if len(edges) else 1.0
        return cls(bands, mean, np.hstack([principal, loadings]), n_coherent, edge_unit)

    def of(self, cube: Cube, window: Window) -> np.ndarray:
        """NaN where a pixel lacks any of the bands."""
        found = []
        for strip in cube.strips(window):
            spectra = strip.reshape(-1, cube.n_bands)
            spectra = spectra if len(self.bands) == cube.n_bands else spectra[:, self.bands]
            spectra -= self.mean.astype(strip.dtype)
            with np.errstate(over="ignore", invalid="ignore"):
                scores = np.clip(spectra @ self.loadings.astype(strip.dtype), -1e9, 1e9)
            found.append(scores.astype(np.float32).reshape(*strip.shape[:2], -1))
        return np.concatenate(found)


def _windows(shape: tuple[int, int]) -> list[Window]:
    def along(length: int) -> list[slice]:
        edges = np.linspace(0, length, min(-(-length // _WINDOW_SIDE), _MOST_WINDOWS) + 1).astype(
            int
        )
        starts = np.maximum((edges[:-1] + edges[1:] - _WINDOW_SIDE) // 2, edges[:-1])
        return [
            slice(a, min(a + _WINDOW_SIDE, b))
            for a, b in zip(starts.tolist(), edges[1:].tolist(), strict=True)
        ]

    return list(product(along(shape[0]), along(shape[1])))


def _thinned(windows: list[Window]) -> list[Window]:
    """A few rows of each."""
    return [
        (slice(rows.start, min(rows.start + 8, rows.stop)), columns) for rows, columns in windows
    ]


def _good_bands(parts: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Those that vary and are seldom missing, and their means."""
    spectra = np.concatenate([part.reshape(-1, part.shape[2]) for part in parts])
    spectra = spectra[~np.isnan(spectra).all(axis=1)]
    missing = np.isnan(spectra).sum(axis=0)
    varies = np.fmax.reduce(spectra, initial=-np.inf) > np.fmin.reduce(spectra, initial=np.inf)
    if not varies.any():
        raise InputError("The cube has no band that varies; check its values and its fill value.")
    bands = np.flatnonzero(
        varies & (missing <= missing[varies].min() + _MOST_MISSING * len(spectra))
    )
    return bands, np.ravel(np.nanmean(spectra[:, bands], axis=0, dtype=np.float64))


def _complete(image: np.ndarray) -> np.ndarray:
    pixels = image.reshape(-1, image.shape[2])
    return pixels[~np.isnan(pixels.sum(axis=1))]


def _changes(image: np.ndarray) -> np.ndarray:
    return np.concatenate([_complete(np.diff(image, axis=axis)) for axis in (0, 1)])
