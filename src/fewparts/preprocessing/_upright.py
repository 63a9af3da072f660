"""Setting a figure upright, in the middle of its image and at one size, by its ink's moments."""

import numpy as np

_HEIGHT, _WIDTH = 0.27, 0.22  # the ink's deviations afterwards, as shares of the image's sides
_STRETCH = 0.7  # how far the width is set by itself; in full, a 1 would become a blot


def upright(X: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, tuple[int, ...]]:
    """Less each image's background, and with a line around it, so that all ink has an edge."""
    from scipy.ndimage import map_coordinates

    ink = _ink(X, shape)
    places = _sources(ink)
    channels = [
        map_coordinates(x, places, order=1, mode="grid-constant") for x in np.moveaxis(ink, 3, 0)
    ]
    images = np.stack(channels, axis=3)
    return images.reshape(len(X), -1), images.shape[1:]


def put_back(amounts: np.ndarray, X: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Share an amount for each value of the upright images among the pixels that it came from."""
    _, lines, columns = np.rint(_sources(ink := _ink(X, shape))).astype(int)
    pixels = np.ravel_multi_index((lines, columns), shape[:2], mode="clip")
    own = np.broadcast_to(amounts.reshape(*pixels.shape[1:], -1).sum(axis=2), pixels.shape)
    totals = np.bincount(pixels.ravel(), own.ravel(), shape[0] * shape[1])
    return np.repeat(totals / (len(X) * ink.shape[3]), ink.shape[3])


def _ink(X: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    images = X.reshape(len(X), *shape[:2], -1).astype(np.float64)
    rims = np.concatenate([images[:, 0], images[:, -1], images[:, :, 0], images[:, :, -1]], axis=1)
    return images - np.median(rims, axis=1)[:, None, None]


def _sources(ink: np.ndarray) -> np.ndarray:
    """For each pixel of the upright images: the image, line and column that it comes from."""
    n_images, height, width, _ = ink.shape
    mass = np.abs(ink).sum(axis=3)
    mass /= np.maximum(mass.sum(axis=(1, 2), keepdims=True), 1e-300)

    def mean(values: np.ndarray) -> np.ndarray:
        return (mass * values).sum(axis=(1, 2), keepdims=True)

    lines, columns = np.ogrid[:height, :width]
    down, across = lines - (middle := mean(lines)), columns - (centre := mean(columns))
    tall = mean(down**2) + 1 / 12  # a pixel has a size of its own
    slant = mean(down * across) / tall
    wide = mean(across**2) - slant**2 * tall + 1 / 12
    steps_down = np.sqrt(tall) / (_HEIGHT * height)
    steps_across = (np.sqrt(wide) / (_WIDTH * width)) ** _STRETCH * steps_down ** (1 - _STRETCH)
    down = steps_down * (np.arange(-1, height + 1)[:, None] - (height - 1) / 2)
    across = steps_across * (np.arange(-1, width + 1) - (width - 1) / 2) + slant * down
    images = np.arange(n_images)[:, None, None]
    return np.array(np.broadcast_arrays(images, middle + down, centre + across))
