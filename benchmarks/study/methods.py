"""The study's classifiers with the study's settings, and our default."""

from typing import Any, Self

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, normalize
from sklearn.svm import SVC

from fewparts import AutoClassifier, SparseClassifier, SparseClassifierCV

SPARSITY = 5
NAMES = {
    "default": "AutoClassifier()",
    "src-cv": "SparseClassifierCV()",
    "src": "SRC",
    "gaussian": "K-SRC, Gaussian",
    "polynomial": "K-SRC, polynomial",
    "svm": "linear SVM",
    "neighbours": "nearest neighbours",
}
KERNELS = {"src": "linear", "gaussian": "rbf", "polynomial": "poly"}
DEGREES = {"faces": 0.6, "digits": 4}
NEIGHBOURS = {"faces": 3, "digits": 1}
#: The best of 1, 10, 100 and 1000 on a draw that is not reported; a tie went to the larger.
PENALTIES = {"faces": 1000, "digits": 10}


class LinearSVM:
    """On unit rows, like the others. One matrix product is far faster than libsvm's own kernel."""

    def __init__(self, C: float) -> None:
        self.C = C

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.rows = normalize(X)
        self.svm = SVC(kernel="precomputed", C=self.C).fit(self.rows @ self.rows.T, y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.svm.predict(normalize(X) @ self.rows.T)


def make(method: str, data: str, sparsity: int = SPARSITY) -> Any:
    if method == "default":
        return AutoClassifier()
    if method == "src-cv":
        return SparseClassifierCV()
    if method == "svm":
        return LinearSVM(PENALTIES[data])
    if method == "neighbours":
        # Weighted, or three different neighbours would elect the class with the lowest number.
        voters = KNeighborsClassifier(NEIGHBOURS[data], weights="distance")
        return make_pipeline(Normalizer(), voters)
    return SparseClassifier(
        solver="omp", n_nonzero=sparsity, kernel=KERNELS[method], degree=DEGREES[data]
    )
