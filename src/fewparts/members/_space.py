"""Training rows in one view, whose one Gram matrix serves every member."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from fewparts.core.checks import Matrix, as_dense
from fewparts.core.rows import unit_rows
from fewparts.core.threads import map_blocks, split
from fewparts.preprocessing import Shape, View
from fewparts.sparse import (
    Gaussian,
    KernelAtoms,
    LinearAtoms,
    Solver,
    natural_gamma,
    products,
    pursue,
)

_FAR = 1e60  # in deviations; the square of a larger feature could overflow
_MOST_PARTS = 10
_KEPT_CELLS, _BLOCK_CELLS, _STEP_CELLS = 2**22, 2**23, 2**17


@dataclass(frozen=True, eq=False)
class Space:
    """The rows `atoms` of `X`, or all."""

    view: View
    X: Matrix
    atoms: np.ndarray | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {"view": self.view, "X": self.X, "atoms": self.atoms}

    @classmethod
    def learn(cls, name: str, X: Matrix, shape: Shape, atoms: np.ndarray | None = None) -> "Space":
        view, scaled = View.learn_and_apply(name, X if atoms is None else X[atoms], shape)
        return (space := cls(view, X, atoms)).knowing(space._finished(scaled))

    def knowing(self, rows: Matrix | None) -> "Space":
        """Itself, spared the work of forming its `rows`."""
        if rows is not None:
            vars(self)["rows"] = rows
        return self

    def lighter(self) -> "Space":
        """Without what was computed for it, but for its rows if they are small."""
        return replace(self).knowing(self.rows if self.rows.size <= _KEPT_CELLS else None)

    def features(self, X: Matrix, n_threads: int = 1) -> Matrix:
        """Complete rows as members see them."""
        if not self.view.steps or X.shape[0] * X.shape[1] < _STEP_CELLS:
            return self._finished(self.view.apply(X))
        blocks = split(X.shape[0], _STEP_CELLS // X.shape[1], n_threads)
        views = map_blocks(lambda rows: self.view.apply(X[rows]), blocks, n_threads)
        return self._finished(np.concatenate(list(views)))

    def blocks(self, X: Matrix) -> list[slice]:
        """Of rows whose features may be in memory at once."""
        fills_in = self.view.steps or self.view.scaling.offset is not None
        width = 1 if sparse.issparse(X) and not fills_in else X.shape[1]
        return split(X.shape[0], min(_BLOCK_CELLS // width, 8192), 1)

    def _finished(self, rows: Matrix) -> Matrix:
        if not self.view.keeps_length:
            return unit_rows(rows)[0]
        values = rows.data if sparse.issparse(rows) else rows
        np.clip(values, -_FAR, _FAR, out=values)
        return rows

    @cached_property
    def rows(self) -> Matrix:
        return self.features(self.X if self.atoms is None else self.X[self.atoms])

    @cached_property
    def squares(self) -> np.ndarray:
        return squared_lengths(self.rows)

    @cached_property
    def linear(self) -> LinearAtoms:
        """The rows at unit length."""
        return LinearAtoms(unit_rows(self.rows)[0] if self.view.keeps_length else self.rows)

    @cached_property
    def mean_distance(self) -> float:
        """The mean squared distance between rows."""
        mean, square = self.rows.mean(axis=0), float(self.squares.mean())
        return 2 * max(square - float(mean @ mean), 1e-12 * square, 1e-300)

    def kernel(self, features: Matrix | None, gamma: float) -> np.ndarray:
        """Of some `features`, or of the rows themselves: Gaussian or, with no `gamma`, linear."""
        if features is None:
            lengths = np.sqrt(self.squares)
            values = self.linear.whole_gram(1)[:, : len(lengths)] * lengths
            values *= lengths[:, None]
        else:
            values = products(features, self.rows)
        if not gamma:
            return values
        values *= 2
        values -= self.squares
        values -= (self.squares if features is None else squared_lengths(features))[:, None]
        np.minimum(values, 0, out=values)
        values *= gamma
        return np.exp(values, out=values)

    def parts(self, features: Matrix, among: np.ndarray | None, n_threads: int) -> sparse.csr_array:
        """Positive weights of a few rows `among` these that rebuild each query, in a kernel."""
        unit = self.linear.features
        atoms = KernelAtoms(unit if among is None else unit[among], self._gaussian)
        blocks = pursue(
            atoms,
            Solver("omp", _MOST_PARTS, tol=1e-3, positive=True),
            features.shape[0],
            lambda rows: atoms.queries(features[rows]),
            lambda codes: codes.to_csr(),
            n_threads=n_threads,
        )
        codes = sparse.vstack(list(blocks), format="csr")
        places = codes.indices if among is None else among[codes.indices]
        return sparse.csr_array((codes.data, places, codes.indptr), (codes.shape[0], unit.shape[0]))

    @cached_property
    def _gaussian(self) -> Gaussian:
        return Gaussian(natural_gamma(self.linear.features))


def squared_lengths(rows: Matrix) -> np.ndarray:
    if sparse.issparse(rows):
        return as_dense(rows.power(2).sum(axis=1))
    return np.einsum("ij,ij->i", rows, rows)
