"""Accuracy on queries with pixels replaced by noise, or hidden by another photograph."""

import numpy as np
from PIL import Image
from sklearn.svm import SVC

from benchmarks.harness import SEEDS, Rows, data_path, yale_halves
from fewparts import SparseClassifier, SparseClassifierCV
from fewparts.io import read_samples


def with_noise(T: np.ndarray, share: float, X: np.ndarray, seed: int) -> np.ndarray:
    """Exactly that share of each row becomes uniform over the range of `X`."""
    random = np.random.default_rng(seed)
    replaced = random.random(T.shape).argsort(axis=1) < round(share * T.shape[1])
    return np.where(replaced, random.uniform(X.min(), X.max(), T.shape), T)


def wrights_protocol() -> Rows:
    with np.load(data_path("faces/YaleB_96x84.npz")) as faces:
        images, y, angle = faces["X"].astype(float), faces["y"], faces["angle"]
    train, test = angle < 25.5, (angle >= 25.5) & (angle < 52)
    rows = images.reshape(len(y), -1)
    queries = {
        f"{share:.0%} noise": with_noise(rows[test], share, rows[train], SEEDS[0])
        for share in (0, 0.5, 0.7, 0.8, 0.9)
    }
    hidden, random = images[test], np.random.default_rng(SEEDS[0])
    side = round((0.3 * rows.shape[1]) ** 0.5)
    block = Image.open(data_path("images/chelsea.png")).convert("L").resize((side, side))
    for image in hidden:
        top, left = random.integers(np.array(image.shape) - side + 1)
        image[top : top + side, left : left + side] = block
    queries["30% hidden"] = hidden.reshape(len(hidden), -1)

    model = SparseClassifier(robust=True).fit(rows[train], y[train])
    plain = SparseClassifier().fit(rows[train], y[train])
    for name, T in queries.items():
        yield (
            f"Yale B 96×84, new lighting, {name}, `robust=True`",
            f"{model.score(T, y[test]):.1%}",
            f"without repair {plain.score(T, y[test]):.1%}",
        )


def usps_draw(seed: int) -> list[np.ndarray]:
    """350 training and 350 test images of each digit, from both files."""
    parts = [read_samples(data_path("digits/usps.h5"), variable=part) for part in ("train", "test")]
    X, y = np.vstack([part.X for part in parts]), np.concatenate([part.y for part in parts])
    random = np.random.default_rng(seed)
    drawn = np.array([random.permutation(np.flatnonzero(y == digit))[:700] for digit in range(10)])
    train, test = drawn[:, :350].ravel(), drawn[:, 350:].ravel()
    return [X[train].astype(float), X[test].astype(float), y[train], y[test]]


def unasked_repair() -> Rows:
    for name, draw, share in [
        ("Yale B half splits", yale_halves, 0.5),
        ("USPS 350 + 350", usps_draw, 0.3),
    ]:
        scores = []
        for seed in SEEDS:
            X, T, y, t = draw(seed)
            T, top = with_noise(T, share, X, seed), X.max()
            scores.append(
                [
                    SparseClassifierCV().fit(X, y).score(T, t),
                    SVC(kernel="precomputed").fit(X @ X.T / top**2, y).score(T @ X.T / top**2, t),
                ]
            )
        factor = 1 / 255 if top > 1 else 255
        change = SparseClassifierCV().fit(X * factor, y).score(T * factor, t) - scores[-1][0]
        ours, svm = np.mean(scores, axis=0)
        yield (
            f"{name}, {share:.0%} noise, `SparseClassifierCV()`",
            f"{ours:.1%}",
            f"linear SVM {svm:.1%}; {100 * change:+.1f} points between 0-255 and 0-1 in one split",
        )
