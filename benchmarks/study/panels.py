"""What each panel varies, and one method's accuracies along it for one draw."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from benchmarks.harness import SEEDS
from benchmarks.study.data import SHAPES, Draw, draw, lit_faces
from benchmarks.study.methods import KERNELS, SPARSITY, make
from fewparts.evaluation import corrupted, stratified_part, value_range

#: Repairing a query is slow, so under noise the default meets only this many of each draw's.
N_REPAIRED = 300
#: The data set's customary five subsets, by the light's angle from the camera's axis.
BANDS = {
    "0-12": (0, 12.5),
    "13-25": (12.5, 25.5),
    "26-51": (25.5, 52),
    "52-77": (52, 78),
    "78-127": (78, 180),
}
TITLES = {"faces": "Extended Yale B", "digits": "USPS"}


@dataclass(frozen=True)
class Panel:
    figure: str
    data: str
    axis: str
    values: Sequence[int] | Sequence[str]
    measure: Callable[["Panel", str, int], Iterator[float]]
    logarithmic: bool = False
    remark: str = ""
    seeds: Sequence[int] = SEEDS

    @property
    def name(self) -> str:
        return f"{self.measure.__name__}-{self.data}".replace("_", "-")

    @property
    def title(self) -> str:
        return TITLES[self.data] + self.remark


def noise(panel: Panel, method: str, seed: int) -> Iterator[float]:
    X, T, y, t = draw(panel.data, seed)
    model = make(method, panel.data).fit(X, y)
    for percent in panel.values:
        is_slow = percent and method == "default"
        rows = stratified_part(t, N_REPAIRED if is_slow else len(t), seed)
        noisy = corrupted(T, percent / 100, value_range(X), seed)
        yield np.mean(model.predict(noisy[rows]) == t[rows])


def lighting(panel: Panel, method: str, seed: int) -> Iterator[float]:
    return _by_band(panel, method, *lit_faces(seed))


def new_lighting(panel: Panel, method: str, seed: int) -> Iterator[float]:
    return _by_band(panel, method, *lit_faces(seed, trained_below=BANDS[panel.values[0]][0]))


def features(panel: Panel, method: str, seed: int) -> Iterator[float]:
    from fewparts.classify.features import Features

    X, T, y, t = draw(panel.data, seed)
    for n_pixels in panel.values[:-1]:
        shrink = Features(kind="downsample", n_components=n_pixels, image_shape=SHAPES[panel.data])
        small = shrink.fit_transform(X)
        assert small.shape[1] == n_pixels
        yield _accuracy(make(method, panel.data), Draw(small, shrink.transform(T), y, t))
    yield _plain(method, panel.data, seed)


def size(panel: Panel, method: str, seed: int) -> Iterator[float]:
    X, T, y, t = draw(panel.data, seed)
    for n_atoms in panel.values[:-1]:
        rows = stratified_part(y, n_atoms, seed)
        yield _accuracy(make(method, panel.data), Draw(X[rows], T, y[rows], t))
    yield _plain(method, panel.data, seed)


def sparsity(panel: Panel, method: str, seed: int) -> Iterator[float]:
    for n_nonzero in panel.values:
        if method in KERNELS and n_nonzero != SPARSITY:
            yield _accuracy(make(method, panel.data, n_nonzero), draw(panel.data, seed))
        else:
            yield _plain(method, panel.data, seed)


@cache
def _plain(method: str, data: str, seed: int) -> float:
    """With nothing varied: the point that three panels share."""
    return _accuracy(make(method, data), draw(data, seed))


def _accuracy(model, split: Draw) -> float:
    X, T, y, t = split
    return np.mean(model.fit(X, y).predict(T) == t)


def _by_band(panel: Panel, method: str, split: Draw, angles: np.ndarray) -> Iterator[float]:
    X, T, y, t = split
    right = make(method, panel.data).fit(X, y).predict(T) == t
    for low, high in (BANDS[band] for band in panel.values):
        yield right[(low <= angles) & (angles < high)].mean()


_NOISE, _ANGLE = "Test pixels replaced, %", "Angle of the light in the test image, degrees"
_PIXELS, _ATOMS = "Pixels after downsampling", "Training images in the dictionary"
PANELS = (
    *(Panel("noise", data, _NOISE, range(0, 80, 10), noise) for data in TITLES),
    Panel("lighting", "faces", _ANGLE, list(BANDS), lighting, remark=", half split"),
    Panel(
        "lighting",
        "faces",
        _ANGLE,
        list(BANDS)[2:],
        new_lighting,
        remark=", trained up to 25°",
        seeds=SEEDS[:1],  # nothing is random in this split
    ),
    Panel("features", "faces", _PIXELS, (36, 64, 144, 256, 1024), features, logarithmic=True),
    Panel("features", "digits", _PIXELS, (16, 36, 64, 256), features, logarithmic=True),
    Panel("size", "faces", _ATOMS, (152, 304, 608, 1207), size, logarithmic=True),
    Panel("size", "digits", _ATOMS, (250, 500, 1000, 2000, 3500), size, logarithmic=True),
    *(
        Panel("sparsity", data, "Non-zeros", (1, 3, 5, 10, 30), sparsity, logarithmic=True)
        for data in TITLES
    ),
)
