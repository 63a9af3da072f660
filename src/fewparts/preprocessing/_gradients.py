"""Where an image has edges of each direction."""

import numpy as np

from fewparts.core.threads import split

_N_DIRECTIONS = 12
_POOLING = 0.45  # the Gaussian's deviation, in cells
_BLOCK_PIXELS = 2**15


def gradient_features(X: np.ndarray, shape: tuple[int, ...], grid: int) -> np.ndarray:
    """The root of each direction's pooled strength, in up to `grid` × `grid` cells."""
    down, across = (_pooling(side, grid) for side in shape[:2])
    features = np.empty((len(X), len(down) * _N_DIRECTIONS * len(across)))
    for rows in split(len(X), _BLOCK_PIXELS // X.shape[1], 1):
        strengths = _strengths(X[rows], shape)
        pooled = down @ strengths.reshape(len(strengths), shape[0], -1)
        features[rows] = (pooled.reshape(-1, shape[1]) @ across.T).reshape(len(strengths), -1)
    return np.sqrt(features, out=features)


def spread_over_pixels(
    amounts: np.ndarray, X: np.ndarray, shape: tuple[int, ...], grid: int
) -> np.ndarray:
    """Share each feature's amount among the pixels, by what they add to it in the images `X`."""
    down, across = (_pooling(side, grid) for side in shape[:2])
    blocks = split(len(X), _BLOCK_PIXELS // X.shape[1], 1)
    strengths = sum(_strengths(X[rows].astype(float), shape).sum(axis=0) for rows in blocks)
    pooled = np.einsum("ay,ydx,bx->adb", down, strengths, across, optimize=True)
    rates = amounts.reshape(pooled.shape) / np.maximum(pooled, 1e-300)
    shares = np.einsum("ay,adb,bx->ydx", down, rates, across, optimize=True) * strengths
    n_channels = X.shape[1] // (shape[0] * shape[1])
    return np.repeat(shares.sum(axis=1).ravel() / n_channels, n_channels)


def _pooling(side: int, grid: int) -> np.ndarray:
    n_cells = min(grid, side)
    distances = (np.arange(side) + 0.5) * n_cells / side - (np.arange(n_cells)[:, None] + 0.5)
    return np.exp(-0.5 * (distances / _POOLING) ** 2)


def _strengths(X: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """By image, line, direction and column. Sobel's gradient is shared by the two nearest."""
    height, width = shape[:2]
    images = np.pad(X.reshape(len(X), height, width, -1), [(0, 0), (1, 1), (1, 1), (0, 0)], "edge")
    down, across = images[:, 2:] - images[:, :-2], images[:, :, 2:] - images[:, :, :-2]
    down = down[:, :, 2:] + 2 * down[:, :, 1:-1] + down[:, :, :-2]
    across = across[:, 2:] + 2 * across[:, 1:-1] + across[:, :-2]
    turns = (np.arctan2(down, across) / (2 * np.pi) + 1) * _N_DIRECTIONS
    lengths, lower = np.abs(across + 1j * down), turns.astype(int)  # np.hypot is not vectorised
    upper_part = (turns - lower) * lengths
    totals = np.zeros(len(X) * height * _N_DIRECTIONS * width)
    pixels = np.arange(0, len(totals), _N_DIRECTIONS * width)[:, None] + np.arange(width)
    starts = np.arange(2 * _N_DIRECTIONS) % _N_DIRECTIONS * width
    for own, part in ((starts, lengths - upper_part), (starts[1:], upper_part)):
        places = own.take(lower, mode="clip") + pixels.reshape(len(X), height, width, 1)
        np.add.at(totals, places.ravel(), part.ravel())
    return totals.reshape(len(X), height, _N_DIRECTIONS, width)
