"""Choosing a classifier's settings from held-out residuals, one setting at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewparts.classify._calibration import fit_softmax
from fewparts.classify._coder import Coder
from fewparts.classify._dictionary import Dictionary, natural_gamma
from fewparts.classify._scaling import Scaling
from fewparts.core.checks import Matrix
from fewparts.core.progress import tracked
from fewparts.sparse import Gaussian, KernelAtoms, Solver, unit_rows

_SHARPNESSES = (0.0, 0.25, 1.0, 3.0)
_SOLVERS = (Solver("ols", 30), Solver("omp", 30), Solver("ols", 30, positive=True))
_OTHER_SPARSITIES = (5, 12, 60)


@dataclass(frozen=True)
class Candidate:
    scaling: str
    sharpness: float  # the Gaussian's gamma over the natural one; zero for the linear kernel
    solver: Solver


@dataclass(frozen=True)
class Trial:
    params: dict[str, Any]  # of SparseClassifier
    accuracy: float | None
    log_loss: float | None


class Search:
    """Candidates are ranked by calibrated log loss, which is less noisy than accuracy."""

    def __init__(
        self, X: Matrix, class_of_row: np.ndarray, groups: np.ndarray | None, n_threads: int
    ) -> None:
        self.X, self.groups, self.n_threads = X, groups, n_threads
        self.class_of_row = np.unique(class_of_row, return_inverse=True)[1]
        self.trials: dict[Candidate, Trial] = {}
        self._linear: tuple[Scaling, Dictionary] | None = None
        self._gaussian: tuple[Candidate, Dictionary] | None = None

    def run(self, scalings: tuple[str, ...]) -> list[Trial]:
        """Every trial, the best first."""
        n_steps = 2 * len(scalings) + len(_SHARPNESSES) * len(_SOLVERS) + len(_OTHER_SPARSITIES)
        for candidate in tracked(self._candidates(scalings), "Choosing settings", n_steps):
            if candidate not in self.trials:
                self.trials[candidate] = self._try(candidate)
        return [self.trials[candidate] for candidate in self._ranked()]

    def _candidates(self, scalings: tuple[str, ...]) -> Iterator[Candidate]:
        for scaling in scalings:
            yield Candidate(scaling, 0.0, _SOLVERS[0])
            yield Candidate(scaling, 1.0, _SOLVERS[1])
        scaling = self._ranked()[0].scaling
        for sharpness in _SHARPNESSES:
            yield from (Candidate(scaling, sharpness, solver) for solver in _SOLVERS)
        best = self._ranked()[0]
        for n_nonzero in _OTHER_SPARSITIES:
            yield replace(best, solver=replace(best.solver, n_nonzero=n_nonzero))

    def _ranked(self) -> list[Candidate]:
        def loss(candidate: Candidate) -> float:
            value = self.trials[candidate].log_loss
            return np.inf if value is None else round(value, 7)  # a tie goes to the earlier one

        return sorted(self.trials, key=loss)

    def _try(self, candidate: Candidate) -> Trial:
        scaling, dictionary = self._dictionary(candidate)
        solver, truth = candidate.solver, self.class_of_row
        params: dict[str, Any] = {"scaling": candidate.scaling, "kernel": "linear"}
        if isinstance(dictionary.kernel, Gaussian):
            params |= {"kernel": "rbf", "gamma": dictionary.kernel.gamma}
        params |= {
            "solver": solver.name,
            "n_nonzero": solver.n_nonzero,
            "positive": solver.positive,
        }

        coder = Coder(scaling, dictionary, solver, truth, truth.max() + 1)
        evidence = coder.hold_out(np.arange(len(truth)), self.groups, self.n_threads)
        usable = evidence.has_classmate
        if usable is None or not usable.any():
            return Trial(params, None, None)
        distances, truth = evidence.distances[usable], truth[usable]
        accuracy = float(np.mean(distances.argmin(axis=1) == truth))
        # A scaling that makes samples duplicates of their class must not gain by losing them.
        loss = usable.mean() * fit_softmax(distances, truth)[1]
        loss += (1 - usable.mean()) * np.log(coder.n_classes)
        return Trial(params, accuracy, float(loss))

    def _dictionary(self, candidate: Candidate) -> tuple[Scaling, Dictionary]:
        """One product per scaling serves every kernel and solver."""
        if self._linear is None or self._linear[0].name != candidate.scaling:
            scaling = Scaling.learn(candidate.scaling, self.X)
            self._linear = scaling, Dictionary(unit_rows(scaling.apply(self.X))[0])
        scaling, linear = self._linear
        cosines = linear.atoms.whole_gram(self.n_threads)
        if not candidate.sharpness:
            return scaling, linear
        key = replace(candidate, solver=_SOLVERS[0])
        if self._gaussian is None or self._gaussian[0] != key:
            kernel = Gaussian(candidate.sharpness * natural_gamma(linear.rows))
            self._gaussian = key, Dictionary(linear.rows, kernel)
            atoms = self._gaussian[1].atoms
            assert isinstance(atoms, KernelAtoms)
            atoms.adopt_cosines(cosines)
        return scaling, self._gaussian[1]
