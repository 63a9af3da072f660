"""The member that scores a class by its sparse residual."""

from dataclasses import dataclass, field

import numpy as np

from fewparts.classify._classifier import most_linear_atoms
from fewparts.classify._coder import Coder
from fewparts.classify._dictionary import Dictionary
from fewparts.core.checks import Matrix, reciprocal
from fewparts.members import Space
from fewparts.sparse import Solver

_N_NONZERO = 30
#: Whose Gram matrix is kept. Of more, a query is coded among its nearest, which then cost less.
MOST_ATOMS, _N_NEAREST = 4096, 128
_CLOSE = 1e-3  # squared residuals below this are much alike


@dataclass(frozen=True)
class SparseScorer:
    """Linear and by `ols`, or with a `width`, Gaussian and by `omp`."""

    width: float
    class_of_atom: np.ndarray
    _coders: dict[Space, Coder] = field(default_factory=dict, repr=False)

    @classmethod
    def over(cls, space: Space, width: float, class_of_row: np.ndarray) -> "SparseScorer":
        """For a space that may hold only some of the rows."""
        own = class_of_row if space.atoms is None else class_of_row[space.atoms]
        if not np.bincount(own, minlength=class_of_row.max() + 1).all():
            raise ValueError("a class has no atom")
        return cls(width, own)

    def coder(self, space: Space) -> Coder:
        n_nonzero = min(_N_NONZERO, most_linear_atoms(space.X.shape[1]))
        solver = Solver("omp", _N_NONZERO) if self.width else Solver("ols", n_nonzero)
        dictionary, n_classes = Dictionary.of(space, self.width), int(self.class_of_atom.max()) + 1
        n_nearest = _N_NEAREST if len(self.class_of_atom) > MOST_ATOMS else None
        return Coder(
            space.view.scaling, dictionary, solver, self.class_of_atom, n_classes, n_nearest
        )

    def scores(self, space: Space, features: Matrix, n_threads: int) -> np.ndarray:
        if space not in self._coders:
            self._coders[space] = self.coder(space)
        evidence = self._coders[space].weigh_scaled(features, n_threads, 0)
        return residual_scores(evidence.distances)

    def reliance(self, space: Space, features: Matrix, targets: np.ndarray) -> np.ndarray:
        """A code has no slopes, so this is the variance between the classes."""
        return np.square(features.T @ targets) @ reciprocal(np.square(targets).sum(axis=0))


def residual_scores(distances: np.ndarray) -> np.ndarray:
    return -np.log(distances + _CLOSE)
