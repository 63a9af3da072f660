"""Choosing a classifier's settings from held-out residuals, one setting at a time."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from fewparts.classify._calibration import calibrate_distances
from fewparts.classify._classifier import most_linear_atoms
from fewparts.classify._coder import Coder
from fewparts.classify._dictionary import Dictionary
from fewparts.core.checks import Matrix
from fewparts.core.progress import stepper
from fewparts.members import Space
from fewparts.preprocessing import Scaling
from fewparts.selection import N_FOLDS, deal
from fewparts.sparse import Gaussian, Solver

# Around the natural gamma and the default sparsity, a factor of two to four apart.
_GAMMA_FACTORS = (0.0, 0.25, 1.0, 3.0)
_SOLVERS = (Solver("ols", 30), Solver("omp", 30), Solver("ols", 30, positive=True))
_OTHER_SPARSITIES = (5, 12, 60)


@dataclass(frozen=True)
class Candidate:
    scaling: str
    gamma_factor: float  # the Gaussian's gamma over the natural one; zero for the linear kernel
    solver: Solver

    def with_sparsity(self, n_nonzero: int) -> "Candidate":
        return replace(self, solver=replace(self.solver, n_nonzero=n_nonzero))


@dataclass(frozen=True)
class CandidateScore:
    params: dict[str, Any]  # of SparseClassifier
    accuracy: float | None
    log_loss: float | None


class Search:
    """Candidates are judged by calibrated log loss, which is less noisy than accuracy."""

    def __init__(
        self, X: Matrix, class_of_row: np.ndarray, units: np.ndarray | None, n_threads: int
    ) -> None:
        self.X, self.units, self.n_threads = X, units, n_threads
        self.classes, self.class_of_row = np.unique(class_of_row, return_inverse=True)
        self.trials: dict[Candidate, CandidateScore] = {}
        self._losses: dict[Candidate, np.ndarray] = {}
        self._answers: dict[Candidate, np.ndarray] = {}
        self._space: Space | None = None
        self._latest: tuple[Candidate, Dictionary] | None = None

    def run(self, scalings: tuple[str, ...]) -> list[CandidateScore]:
        """The chosen trial, and then the others by their loss."""
        n_steps = 2 * len(scalings) + len(_GAMMA_FACTORS) * len(_SOLVERS) + len(_OTHER_SPARSITIES)
        step = stepper("Choosing settings", n_steps)

        def choose(candidates: list[Candidate], holder: Candidate | None = None) -> Candidate:
            candidates = [self._within_reason(candidate) for candidate in candidates]
            for candidate in candidates:
                self._try(candidate)
                step()
            # `holder` comes first, and a tie goes to the earlier candidate.
            return min(
                candidates if holder is None else [holder, *candidates],
                key=lambda candidate: self._cost(candidate, holder),
            )

        probes = ((0.0, _SOLVERS[0]), (1.0, _SOLVERS[1]))
        best = choose([Candidate(scaling, *probe) for scaling in scalings for probe in probes])
        kinds = product(_GAMMA_FACTORS, _SOLVERS)
        best = choose([Candidate(best.scaling, *kind) for kind in kinds], best)
        best = choose([best.with_sparsity(n_nonzero) for n_nonzero in _OTHER_SPARSITIES], best)
        ranked = sorted(self.trials, key=lambda each: (each != best, self._cost(each, None)))
        return [self.trials[candidate] for candidate in ranked]

    def answers(self) -> np.ndarray:
        """Each row's held-out answer, by the candidate that does best on the other folds' rows."""
        losses, answers = (np.array(list(each.values())) for each in (self._losses, self._answers))
        rows = np.arange(len(self.class_of_row))
        fold_of_row = deal(self.class_of_row, self.units, N_FOLDS)
        best = (losses @ (fold_of_row[:, None] != np.arange(N_FOLDS))).argmin(axis=0)
        return answers[best[fold_of_row], rows]

    def _cost(self, candidate: Candidate, holder: Candidate | None) -> float:
        """The mean loss. To unseat a `holder` takes a lead of one standard error."""
        losses = self._losses[candidate]
        margin = 0 if holder is None else np.std(losses - self._losses[holder]) / len(losses) ** 0.5
        return round(float(losses.mean() + margin), 7)

    def _within_reason(self, candidate: Candidate) -> Candidate:
        most = most_linear_atoms(self.X.shape[1])
        if candidate.gamma_factor or (candidate.solver.n_nonzero or 0) <= most:
            return candidate
        return candidate.with_sparsity(most)

    def _try(self, candidate: Candidate) -> None:
        if candidate in self.trials:
            return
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
        evidence, usable = coder.hold_out(np.arange(len(truth)), self.units, self.n_threads)
        # A sample without classmates counts as a guess, so that no scaling gains by losing it.
        losses = self._losses[candidate] = np.full(len(truth), np.log(coder.n_classes))
        self._answers[candidate] = np.where(usable, self.classes[evidence.distances.argmin(1)], -1)
        self.trials[candidate] = CandidateScore(params, None, None)
        if usable.any():
            distances, truth = evidence.distances[usable], truth[usable]
            losses[usable] = calibrate_distances(distances, truth).losses
            accuracy = float(np.mean(distances.argmin(axis=1) == truth))
            self.trials[candidate] = CandidateScore(params, accuracy, float(losses.mean()))

    def _dictionary(self, candidate: Candidate) -> tuple[Scaling, Dictionary]:
        """One product per scaling serves every kernel and solver."""
        if self._space is None or self._space.view.name != candidate.scaling:
            self._space = Space.learn(candidate.scaling, self.X, "table")
            self._space.linear.whole_gram(self.n_threads)
        key = replace(candidate, solver=_SOLVERS[0])
        if self._latest is None or self._latest[0] != key:
            self._latest = key, Dictionary.of(self._space, candidate.gamma_factor)
        return self._space.view.scaling, self._latest[1]
