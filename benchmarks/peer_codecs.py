"""The peers of `compress`. Each takes an array and an error, and gives bytes and a decoder."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import imagecodecs
import numpy as np

from benchmarks.harness import THREADS

Coded = tuple[int, Callable[[], np.ndarray]]
Codec = Callable[[np.ndarray, float], Coded]
_LONGEST_PCA = 256


def _as_volume(X: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(X.reshape(-1, *X.shape[-2:]), np.float32)


def _sperr(X: np.ndarray, level: float, mode: str) -> Coded:
    volume = _as_volume(X)
    data = imagecodecs.sperr_encode(volume, level, mode, chunks=volume.shape, numthreads=THREADS)
    return len(data), lambda: imagecodecs.sperr_decode(data, numthreads=THREADS)


def sperr(X: np.ndarray, rmse: float) -> Coded:
    return _sperr(X, 20 * math.log10(float(np.ptp(X)) / rmse), "psnr")


def sperr_bounded(X: np.ndarray, bound: float) -> Coded:
    return _sperr(X, bound, "pwe")


def sz3(X: np.ndarray, bound: float) -> Coded:
    data = imagecodecs.sz3_encode(values := np.ascontiguousarray(X, np.float32), abs=bound)
    return len(data), lambda: imagecodecs.sz3_decode(data, values.shape, values.dtype)


def zfp(X: np.ndarray, bound: float) -> Coded:
    """Its tolerance moves in octaves, so the array is scaled instead."""
    data = imagecodecs.zfp_encode(_as_volume((X - X.mean()) / bound), 8, mode="a")
    return len(data), lambda: imagecodecs.zfp_decode(data) * bound + X.mean()


def pca_jpeg_2000(X: np.ndarray, rmse: float, axis: int) -> Coded:
    """The components above the error, in float16, and their planes as one irreversible stream."""
    moved = np.moveaxis(X, axis, -1)
    pixels = moved.reshape(-1, X.shape[axis]) - (means := moved.mean(axis=tuple(range(X.ndim - 1))))
    variances, axes = np.linalg.eigh(pixels.T @ pixels / len(pixels))
    axes = axes[:, variances >= min(rmse**2, variances[-1])].astype(np.float16).astype(float)
    scores = pixels @ np.linalg.pinv(axes).T
    unit = np.abs(scores).max() / (2**22 - 1)
    planes = np.rint(scores / unit).astype(np.int32).reshape(-1, moved.shape[-2], axes.shape[1])
    psnr = 20 * math.log10(2**23 * unit / rmse)
    options = {"codecformat": "j2k", "bitspersample": 23, "reversible": False, "mct": False}
    data = imagecodecs.jpeg2k_encode(planes, psnr, planar=False, numthreads=THREADS, **options)

    def decode() -> np.ndarray:
        found = imagecodecs.jpeg2k_decode(data, numthreads=THREADS).reshape(scores.shape)
        return np.moveaxis((unit * found @ axes.T + means).reshape(moved.shape), -1, axis)

    return len(data) + 2 * axes.size + 4 * means.size, decode


def peers_for(shape: tuple[int, ...]) -> Iterator[tuple[str, Codec]]:
    """PCA is tried along the first axis and the last."""
    yield from {"SPERR": sperr, "SZ3": sz3, "ZFP": zfp}.items()
    for axis in (0, len(shape) - 1):
        if shape[axis] <= _LONGEST_PCA:
            yield "PCA with JPEG 2000", partial(pca_jpeg_2000, axis=axis)
