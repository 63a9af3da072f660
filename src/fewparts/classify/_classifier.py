"""`SparseClassifier`: sparse-representation classification, linear and kernel."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from fewparts.classify._coder import Coder
from fewparts.classify._dictionary import Dictionary, make_kernel
from fewparts.classify._sample_classifier import SampleClassifier
from fewparts.core.checks import Matrix, as_dense
from fewparts.core.errors import InputError
from fewparts.core.rows import unit_rows
from fewparts.preprocessing import Scaling
from fewparts.sparse import PENALISED_SOLVERS, Solver

_DEFAULT_SPARSITY = 30  # on Yale B, 97% against 94% at five; on digits it is level


class SparseClassifier(SampleClassifier):
    """Rebuild a sample from a few training samples, and take the class that does most of it.

    Rows are brought to unit length, so the scale of the data changes no answer.

    Parameters
    ----------
    solver : {"ols", "omp", "mp", "lasso", "bp", "ridge"}
        As in `sparse_code`.
    n_nonzero : int, "auto" or None
        The most training samples in a code. ``"auto"`` is 30 and, with the linear kernel, at most
        half the features. Ridge uses every sample, unless `positive`.
    tol : float, optional
        Stop coding at this relative residual. Ridge ignores it.
    alpha : float, optional
        The penalty of the lasso and ridge, 0.01 by default. Other solvers ignore it.
    positive : bool
        Allow no negative weight.
    kernel : {"linear", "rbf", "poly", "precomputed"} or callable
        ``"rbf"`` is exp(-gamma |x - y|²), and ``"poly"`` is (gamma cosine + coef0)^degree. A
        callable takes two sets of unit rows and returns their kernel matrix. An indefinite
        kernel is replaced by its positive part.
    degree : float
        Of the polynomial: any positive number.
    gamma : float, optional
        By default 1 for ``"poly"``, and one over the mean squared distance for ``"rbf"``.
    coef0 : float
        Of the polynomial.
    scaling : {"none", "sqrt", "shift", "shift-sqrt", "center", "standard"}
        Applied first: nothing; the signed square root; subtracting the least training value;
        that and then the root; subtracting each feature's mean; that and dividing by its
        standard deviation.
    robust : bool or "auto"
        Whether to look for corrupted features, and repair them before coding: in no query, in
        every one, or only in those that fit badly.
    random_state : int, RandomState or None
        Draws the samples that are held out, if there are many.
    n_jobs : int, optional
        Threads; by default, as many as BLAS may use.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    held_out_ : Score or None
        Over training samples, each held out with its duplicates and its group. None if that
        leaves every one of them without a classmate.
    held_out_accuracy_ : float or None
        Its accuracy.
    stranger_rate_ : float
        The share of the training samples that are known when their whole class is held out.

    Examples
    --------
    >>> model = SparseClassifier().fit([[9, 1, 0], [8, 0, 1], [0, 1, 7], [1, 0, 9]], list("aabb"))
    >>> model.predict([[5, 1, 1]]).tolist()
    ['a']
    """

    def __init__(
        self,
        *,
        solver: str = "ols",
        n_nonzero: int | Literal["auto"] | None = "auto",
        tol: float | None = None,
        alpha: float | None = None,
        positive: bool = False,
        kernel: str | Callable[[Any, Any], Any] = "linear",
        degree: float = 3,
        gamma: float | None = None,
        coef0: float = 1.0,
        scaling: str = "none",
        robust: bool | str = False,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.solver = solver
        self.n_nonzero = n_nonzero
        self.tol = tol
        self.alpha = alpha
        self.positive = positive
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.scaling = scaling
        self.robust = robust
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _make_coder(
        self,
        X: Matrix,
        class_of_row: np.ndarray,
        units: np.ndarray | None,
        random: np.random.RandomState,
    ) -> Coder:
        is_ridge = self.solver == "ridge"
        solver = Solver(
            self.solver,
            None if is_ridge and not self.positive else self._sparsity(X.shape[1]),
            None if is_ridge else self.tol,
            self.alpha if self.solver in PENALISED_SOLVERS else None,
            self.positive,
        )
        scaling = Scaling.learn(self.scaling, X)
        if self._is_precomputed:
            dictionary = Dictionary(self._kernel_matrix(X), precomputed=True)
        else:
            rows, _ = unit_rows(scaling.apply(X))
            kernel = make_kernel(self.kernel, self.degree, self.gamma, self.coef0, rows)
            dictionary = Dictionary(rows, kernel)
        dictionary = dictionary.made_codable(random, factorised=solver.is_plain_ridge)
        return Coder(scaling, dictionary, solver, class_of_row, int(class_of_row.max()) + 1)

    def _sparsity(self, n_features: int) -> int | None:
        if self.n_nonzero != "auto":
            return self.n_nonzero
        most = most_linear_atoms(n_features) if self.kernel == "linear" else _DEFAULT_SPARSITY
        return min(most, _DEFAULT_SPARSITY)

    def _kernel_matrix(self, X: Matrix) -> np.ndarray:
        if X.shape[0] != X.shape[1]:
            raise InputError(f"A precomputed kernel must be a square matrix, not {X.shape}.")
        if self.scaling != "none":
            raise InputError("A precomputed kernel has no features to scale; use scaling='none'.")
        return np.array(as_dense(X), np.float64)


def most_linear_atoms(n_features: int) -> int:
    """With nearly as many atoms as features, a linear code fits anything, and erratically."""
    return max(n_features // 2, 1)
