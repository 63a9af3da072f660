"""`DictionaryLearner`: atoms that write the samples with few parts."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from fewparts.core.checks import (
    as_matrix,
    check_choice,
    check_count,
)
from fewparts.core.errors import InputError
from fewparts.core.threads import serial_blas, split, thread_count
from fewparts.preprocessing import RowTransformer
from fewparts.sparse._code import code_rows
from fewparts.sparse._solver import PENALISED_SOLVERS, Solver
from fewparts.sparse.learning._methods import DEFAULT_N_ITER, METHODS, LearningState, learn


def _is_online(model: "DictionaryLearner") -> bool:
    if model.method == "ksvd":
        raise AttributeError("K-SVD needs all samples at once; partial_fit needs method='online'.")
    return True


class DictionaryLearner(ClassNamePrefixFeaturesOutMixin, RowTransformer):
    """Learn atoms of length one, so that a few of them come close to each sample.

    Learning starts from samples and alternates coding with an update of the atoms. Dead and
    duplicate atoms are replaced by the worst-fitted samples. A NaN is a missing value.

    Parameters
    ----------
    n_atoms : int
        The dictionary's size, which may exceed the number of samples or features.
    n_nonzero : int or None
        The most atoms in a code, as in `sparse_code`.
    method : {"online", "ksvd"}
        Update the atoms after each batch, or after coding all samples.
    solver : {"omp", "ols", "mp", "lasso", "bp", "ridge"}
        The coder, both for learning and for `transform`.
    tol, alpha : float, optional
        As in `sparse_code`. A solver ignores those that it does not take.
    positive : bool
        Allow no negative weight. Atoms may still have negative entries.
    n_iter : int, optional
        How many batches (by default 200) or passes of K-SVD (60) `fit` takes.
    batch_size : int
        The most samples in a batch of the online method.
    random_state : int, RandomState or None
        Draws the first atoms and the batches.
    n_jobs : int, optional
        Threads; by default, as many as BLAS may use. It does not change the atoms.

    Attributes
    ----------
    components_ : array of shape (n_atoms, n_features)

    Examples
    --------
    >>> X = [[3, 0, 0], [0, 2, 2], [1, 0, 0], [0, 5, 5]]
    >>> model = DictionaryLearner(n_atoms=2, n_nonzero=1).fit(X)
    >>> np.allclose(model.inverse_transform(model.transform(X)), X)
    True
    """

    def __init__(
        self,
        *,
        n_atoms: int = 64,
        n_nonzero: int | None = 5,
        method: str = "online",
        solver: str = "omp",
        tol: float | None = None,
        alpha: float | None = None,
        positive: bool = False,
        n_iter: int | None = None,
        batch_size: int = 512,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_atoms = n_atoms
        self.n_nonzero = n_nonzero
        self.method = method
        self.solver = solver
        self.tol = tol
        self.alpha = alpha
        self.positive = positive
        self.n_iter = n_iter
        self.batch_size = batch_size
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the atoms afresh from the rows of `X`, which is dense or sparse."""
        solver, n_threads = self._checked_solver(), thread_count(self.n_jobs)
        self.training_ = learn(
            self._rows(X, reset=True),
            self.n_atoms,
            solver,
            check_random_state(self.random_state),
            method=self.method,
            n_iter=self.n_iter or DEFAULT_N_ITER[self.method],
            batch_size=self.batch_size,
            n_threads=n_threads,
        )
        return self

    @available_if(_is_online)
    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Go on learning from one pass over the rows of `X`, in batches and in their order."""
        solver, n_threads = self._checked_solver(), thread_count(self.n_jobs)
        is_first = not hasattr(self, "training_")
        X = self._rows(X, reset=is_first)
        if is_first:
            random = check_random_state(self.random_state)
            self.training_ = LearningState.start(X, self.n_atoms, solver, random)
        elif self.n_atoms != len(self.components_):
            raise InputError(
                f"n_atoms is {self.n_atoms}, but {len(self.components_)} atoms have been learned; "
                "call fit to start again."
            )
        self.training_ = self.training_.copy()  # callers may have kept the earlier components_
        with serial_blas():
            for batch in split(X.shape[0], self.batch_size, 1):
                self.training_.step(X[batch], solver, n_threads, online=True, explore=True)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Dense codes. For sparse ones, give `components_` to `sparse_code`."""
        check_is_fitted(self)
        X, solver = self._rows(X, reset=False), self._checked_solver()
        codes = code_rows(X, self.components_, solver, thread_count(self.n_jobs))
        return codes.astype(X.dtype, copy=False).toarray()

    def inverse_transform(self, X: Any) -> np.ndarray:
        """The samples that the codes `X`, dense or sparse, stand for."""
        atoms, codes = self.components_, as_matrix(X, "X")
        if codes.shape[1] != len(atoms):
            raise InputError(
                f"The codes have {codes.shape[1]} columns, but there are {len(atoms)} atoms."
            )
        return codes @ atoms.astype(codes.dtype, copy=False)

    @property
    def components_(self) -> np.ndarray:
        check_is_fitted(self)
        return self.training_.atoms

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "training_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _checked_solver(self) -> Solver:
        check_count(self.n_atoms, "n_atoms")
        check_count(self.batch_size, "batch_size")
        check_choice(self.method, "method", METHODS)
        if self.n_iter is not None:
            check_count(self.n_iter, "n_iter")
        tol = None if self.solver == "ridge" else self.tol
        alpha = self.alpha if self.solver in PENALISED_SOLVERS else None
        return Solver(self.solver, self.n_nonzero, tol, alpha, self.positive)
