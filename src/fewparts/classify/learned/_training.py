"""Learning the dictionaries, and judging them on samples that they have not seen."""

from dataclasses import dataclass, replace

import numpy as np

from fewparts.classify._evidence import Evidence
from fewparts.classify.learned._dictionaries import ClassDictionaries
from fewparts.core.checks import Matrix
from fewparts.core.progress import silenced, tracked
from fewparts.core.rows import unit_rows
from fewparts.core.threads import map_blocks, serial_blas
from fewparts.preprocessing import Scaling, distinct_scalings
from fewparts.selection import Split, rows_by_class
from fewparts.sparse import Solver
from fewparts.sparse.learning import distinct_directions, learn

_BATCH_SIZE = 256


@dataclass(frozen=True)
class Recipe:
    """How dictionaries are made. With no iteration, the atoms are samples."""

    n_atoms: int
    n_nonzero: int
    solver: str
    method: str
    n_iter: int
    seed: int
    n_threads: int

    def make(
        self, X: Matrix, scaling: Scaling, rows_of_class: list[np.ndarray]
    ) -> ClassDictionaries:
        width = X.shape[1] + (scaling.anchor is not None)
        # Each class codes alone, so codes that span much of the space would fit every class alike.
        solver = Solver(self.solver, min(self.n_nonzero, max(X.shape[1] // 3, 1)))

        def work(rows: np.ndarray) -> np.ndarray:
            if not len(rows):
                return np.empty((0, width))
            with silenced():
                return self._atoms(unit_rows(scaling.apply(X[rows]))[0], solver)

        with serial_blas():
            made = map_blocks(work, rows_of_class, self.n_threads)
            atoms = list(tracked(made, "Learning dictionaries", len(rows_of_class)))
        sizes = np.array([len(each) for each in atoms])
        return ClassDictionaries(scaling, np.concatenate(atoms), sizes, solver)

    def _atoms(self, unit: Matrix, solver: Solver) -> np.ndarray:
        random = np.random.RandomState(self.seed)
        order = random.permutation(unit.shape[0])
        samples = distinct_directions(unit, order, self.n_atoms + 1, signed=False)
        if len(samples) <= self.n_atoms or not self.n_iter:  # few samples are their own best atoms
            return samples[: self.n_atoms]
        training = learn(
            unit,
            self.n_atoms,
            solver,
            random,
            method=self.method,
            n_iter=self.n_iter,
            batch_size=_BATCH_SIZE,
            n_threads=1,
        )
        return training.atoms


def hold_out(
    recipe: Recipe, X: Matrix, scaling: Scaling, class_of_row: np.ndarray, folds: list[Split]
) -> tuple[Evidence, np.ndarray]:
    """Evidence on each fold's held rows, and a mask of those whose class had atoms."""
    evidence, usable, n_classes = [], [], class_of_row.max() + 1
    for fold in folds:
        dictionaries = recipe.make(X, scaling, rows_by_class(fold.train, class_of_row, n_classes))
        evidence.append(dictionaries.weigh(X[fold.test], recipe.n_threads))
        has_code = (evidence[-1].distances != 1).any(axis=1)
        usable.append(has_code & (dictionaries.sizes[class_of_row[fold.test]] > 0))
    return Evidence.join(evidence), np.concatenate(usable)


def choose_scaling(
    recipe: Recipe, X: Matrix, class_of_row: np.ndarray, folds: list[Split]
) -> Scaling:
    """The scaling with the most right answers. Samples stand in for learned atoms."""
    truth = class_of_row[np.concatenate([fold.test for fold in folds])]
    # Without learning, a class's dictionary is a random few of its rows, so the rest can go.
    quick, random = replace(recipe, n_iter=0), np.random.RandomState(recipe.seed)

    def few(rows: np.ndarray) -> np.ndarray:
        by_class = rows_by_class(rows, class_of_row, class_of_row.max() + 1)
        return np.concatenate([random.permutation(own)[: 2 * recipe.n_atoms] for own in by_class])

    folds = [Split(few(train), test) for train, test in folds]

    def n_right(scaling: Scaling) -> int:
        with silenced():
            evidence, usable = hold_out(quick, X, scaling, class_of_row, folds)
        return int(np.sum(usable & (evidence.distances.argmin(axis=1) == truth)))

    names = distinct_scalings(X)
    scalings = (Scaling.learn(name, X) for name in tracked(names, "Choosing a scaling", len(names)))
    return max(scalings, key=n_right)
