"""Labels and groups as numbers, and the way of groups to an estimator."""

import sys
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import has_fit_parameter

from fewparts.core.errors import InputError


def class_numbers(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes, of which there must be two, and each label's place among them."""
    if y.dtype == object and None in y.tolist():
        raise InputError(
            f"The label of row {y.tolist().index(None)} is missing; fill it in or remove it."
        )
    check_classification_targets(np.tile(y, 3))  # tiled, or classes of one or two get a warning
    classes, class_of_row = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise InputError(
            f"All samples are of one class, {classes.tolist()[0]!r}; at least two are needed."
        )
    return classes, class_of_row


def group_numbers(groups: Any, y: Any) -> np.ndarray | None:
    if groups is None:
        return None
    groups = np.asarray(groups)
    if groups.shape != (len(y),):
        raise InputError(f"groups has shape {groups.shape}, but there are {len(y)} samples.")
    if groups.dtype == object:
        groups = groups.astype(float if all(isinstance(x, float) for x in groups) else str)
    # Where other classifiers take weights, these take groups.
    if groups.dtype.kind == "f" and _could_be_weights(groups, y):
        raise InputError(
            "groups must name each sample's group, by integers or texts, but these floats are "
            "fractions, NaN or one for each class; fit takes no sample weights."
        )
    return np.unique(groups, return_inverse=True)[1]


def _could_be_weights(values: np.ndarray, y: Any) -> bool:
    _, first, class_of_row = np.unique(y, return_index=True, return_inverse=True)
    is_by_class = len(first) < len(values) and (values == values[first][class_of_row]).all()
    return bool(is_by_class or (values != values.round()).any())


def fit_in_groups(estimator: Any, X: Any, y: Any, groups: Any) -> Any:
    """Fit any scikit-learn estimator, with the `groups` if it has a use for them."""
    name = None if groups is None else _groups_keyword(estimator)
    if name is None:
        return estimator.fit(X, y)
    return estimator.fit(
        X, y, **{"groups" if get_config()["enable_metadata_routing"] else name: groups}
    )


def is_pipeline(estimator: Any) -> bool:
    """Without importing the class, which would slow every short command."""
    module = sys.modules.get("sklearn.pipeline")
    return module is not None and isinstance(estimator, module.Pipeline)


def _groups_keyword(estimator: Any) -> str | None:
    if is_pipeline(estimator):
        step, last = estimator.steps[-1]
        return (name := _groups_keyword(last)) and f"{step}__{name}"
    splitter = get_routing_for_object(getattr(estimator, "cv", None))  # as of a grid search
    takes_them = has_fit_parameter(estimator, "groups") or splitter.consumes("split", ["groups"])
    return "groups" if takes_them else None
