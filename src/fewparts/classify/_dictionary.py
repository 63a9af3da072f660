"""The training samples as atoms in a kernel's space."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fewparts.core.checks import Matrix, check_choice, check_number
from fewparts.core.errors import InputError
from fewparts.core.rows import has_direction
from fewparts.members import Space
from fewparts.sparse import (
    Atoms,
    Custom,
    Gaussian,
    Kernel,
    KernelAtoms,
    LinearAtoms,
    Polynomial,
    PrecomputedAtoms,
    ProjectedAtoms,
    is_semidefinite,
    kernel_matrix,
    natural_gamma,
    positive_part,
)

KERNELS = ("linear", "rbf", "poly", "precomputed")
#: How many atoms stand for all when a kernel needs explicit features.
MAX_LANDMARKS = 2000
#: The most atoms whose kernel matrix is factorised.
MAX_FACTORISED = 8192


@dataclass(frozen=True)
class Dictionary:
    """`rows` have unit length or, if `precomputed`, are the kernel matrix. No kernel is linear."""

    rows: Matrix
    kernel: Kernel | None = None
    precomputed: bool = False
    landmarks: np.ndarray | None = None
    projection: np.ndarray | None = None

    @classmethod
    def of(cls, space: Space, width: float) -> "Dictionary":
        """Linear, or Gaussian with `width` times the natural gamma. It shares any Gram matrix."""
        linear = space.linear
        kernel = Gaussian(width * natural_gamma(linear.features)) if width else None
        dictionary = cls(linear.features, kernel)
        if not isinstance(atoms := dictionary.atoms, KernelAtoms):
            atoms.gram = linear.gram
        elif linear.gram is not None:
            atoms.adopt_cosines(linear.gram)
        return dictionary

    @property
    def is_linear(self) -> bool:
        return self.kernel is None and not self.precomputed

    @property
    def kernel_name(self) -> str:
        if self.kernel is None:
            return "precomputed" if self.precomputed else "linear"
        return {Gaussian: "rbf", Polynomial: "poly", Custom: "callable"}[type(self.kernel)]

    @property
    def kernel_parameters(self) -> dict[str, Any]:
        return asdict(self.kernel) if isinstance(self.kernel, Gaussian | Polynomial) else {}

    @cached_property
    def atoms(self) -> Atoms:
        if self.landmarks is not None and self.projection is not None:
            return ProjectedAtoms(self.rows, self.kernel, self.landmarks, self.projection)
        if self.precomputed:
            return PrecomputedAtoms(self.rows)
        return KernelAtoms(self.rows, self.kernel) if self.kernel else LinearAtoms(self.rows)

    def made_codable(self, random: np.random.RandomState, *, factorised: bool) -> "Dictionary":
        """With explicit features if the kernel is indefinite, or too large to be `factorised`."""
        n_atoms = self.rows.shape[0]
        too_large = factorised and n_atoms > MAX_FACTORISED
        if self.is_linear or (self.kernel and self.kernel.surely_definite and not too_large):
            return self
        order = random.permutation(n_atoms)
        # A fractional degree can look definite on a few atoms, and fail with the first query.
        if not too_large and not isinstance(self.kernel, Polynomial):
            checked = np.sort(order[:MAX_FACTORISED])
            if is_semidefinite(self._gram(checked)):
                return self
        landmarks = np.sort(order[:MAX_LANDMARKS])
        projection = positive_part(self._gram(landmarks))
        return Dictionary(self.rows, self.kernel, self.precomputed, landmarks, projection)

    def _gram(self, atoms: np.ndarray) -> np.ndarray:
        if self.kernel is None:
            gram = self.rows[np.ix_(atoms, atoms)]
        else:
            rows = self.rows[atoms]
            gram = kernel_matrix(self.kernel, rows, rows)
            empty = ~has_direction(rows)
            gram[empty] = gram[:, empty] = 0
        if np.abs(gram - gram.T).max() > 1e-4 * np.abs(gram).max():
            raise InputError("The kernel is not symmetric; k(x, y) must equal k(y, x).")
        return gram


def make_kernel(kernel: Any, degree: Any, gamma: Any, coef0: Any, rows: Matrix) -> Kernel | None:
    """The kernel that an estimator's parameters name, for these unit rows."""
    if callable(kernel):
        return Custom(kernel)
    check_choice(kernel, "kernel, unless it is a function,", KERNELS)
    if gamma is not None:
        check_number(gamma, "gamma", above=0)
    if kernel == "rbf":
        return Gaussian(natural_gamma(rows) if gamma is None else float(gamma))
    if kernel == "poly":
        check_number(degree, "degree", above=0)
        check_number(coef0, "coef0")
        return Polynomial(float(degree), 1.0 if gamma is None else float(gamma), float(coef0))
    return None
