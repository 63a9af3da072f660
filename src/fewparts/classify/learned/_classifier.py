"""`DictionaryClassifier`: the class whose learned atoms rebuild a sample best."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from fewparts.classify._base import ResidualClassifier
from fewparts.classify._calibration import Calibration
from fewparts.classify._evidence import Evidence
from fewparts.classify._outliers import OutlierModel
from fewparts.classify.learned._training import Recipe, choose_scaling, hold_out
from fewparts.core.checks import Matrix, check_choice, check_count
from fewparts.core.description import Description
from fewparts.core.threads import serial_blas, thread_count
from fewparts.preprocessing import SCALINGS, Scaling
from fewparts.selection import Score, calibration_folds, rows_by_class
from fewparts.sparse.learning import METHODS


class DictionaryClassifier(ResidualClassifier):
    """Learn a dictionary for each class, and take the class that rebuilds a sample best.

    The model's size, and the time for a query, do not grow with the training set. Rows are
    brought to unit length, so the scale of the data changes no answer.

    Parameters
    ----------
    n_atoms : int
        The most atoms of a class. One with no more distinct samples keeps those as its atoms.
    n_nonzero : int
        The most atoms in a code. It is held to a third of the features, or all classes would fit.
    solver : {"ols", "omp", "mp"}
        As in `sparse_code`.
    method : {"online", "ksvd"}
        As in `DictionaryLearner`.
    n_iter : int
        Batches of 256 samples, or passes of K-SVD, for each class.
    scaling : {"auto", "none", "sqrt", "shift", "shift-sqrt", "center", "standard"}
        As in `SparseClassifier`; ``"auto"`` chooses on held-out training samples.
    random_state : int, RandomState or None
        Draws the folds, the first atoms and the batches.
    n_jobs : int, optional
        Threads; by default, as many as BLAS may use. It does not change the model.

    Attributes
    ----------
    classes_, class_counts_ : arrays of shape (n_classes,)
        The labels, and how many training samples have each.
    components_ : array of shape (all atoms, n_features)
        The atoms, among the scaled samples; centring adds one column.
    atom_labels_ : array of shape (all atoms,)
    scaling_ : str
    held_out_, held_out_accuracy_, stranger_rate_
        As for `SparseClassifier`, of dictionaries learned without the samples judged.

    Examples
    --------
    >>> X = [[9, 1, 0], [8, 0, 1], [0, 1, 7], [1, 0, 9]]
    >>> DictionaryClassifier().fit(X, list("aabb")).predict([[5, 1, 1]]).tolist()
    ['a']
    """

    def __init__(
        self,
        *,
        n_atoms: int = 64,
        n_nonzero: int = 5,
        solver: str = "ols",
        method: str = "online",
        n_iter: int = 20,
        scaling: str = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_atoms = n_atoms
        self.n_nonzero = n_nonzero
        self.solver = solver
        self.method = method
        self.n_iter = n_iter
        self.scaling = scaling
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Calibrate on samples held out from learning, then learn from all of them.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_samples, n_features)
            A NaN is replaced by its feature's mean.
        y : array of shape (n_samples,)
            Labels: whole numbers, texts or booleans.
        groups : array of shape (n_samples,), optional
            Samples that belong together, such as one patient's, and are held out together.
            By default, any sets of near-identical samples are.
        """
        random = check_random_state(self.random_state)
        recipe = self._recipe(random)
        X, classes, class_of_row, units = self._training_data(X, y, groups)
        with serial_blas():
            folds = calibration_folds(class_of_row, units, random)
            held = np.concatenate([fold.test for fold in folds])
            if self.scaling == "auto":
                scaling = choose_scaling(recipe, X, class_of_row, folds)
            else:
                scaling = Scaling.learn(self.scaling, X)
            evidence, usable = hold_out(recipe, X, scaling, class_of_row, folds)
            everything = rows_by_class(np.arange(X.shape[0]), class_of_row, len(classes))
            self.dictionaries_ = recipe.make(X, scaling, everything)
            self.outlier_model_, outlier_scores = OutlierModel.learn(X, scaling.offset, held, units)
            calibration = Calibration.learn(evidence, outlier_scores, class_of_row[held], usable)
        self.classes_, self.class_counts_ = classes, np.bincount(class_of_row)
        answers = np.full(len(class_of_row), -1)
        answers[held[usable]] = evidence.distances.argmin(axis=1)[usable]
        self.held_out_ = Score.of(class_of_row, answers, classes, units)
        if self.scaling == "auto":
            self._nest_score(X, class_of_row, units)
        is_own = class_of_row[held, None] == np.arange(len(classes))
        strangers = replace(evidence, distances=np.where(is_own, 1, evidence.distances))
        self.calibration_ = calibration.with_strangers(
            strangers, outlier_scores, class_of_row[held]
        )
        return self

    @property
    def components_(self) -> np.ndarray:
        return self.dictionaries_.atoms

    @property
    def atom_labels_(self) -> np.ndarray:
        return self.classes_[self.dictionaries_.class_of_atom]

    @property
    def scaling_(self) -> str:
        return self.dictionaries_.scaling.name

    def describe(self) -> Description:
        """The scaling as it was fitted, and the sizes of dictionaries and codes."""
        given = {"solver": self.solver, "n_nonzero": self.n_nonzero, "n_atoms": self.n_atoms}
        return Description(parts="atoms", settings={"scaling": self.scaling_} | given)

    def atom_rows(self, indices: np.ndarray) -> np.ndarray:
        """These atoms, among the scaled samples."""
        return self.components_[indices, : self.n_features_in_]

    def _recipe(self, random: np.random.RandomState) -> Recipe:
        for name in ("n_atoms", "n_nonzero", "n_iter"):
            check_count(getattr(self, name), name)
        check_choice(self.solver, "solver", ("ols", "omp", "mp"))
        check_choice(self.method, "method", METHODS)
        check_choice(self.scaling, "scaling", ("auto", *SCALINGS))
        seed, n_threads = random.randint(2**31 - 1), thread_count(self.n_jobs)
        return Recipe(
            self.n_atoms, self.n_nonzero, self.solver, self.method, self.n_iter, seed, n_threads
        )

    def _weigh_plainly(self, X: Matrix, n_parts: int) -> Evidence:
        return self.dictionaries_.weigh(X, thread_count(self.n_jobs), n_parts)
