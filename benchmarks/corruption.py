"""Accuracy on queries with pixels replaced by noise, or hidden by another photograph."""

import numpy as np
from PIL import Image

from benchmarks.harness import SEEDS, Rows, data_path
from benchmarks.study.data import draw
from fewparts import AutoClassifier, SparseClassifier
from fewparts.evaluation import corrupted, value_range


def with_noise(T: np.ndarray, share: float, X: np.ndarray, seed: int) -> np.ndarray:
    return corrupted(T, share, value_range(X), seed)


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


def unasked_repair() -> Rows:
    for name, data, share in [
        ("Yale B half splits", "faces", 0.5),
        ("USPS 350 + 350", "digits", 0.3),
    ]:
        scores = []
        for seed in SEEDS:
            X, T, y, t = draw(data, seed)
            T = with_noise(T, share, X, seed)
            scores.append(AutoClassifier().fit(X, y).score(T, t))
        factor = 1 / 255 if X.max() > 1 else 255
        change = AutoClassifier().fit(X * factor, y).score(T * factor, t) - scores[-1]
        yield (
            f"{name}, {share:.0%} noise, all test images, `AutoClassifier()`",
            f"{np.mean(scores):.1%}",
            f"{min(scores):.1%} to {max(scores):.1%}; {100 * change:+.1f} points between pixels "
            "in 0-255 and in 0-1, in one draw",
        )
