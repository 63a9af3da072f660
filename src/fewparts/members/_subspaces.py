"""How strange a row is beside the training rows, in a few views.

The main measure is Mahalanobis's, with a thousandth of the total variance added in every direction.
It joins the distance inside the rows' subspace with the residual from it, as SIMCA does, but needs
no number of components. Among many features the residual can drown the rest, so the distance along
the leading axes, and that to the nearest training row, count when they are extreme.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fewparts.core.checks import Matrix, canonical, has_missing
from fewparts.core.threads import map_blocks, split
from fewparts.members._space import Space, squared_lengths
from fewparts.members._view_lists import novelty_views
from fewparts.preprocessing import Filler, Scaling, Shape, View
from fewparts.selection import deal

_FLOOR = 1e-3
_N_LEADING = 3
_MEDIAN, _SPREAD = 1.33, 0.3  # of the cube root of a chi-square with so many degrees of freedom
_HANDICAP = 2.0  # in spreads
_GROSS, _MOST_GROSS = 6.0, 0.1  # a strangeness; a share of a class
_BLOCK_CELLS = 2**19


@dataclass(frozen=True)
class Subspaces:
    """`centre` and `spread` are those of held-out rows' measures, by view and measure."""

    X: Matrix
    basis: np.ndarray  # which training rows those are
    views: tuple[View, ...]
    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def learn(
        cls,
        X: Matrix,
        shape: Shape,
        classes: np.ndarray,
        units: np.ndarray,
        basis: np.ndarray,
        held: np.ndarray,
        **options: Any,
    ) -> tuple["Subspaces", np.ndarray]:
        """From the rows `basis`. Also the strangeness of the rows `held`, each without its fold.

        One ruined scan would let everything pass. So gross outliers, if they are few in their
        class, are left out and get NaN.
        """
        subspaces, strangeness = cls._learn(X, shape, units, basis, held, **options)
        is_gross, own = strangeness > _GROSS, classes[held]
        is_gross &= (np.bincount(own, is_gross) <= _MOST_GROSS * np.bincount(own))[own]
        if is_gross.any() and len(np.unique(units[held[~is_gross]])) > 2:
            basis = np.setdiff1d(basis, held[is_gross])
            subspaces, found = cls._learn(X, shape, units, basis, held[~is_gross], **options)
            strangeness[is_gross], strangeness[~is_gross] = np.nan, found
        return subspaces, strangeness

    @classmethod
    def _learn(
        cls,
        X: Matrix,
        shape: Shape,
        units: np.ndarray,
        basis: np.ndarray,
        held: np.ndarray,
        *,
        n_threads: int,
        n_folds: int,
        ignores_length: bool = False,
    ) -> tuple["Subspaces", np.ndarray]:
        used = np.union1d(basis, held)
        folds = deal(np.zeros(len(used)), units[used], n_folds)
        rows, is_basis, is_held = X[used], np.isin(used, basis), np.isin(used, held)

        def work(name: str) -> tuple[View, np.ndarray]:
            *steps, scaling = name.split()
            view, treated = View.learn_and_apply(" ".join([*steps, "none"]), rows, shape)
            measures = np.zeros((len(used), 3))
            for fold in np.unique(folds[is_held]):
                train, test = treated[is_basis & (folds != fold)], is_held & (folds == fold)
                train = train if train.shape[0] else treated[folds != fold]
                subspace = _Subspace(Space(View((), _scaling(scaling, train)), train))
                queries = treated[test]
                # A vocabulary made from these rows drops a new text's new words. So must we.
                if name == "sqrt" and uses.all():
                    queries = canonical(queries * (uses > (queries != 0).sum(axis=0)))
                measures[test] = subspace.measures(queries)
            return replace(view, scaling=_scaling(scaling, treated[is_basis])), measures[is_held]

        names, uses = novelty_views(X, shape, ignores_length), (X != 0).sum(axis=0)
        views, found = zip(*map_blocks(work, names, n_threads), strict=True)
        centre = np.median(measures := np.stack(found, axis=1), axis=0)
        spread = np.maximum(np.abs(measures - centre).mean(axis=0), 1e-3 * centre + 1e-4)
        # Among many features, a held-out row lies nearer the middle than a training row's twin.
        centre[:, 1] = np.maximum(centre[:, 1], _MEDIAN)
        spread[:, 1] = np.maximum(spread[:, 1], _SPREAD)
        subspaces = cls(X[basis], basis, views, centre, spread)
        return subspaces, subspaces._joined(measures)

    def strangeness(self, X: Matrix, n_threads: int) -> np.ndarray:
        """Of complete rows: about zero for a typical one, and seldom over three."""
        subspaces = self._subspaces

        def work(rows: slice) -> np.ndarray:
            return self._joined(np.stack([each.measures(X[rows]) for each in subspaces], axis=1))

        size = max(_BLOCK_CELLS // max(X.shape[1] if self._is_dense else 1, self.X.shape[0]), 16)
        blocks = split(X.shape[0], size, n_threads if X.shape[0] > size else 1)
        return np.concatenate(list(map_blocks(work, blocks, n_threads)))

    def remoteness(self, strangeness: np.ndarray | float) -> np.ndarray:
        """About how many times as far out as a typical row."""
        step = np.mean(self.spread[:, 0] / np.maximum(self.centre[:, 0], self.spread[:, 0]))
        return (1 + step * np.maximum(strangeness, 0)) ** 1.5

    def filled(self, X: Matrix) -> tuple[Matrix, np.ndarray]:
        """As `Filler.fill`."""
        return self.filler.fill(X) if has_missing(X, "X") else (X, np.zeros(X.shape[0]))

    @cached_property
    def filler(self) -> Filler:
        return Filler(self.X)

    @property
    def _is_dense(self) -> bool:
        return self.views[0].scaling.anchor is not None

    @cached_property
    def spaces(self) -> list[Space]:
        return [Space(view, self.X) for view in self.views]

    @cached_property
    def _subspaces(self) -> list["_Subspace"]:
        return [_Subspace(space) for space in self.spaces]

    def _joined(self, measures: np.ndarray) -> np.ndarray:
        scores = (measures - self.centre) / self.spread
        return np.maximum(scores[..., 0].mean(axis=1), scores.max(axis=(1, 2)) - _HANDICAP)


class _Subspace:
    def __init__(self, space: Space) -> None:
        self.space, gram = space, space.kernel(None, 0)
        self.mean = gram.mean(axis=0)
        values, vectors = np.linalg.eigh(gram - self.mean - (self.mean - self.mean.mean())[:, None])
        self.floor = max(_FLOOR * values.sum() / len(gram), 1e-9 * space.squares.max(), 1e-300)
        kept = np.flatnonzero(values / len(gram) > 1e-3 * self.floor)[::-1]
        self.variances = values[kept] / len(gram)
        self.to_axes = vectors[:, kept] / np.sqrt(values[kept])

    def measures(self, X: Matrix) -> np.ndarray:
        """Cube roots, which make a sum of squares nearly normal (Wilson and Hilferty)."""
        features = self.space.features(X)
        products, squares = self.space.kernel(features, 0), squared_lengths(features)
        if not self.space.view.keeps_length:
            squares[:] = 1  # an empty row is like no other, and not in the midst of all
        nearest = squares + (self.space.squares - 2 * products).min(axis=1)
        products -= self.mean
        from_mean = squares - 2 * products.mean(axis=1) - self.mean.mean()
        along = np.square((products - products.mean(axis=1, keepdims=True)) @ self.to_axes)
        shares, residual = along / (self.variances + self.floor), from_mean - along.sum(axis=1)
        whole, inside = shares.sum(axis=1) + residual / self.floor, shares[:, :_N_LEADING].sum(1)
        measures = np.column_stack([whole, inside, _FLOOR * nearest / self.floor])
        return np.cbrt(np.maximum(measures, 0))


def _scaling(name: str, X: Matrix) -> Scaling:
    """A feature that never varied is not set aside: a stranger may differ there alone."""
    scaling = Scaling.learn(name, X)
    if scaling.factor is None or (varies := scaling.factor > 0).all():
        return scaling
    usual = np.median(scaling.factor[varies]) if varies.any() else 1 / (np.abs(X).max() or 1)
    return replace(scaling, factor=np.where(varies, scaling.factor, usual))
