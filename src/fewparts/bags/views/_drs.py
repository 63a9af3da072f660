"""DRS: linear SVMs on random subspaces of the dissimilarities (Cheplygina, Tax and Loog 2016)."""

from dataclasses import dataclass

import numpy as np
from scipy import special
from sklearn import config_context
from sklearn.svm import SVC

from fewparts.core.checks import reciprocal
from fewparts.selection import subsample

_MOST_BAGS = 2000  # of one member, whose time grows as their square
_NEVER = -5.0  # the margin of a class that has no training bag


@dataclass(frozen=True)
class SubspaceSVMs:
    """Each member's margins, one class against the rest, as an affine map of all the columns."""

    weights: np.ndarray  # of shape (n_members, n_columns, n_classes)
    bias: np.ndarray

    @classmethod
    def learn(
        cls,
        X: np.ndarray,
        truth: np.ndarray,
        n_classes: int,
        seed: int,
        *,
        n_members: int,
        n_features: int,
        cost: float,
    ) -> "SubspaceSVMs":
        """`cost` is the SVMs' C, for standardised columns and rows of length about one."""
        random, X = np.random.RandomState(seed), X.astype(np.float64)
        mean, deviation = X.mean(axis=0), X.std(axis=0)
        factor = reciprocal(deviation * (deviation > 1e-6 * np.abs(mean))) / np.sqrt(n_features)
        X = (X - mean) * factor
        weights = np.zeros((n_members, X.shape[1], n_classes))
        bias = np.full((n_members, n_classes), _NEVER)
        for member in range(n_members):
            columns = random.permutation(X.shape[1])[:n_features]
            rows = subsample(truth, _MOST_BAGS, random)
            part, labels = X[np.ix_(rows, columns)], truth[rows]
            gram = part @ part.T
            for label in np.unique(labels)[1 if n_classes == 2 else 0 :]:
                with config_context(assume_finite=True, skip_parameter_validation=True):
                    svm = SVC(C=cost, kernel="precomputed", random_state=0)
                    svm.fit(gram, labels == label)
                direction = svm.dual_coef_[0] @ part[svm.support_] * factor[columns]
                weights[member, columns, label] = direction
                bias[member, label] = svm.intercept_[0] - direction @ mean[columns]
        if n_classes == 2:
            weights[..., 0], bias[:, 0] = -weights[..., 1], -bias[:, 1]
        return cls(weights, bias)

    def scores(self, X: np.ndarray, n_threads: int) -> np.ndarray:
        """The logarithm of the members' mean posterior."""
        margins = np.tensordot(X, self.weights, (1, 1)) + self.bias
        return special.logsumexp(special.log_softmax(margins / 2, axis=2), axis=1)
