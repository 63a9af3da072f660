"""`BagClassifier`: one label for each set of instances."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import special
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_array, column_or_1d

from fewparts.bags._base import BagEstimator
from fewparts.bags._familiarity import familiarity
from fewparts.bags._prototypes import METRICS
from fewparts.bags._scaling import SCALINGS
from fewparts.bags._training import METHODS, Settings, train
from fewparts.bags.views import Sizes
from fewparts.classify import GroupedClassifier
from fewparts.core.checks import check_choice, check_count, check_number, forget_fit
from fewparts.core.cluster import in_blocks
from fewparts.core.description import Description
from fewparts.core.errors import InputError
from fewparts.core.threads import thread_count
from fewparts.selection import (
    REJECT_RATE,
    Score,
    Scored,
    as_rows,
    class_numbers,
    class_weights,
    find_units,
    group_numbers,
)


@dataclass(frozen=True)
class BagExplanation:
    """One answer, and the instances that speak most for it, the strongest first."""

    prediction: Any
    probability: float
    known: bool
    indices: np.ndarray  # of instances in the bag
    scores: np.ndarray  # of all its instances, for the predicted class
    class_scores: np.ndarray  # the same, with a column for each class
    marked: Any  # the class whose own witnesses weigh most in the model, or None


class BagClassifier(Scored, GroupedClassifier, BagEstimator):
    """Classify bags of instances, of which only a few may bear on the label.

    A method tries a few views of a bag, and weighs them by how they do on training bags that
    they have not seen. The same step calibrates the probabilities.

    Parameters
    ----------
    method : {"auto", "dictionary", "subspace", "bagging", "drs"}
        The last four describe a bag by its least dissimilarity to each prototype, and then use
        one dictionary per class, an ensemble of such dictionaries over random subspaces or
        bootstrap samples, or linear SVMs over random subspaces. ``"auto"`` joins the subspace
        ensemble, those SVMs, kernel ridge regression, linear members on a bag's mean, and
        learned scores of single instances.
    metric : {"auto", "euclidean", "cosine", "inner"}
        As in `BagDissimilarity`; ``"auto"`` tries several.
    scaling : {"auto", "asinh", "sqrt", "standard", "none"}
        As in `BagDissimilarity`.
    n_prototypes : int
        The most training instances that bags are compared with.
    n_estimators : int
        The members of an ensemble, which its metrics share by their weights.
    n_atoms, n_nonzero : int
        The most atoms in a class's dictionary, and in a code.
    class_weight : None, "balanced" or dict
        With "balanced", every class counts alike, however few its bags.
    random_state : int, RandomState or None
        Draws the prototypes, the folds and the members.
    n_jobs : int, optional
        Threads; by default, as many as BLAS may use. It does not change the model.

    Attributes
    ----------
    classes_, class_counts_ : arrays of shape (n_classes,)
        The labels, and how many training bags have each.
    weights_ : dict
        The share in the answer of each view that was kept, the largest first.
    view_accuracies_ : dict
        The held-out accuracy of each view that was tried, on its own.
    held_out_, held_out_accuracy_, stranger_rate_
        As for `SparseClassifier`. A bag is scored by views and weights that were learned without
        it. If no bag can be held out, there is no score, and probabilities are not calibrated.
    scaling_ : str

    Examples
    --------
    >>> random = np.random.default_rng(0)
    >>> bags = [random.normal(size=(5, 3)) for _ in range(40)]
    >>> for bag in bags[20:]:
    ...     bag[2] += 6
    >>> model = BagClassifier().fit(bags[1:-1], ["clear"] * 19 + ["marked"] * 19)
    >>> model.predict([bags[0], bags[-1]]).tolist()
    ['clear', 'marked']
    >>> int(model.instance_scores(bags[-1:])[0].argmax())
    2
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        metric: str = "auto",
        scaling: str = "auto",
        n_prototypes: int = 1000,
        n_estimators: int = 20,
        n_atoms: int = 32,
        n_nonzero: int = 10,
        class_weight: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.metric = metric
        self.scaling = scaling
        self.n_prototypes = n_prototypes
        self.n_estimators = n_estimators
        self.n_atoms = n_atoms
        self.n_nonzero = n_nonzero
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Weigh the views on bags held out from them, then train those kept on all bags.

        Parameters
        ----------
        X : list of arrays or sparse matrices, each of shape (n_instances, n_features)
            A NaN is a missing value.
        y : array of shape (n_bags,)
            Labels: whole numbers, texts or booleans.
        groups : array of shape (n_bags,), optional
            Bags that belong together, such as one patient's, and are held out together.
        """
        forget_fit(self)
        settings, bags = self._settings(), self._training_bags(X)
        classes, truth = class_numbers(_bag_labels(y, len(bags)))
        random = check_random_state(self.random_state)
        units = find_units(as_rows([*bags.parts]), truth, group_numbers(groups, truth)).shared
        weights = class_weights(self.class_weight, classes, truth)
        committee, kinds, shares, answers = train(bags, truth, units, weights, settings, random)
        names = [kind.name(classes) for kind in kinds]
        order = np.argsort(-shares, kind="stable")
        self.weights_ = {names[i]: float(shares[i]) for i in order if shares[i]}
        *alone, self.held_out_ = (Score.of(truth, each, classes, units) for each in answers.T)
        self.view_accuracies_ = {
            name: score.accuracy for name, score in zip(names, alone, strict=True) if score
        }
        self.classes_, self.class_counts_ = classes, np.bincount(truth)
        self.committee_ = committee
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class of each bag."""
        best = self._logits(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability for each bag."""
        return special.softmax(self._logits(X), axis=1)

    def decision_function(self, X: Any) -> np.ndarray:
        """The log-odds of each class against the rest; of two classes, only the second's."""
        return _log_odds(self._logits(X))

    @in_blocks
    def instance_scores(self, X: Any) -> list[np.ndarray]:
        """For each bag, how strongly each of its instances speaks for a class.

        The scores have the shape and the sense of `decision_function`: with two classes, one for
        each instance, higher for ``classes_[1]``; with more, one for each instance and class.
        An instance's score does not depend on the rest of its bag.
        """
        bags = self._bags(X)
        logits = self.committee_.instance_logits(bags, thread_count(self.n_jobs))
        return np.split(_log_odds(logits), bags.offsets[1:-1])

    @in_blocks
    def score_samples(self, X: Any) -> np.ndarray:
        """How familiar each bag is: minus the mean distance of its instances from training ones.

        A bag with only missing values gets minus infinity.
        """
        bags = self._bags(X)
        scores = familiarity(self.committee_.space, bags, thread_count(self.n_jobs))[0]
        return np.where(np.isnan(bags.magnitudes()), -np.inf, scores)

    def is_known(self, X: Any, reject_rate: float = REJECT_RATE) -> np.ndarray:
        """Whether each bag is familiar. Bags like the training ones fail at about `reject_rate`."""
        check_number(reject_rate, "reject_rate", above=0, below=1)
        scores = self.score_samples(X)
        return self.committee_.thresholds.accept(scores, reject_rate, lambda: self.predict_proba(X))

    def explain(
        self, X: Any, *, n_parts: int = 30, reject_rate: float = REJECT_RATE
    ) -> list[BagExplanation]:
        """Each bag's answer with the instances, at most `n_parts`, that speak most for it."""
        check_count(n_parts, "n_parts")
        known, classes, explanations = self.is_known(X, reject_rate), self.classes_.tolist(), []
        shares = np.zeros(len(classes))
        for kind in (view.kind for view in self.committee_.views if view.kind.only is not None):
            shares[kind.only] += self.weights_.get(kind.name(self.classes_), 0)
        marked = classes[shares.argmax()] if shares.any() else None
        found = zip(self.predict_proba(X), known.tolist(), self.instance_scores(X), strict=True)
        for odds, is_known, scores in found:
            best, scores = odds.argmax(), scores if scores.ndim == 2 else np.outer(scores, [-1, 1])
            top = np.argsort(-scores[:, best], kind="stable")[:n_parts]
            explanations.append(
                BagExplanation(
                    classes[best], float(odds[best]), is_known, top, scores[:, best], scores, marked
                )
            )
        return explanations

    def describe(self) -> Description:
        """The scaling, and each view's weight and accuracy."""
        return Description(
            parts="instances",
            settings={"scaling": self.scaling_, "balanced": self.class_weight == "balanced"},
            is_tuned=True,
            weights=self.weights_,
            accuracies=self.view_accuracies_,
        )

    @property
    def stranger_rate_(self) -> float | None:
        return self.committee_.thresholds.stranger_rate

    @property
    def scaling_(self) -> str:
        return self.committee_.space.scaling.name

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "committee_")

    @in_blocks
    def _logits(self, X: Any) -> np.ndarray:
        bags = self._bags(X)
        return self.committee_.logits(bags, thread_count(self.n_jobs))

    def _settings(self) -> Settings:
        check_choice(self.method, "method", METHODS)
        check_choice(self.metric, "metric", ("auto", *METRICS))
        check_choice(self.scaling, "scaling", ("auto", *SCALINGS))
        for name in ("n_prototypes", "n_estimators", "n_atoms", "n_nonzero"):
            check_count(getattr(self, name), name)
        return Settings(
            self.method,
            self.metric,
            self.scaling,
            self.n_prototypes,
            self.n_estimators,
            Sizes(self.n_atoms, self.n_nonzero),
            thread_count(self.n_jobs),
        )


def _bag_labels(y: Any, n_bags: int) -> np.ndarray:
    n_labels = len(y) if hasattr(y, "__len__") else 0
    if n_labels != n_bags:
        raise InputError(f"y has {n_labels} labels, but needs one for each of the {n_bags} bags.")
    return column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)


def _log_odds(logits: np.ndarray) -> np.ndarray:
    if logits.shape[1] == 2:
        return logits[:, 1] - logits[:, 0]
    rest = [special.logsumexp(np.delete(logits, k, axis=1), axis=1) for k in range(logits.shape[1])]
    return logits - np.column_stack(rest)
