"""How the estimators take bags."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from fewparts.bags._packed import PackedBags
from fewparts.core.errors import InputError


class BagEstimator(BaseEstimator):
    """`X` is a list of dense or sparse 2-D arrays or of DataFrames, or one 3-D array."""

    def _training_bags(self, X: Any) -> PackedBags:
        bags, names = PackedBags.checked(X), _column_names(X, None)
        self.n_features_in_ = bags.n_features
        if names is not None:
            self.feature_names_in_ = np.array(names, object)
        return bags

    def _bags(self, X: Any) -> PackedBags:
        check_is_fitted(self)
        bags = PackedBags.checked(X, self.n_features_in_)
        names = getattr(self, "feature_names_in_", None)
        _column_names(X, None if names is None else names.tolist())
        return bags

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


def _column_names(X: Any, names: list[str] | None) -> list[str] | None:
    """The names that all bags with named columns share, which must be `names` if given."""
    for i, bag in enumerate(X):
        own = list(getattr(bag, "columns", [None]))
        if all(isinstance(name, str) for name in own):
            if names is not None and own != names:
                place = next(j for j, name in enumerate(own) if name != names[j])
                raise InputError(
                    f"Bag X[{i}] has the column {own[place]!r} where other bags have "
                    f"{names[place]!r}; give all the same columns in the same order."
                )
            names = own
    return names
