"""Views of rows: the pretreatments that suit images, spectra and counts, and then a scaling."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse

from fewparts.core.checks import Matrix, as_dense
from fewparts.core.rows import unit_rows
from fewparts.core.threads import split
from fewparts.preprocessing._gradients import gradient_features, spread_over_pixels
from fewparts.preprocessing._scaling import SCALINGS, Scaling
from fewparts.preprocessing._shapes import Shape, is_mostly_empty
from fewparts.preprocessing._upright import put_back, upright

_FLOOR_QUANTILE = 0.1  # of the positive values; below it, differences are mostly noise
_MOST_FILLED_CELLS = 2**24  # of sparse data; each view would fill in as many
_ORDERS = {"slope": 1, "curvature": 2}


@dataclass(frozen=True)
class View:
    """Its name lists its `steps`, and then its scaling if it has one, as in "snv slope:7 center".

    ``unit`` gives each row length 1, and ``snv`` mean 0 first. ``slope:W`` and ``curvature:W`` are
    Savitzky and Golay's, of parabolas through W channels. ``log`` adds `floor` first, and ``clr``
    then subtracts each row's mean. ``gradients:G`` pools an image's edges in G × G cells, and
    ``upright:G`` does so once its figure is centred, upright and of one size. ``columns:A-B``
    keeps the features from A up to B. The view ``sized`` only brings the largest value to 1: to
    ridge it is what ``center`` is, and it stays sparse.
    """

    steps: tuple[str, ...]
    scaling: Scaling
    shape: Shape = "table"
    floor: float = 1.0

    @classmethod
    def learn(cls, name: str, X: Matrix, shape: Shape) -> "View":
        """From complete rows."""
        return cls.learn_and_apply(name, X, shape)[0]

    @classmethod
    def learn_and_apply(cls, name: str, X: Matrix, shape: Shape) -> tuple["View", Matrix]:
        if name == "sized":
            scaling = Scaling("none", factor=np.full(X.shape[1], 1 / (abs(X).max() or 1.0)))
            return cls((), scaling, shape), scaling.apply(X)
        *steps, last = words = name.split()
        if last not in SCALINGS:
            steps, last = words, "none"
        floor = 1.0
        if {"log", "clr"} & set(steps):
            values = X.data if sparse.issparse(X) else X.ravel()
            if len(positive := values[values > 0]):
                floor = float(np.quantile(positive[:: len(positive) // 2**18 + 1], _FLOOR_QUANTILE))
        X = cls(tuple(steps), Scaling("none"), shape, floor).apply(X)
        view = cls(tuple(steps), Scaling.learn(last, X), shape, floor)
        return view, view.scaling.apply(X)

    @property
    def keeps_length(self) -> bool:
        """If not, members see the rows at unit length."""
        return self.scaling.factor is not None

    @property
    def name(self) -> str:
        if self.keeps_length and self.scaling.name == "none":
            return "sized"
        is_implied = self.steps and self.scaling.name == "none"
        return " ".join(self.steps if is_implied else [*self.steps, self.scaling.name])

    def apply(self, X: Matrix) -> Matrix:
        for step in self.steps:
            X = self._take(step, as_dense(X).astype(np.float64, copy=False))
        return self.scaling.apply(X)

    def to_inputs(self, amounts: np.ndarray, X: Matrix) -> np.ndarray:
        """Share an amount for each of the view's features among those of the rows `X`."""
        amounts = amounts if self.scaling.anchor is None else amounts[:-1]
        kind, _, grid = "".join(self.steps[-1:]).partition(":")
        if kind == "gradients":
            return spread_over_pixels(amounts, as_dense(X), self._sides, int(grid))
        if kind == "upright":
            images, sides = upright(X := as_dense(X), self._sides)
            return put_back(spread_over_pixels(amounts, images, sides, int(grid)), X, self._sides)
        return amounts

    @property
    def _sides(self) -> tuple[int, ...]:
        if isinstance(self.shape, str):
            raise ValueError("only images have gradients")
        return self.shape

    def _take(self, step: str, X: np.ndarray) -> np.ndarray:
        kind, _, size = step.partition(":")
        if kind in ("unit", "snv"):
            return unit_rows(X - X.mean(axis=1, keepdims=True) if kind == "snv" else X)[0]
        if kind in ("log", "clr"):
            X = np.log1p(np.maximum(X, 0) / self.floor)
            return X - X.mean(axis=1, keepdims=True) if kind == "clr" else X
        if kind == "columns":
            return X[:, slice(*map(int, size.split("-")))]
        if kind == "gradients":
            return gradient_features(X, self._sides, int(size))
        if kind == "upright":
            blocks = (
                upright(X[rows], self._sides) for rows in split(len(X), 2**16 // X.shape[1], 1)
            )
            return np.concatenate([gradient_features(*block, int(size)) for block in blocks])
        return _savitzky_golay(X, int(size), _ORDERS[kind])


def stays_sparse(X: Matrix) -> bool:
    return is_mostly_empty(X) or (
        sparse.issparse(X) and X.shape[0] * X.shape[1] > _MOST_FILLED_CELLS
    )


def _savitzky_golay(X: np.ndarray, window: int, order: int) -> np.ndarray:
    """As ``scipy.signal.savgol_filter``, whose module takes half a second to import."""
    from scipy.ndimage import correlate1d

    window = min(window | 1, (X.shape[1] - 1) | 1)
    weights, half = _parabolas(window, order), window // 2
    result = correlate1d(X, weights[half], axis=1)
    result[:, :half] = X[:, :window] @ weights[:half].T
    result[:, X.shape[1] - half :] = X[:, -window:] @ weights[half + 1 :].T
    # Where a row is flat only rounding is left, which standardising would make as loud as a band.
    result[np.abs(result) < 1e-13 * np.abs(X).max(axis=1, keepdims=True)] = 0
    return result


@cache
def _parabolas(window: int, order: int) -> np.ndarray:
    """Row i gives a derivative, at channel i, of the parabola that fits the window."""
    places, polynomial = np.arange(window) - window // 2, np.polynomial.polynomial
    fits = np.linalg.pinv(polynomial.polyvander(places, 2))
    return polynomial.polyval(places, polynomial.polyder(fits, order)).T
