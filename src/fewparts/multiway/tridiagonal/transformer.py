"""`TMEMPR`, which is kept out of the package's names because scikit-learn is slow to import."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.utils.validation import check_is_fitted

from fewparts.core.checks import as_matrix, check_count
from fewparts.core.errors import InputError
from fewparts.multiway.tridiagonal._projection import Projection, column_supports
from fewparts.preprocessing import RowTransformer, feature_means, filled


class TMEMPR(ClassNamePrefixFeaturesOutMixin, RowTransformer):
    """Reduce rows to their products with the supports V of the training rows' `tmempr`.

    No mean is subtracted, as in a truncated SVD. The first support is the mean row's direction.

    Parameters
    ----------
    n_components : int
        An upper bound on the number of features.
    refine : bool
        Refine the supports, which brings them close to the right singular vectors.

    Attributes
    ----------
    n_components_ : int
    components_ : array of shape (n_components_, n_features)
        Orthonormal rows.
    mean_ : array of shape (n_features,)

    Examples
    --------
    >>> TMEMPR(1).fit_transform([[3, 4], [6, 8]]).round(12)
    array([[ 5.],
           [10.]])
    """

    def __init__(self, n_components: int = 40, *, refine: bool = False) -> None:
        self.n_components = n_components
        self.refine = refine

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the supports of `X`, dense or sparse. A NaN is replaced by its feature's mean."""
        check_count(self.n_components, "n_components")
        self.mean_ = feature_means(X := self._rows(X, reset=True))
        self.components_ = column_supports(
            filled(X, self.mean_), self.n_components, refine=self.refine
        )
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The features, dense and in float64. A row with gaps is fitted to what it has."""
        X = self._rows(X, reset=False)
        return Projection(self.components_, self.mean_)(X)

    def inverse_transform(self, X: Any) -> np.ndarray:
        """The rows that have these features and lie in the span of the supports."""
        check_is_fitted(self)
        X = as_matrix(X, "X")
        if X.shape[1] != self.n_components_:
            raise InputError(
                f"X has {X.shape[1]} columns, not {self.n_components_}; pass what transform gave."
            )
        return X @ self.components_

    @property
    def n_components_(self) -> int:
        return len(self.components_)

    _n_features_out = n_components_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "components_")
