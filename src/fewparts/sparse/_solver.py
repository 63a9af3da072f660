"""A solver's name and options, checked, and what they mean to the engine."""

from dataclasses import dataclass

import numpy as np

from fewparts.core.checks import check_choice, check_count, check_number, reciprocal
from fewparts.core.errors import InputError
from fewparts.sparse._atoms import Atoms
from fewparts.sparse._compiled import state

DEFAULT_N_NONZERO = 30  # more fit closer, but take longer and fit noise too
DEFAULT_ALPHA = 0.01  # for unit rows; more gives a sparser or steadier code, and a looser fit
#: Room for one code when the caller sets no bound; its basis takes 67 MB.
MAX_UNBOUNDED_NONZERO = 4096

#: Added to squared lengths in float64; see `state.Rule`.
SLACK = 1e-9  # far above the rounding of a squared length, which is at most one

_CHOICES = {
    "mp": state.MATCHING,
    "omp": state.ORTHOGONAL,
    "ols": state.LEAST_SQUARES,
    "lasso": state.HOMOTOPY,
    "bp": state.HOMOTOPY,
    "ridge": state.ORTHOGONAL,  # on the Gram matrix with alpha added to its diagonal
}
SOLVERS = tuple(_CHOICES)
GREEDY_SOLVERS = ("mp", "omp", "ols")
PENALISED_SOLVERS = ("lasso", "ridge")


@dataclass(frozen=True)
class Solver:
    """The options of `sparse_code`."""

    name: str
    n_nonzero: int | None = None
    tol: float | None = None
    alpha: float | None = None
    positive: bool = False

    def __post_init__(self) -> None:
        check_choice(self.name, "solver", SOLVERS)
        if self.positive not in (True, False):
            raise InputError(f"positive must be True or False, not {self.positive!r}.")
        if self.n_nonzero is not None:
            check_count(self.n_nonzero, "n_nonzero")
        if self.tol is not None:
            check_number(self.tol, "tol", least=0)
            if self.name == "ridge":
                raise InputError("solver='ridge' takes no tol; set alpha instead.")
        if self.alpha is not None:
            if self.name not in PENALISED_SOLVERS:
                raise InputError(f"solver={self.name!r} takes no alpha; 'lasso' and 'ridge' do.")
            check_number(self.alpha, "alpha", least=0, above=0 if self.name == "ridge" else -np.inf)

    @property
    def is_plain_ridge(self) -> bool:
        """Whether the code is dense and has a closed form, so that it needs no pursuit."""
        return self.name == "ridge" and self.n_nonzero is None and not self.positive

    @property
    def suits_float32(self) -> bool:
        """Whether float32 inner products can steer it: they blur residuals under a hundredth."""
        return self.name in GREEDY_SOLVERS and (self.tol is None or self.tol >= 0.05)

    @property
    def ridge(self) -> float:
        return float(self.alpha or DEFAULT_ALPHA) if self.name == "ridge" else 0.0

    @property
    def bound(self) -> int | None:
        if self.n_nonzero is None and self.tol is None and self.name in GREEDY_SOLVERS:
            return DEFAULT_N_NONZERO
        return self.n_nonzero

    def penalties(self, lengths: np.ndarray) -> np.ndarray | float:
        """The lasso's alpha for queries that had these lengths and now have length one."""
        if self.name != "lasso":
            return 0.0
        return DEFAULT_ALPHA if self.alpha is None else self.alpha * reciprocal(lengths)

    def capacity(self, atoms: Atoms) -> int:
        """The most atoms that a code can hold."""
        return int(min(self._most_atoms(atoms), self.bound or self._unbounded_room(atoms)))

    def rule(self, atoms: Atoms) -> state.Rule:
        capacity, single = self.capacity(atoms), atoms.dtype == np.float32
        if self.name == "mp":
            max_steps = self.bound or 10_000 + 100 * atoms.max_rank
        else:  # atoms may leave again, or be turned away for lying in the span
            max_steps = 50 * capacity + atoms.n_atoms
        return state.Rule(
            choice=_CHOICES[self.name],
            positive=bool(self.positive),
            bounded=self.bound is not None,
            spans_at_capacity=capacity == self._most_atoms(atoms),
            max_steps=int(max_steps),
            tol_squared=float(self.tol or 0) ** 2 if atoms.knows_lengths else -np.inf,
            ridge=self.ridge,
            rounding=2.0**-22 if single else 2.0**-49,
            slack=1e-6 if single else SLACK,
            max_growth=1e3 if single else 1e13,
            single_precision=bool(single),
        )

    def _most_atoms(self, atoms: Atoms) -> int:
        return atoms.n_atoms if self.name in ("mp", "ridge") else atoms.max_rank

    def _unbounded_room(self, atoms: Atoms) -> int:
        return atoms.n_atoms if self.name == "mp" else MAX_UNBOUNDED_NONZERO
