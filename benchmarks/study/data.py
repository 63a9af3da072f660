"""The study's data sets, and the seeded draws from them."""

from functools import cache
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import train_test_split

from benchmarks.harness import data_path, yale_halves
from fewparts.io import read_samples

DIGITS_PER_CLASS = 350
SHAPES = {"faces": (32, 32), "digits": (16, 16)}


class Draw(NamedTuple):
    train: np.ndarray
    test: np.ndarray
    train_labels: np.ndarray
    test_labels: np.ndarray


def draw(data: str, seed: int) -> Draw:
    if data == "faces":
        return Draw(*yale_halves(seed))
    X, y = _usps()
    random = np.random.default_rng(seed)
    rows = [random.permutation(np.flatnonzero(y == digit)) for digit in np.unique(y)]
    chosen = np.array([each[: 2 * DIGITS_PER_CLASS] for each in rows])
    train, test = (half.ravel() for half in np.hsplit(chosen, 2))
    return Draw(X[train], X[test], y[train], y[test])


def lit_faces(seed: int, trained_below: float | None = None) -> tuple[Draw, np.ndarray]:
    """A draw and its test images' lighting angles: a half split, or else a split by angle."""
    X, y, angles = _yale_with_angles()
    if trained_below is None:
        rows = np.arange(len(y))
        train, test = train_test_split(rows, train_size=0.5, stratify=y, random_state=seed)
    else:
        train, test = angles < trained_below, angles >= trained_below
    return Draw(X[train], X[test], y[train], y[test]), angles[test]


@cache
def _usps() -> tuple[np.ndarray, np.ndarray]:
    """Both files, as the training file alone has too few eights."""
    parts = [read_samples(data_path("digits/usps.h5"), variable=name) for name in ("train", "test")]
    return np.vstack([part.X for part in parts], dtype=float), np.hstack([part.y for part in parts])


@cache
def _yale_with_angles() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Averaged over 3×3 blocks to 32×28, near the size of the faces in the other panels."""
    with np.load(data_path("faces/YaleB_96x84.npz")) as faces:
        small = faces["X"].reshape(-1, 32, 3, 28, 3).mean(axis=(2, 4))
        return small.reshape(len(small), -1), faces["y"], faces["angle"]
