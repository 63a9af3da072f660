"""The estimators that choose their own views, as plain values and arrays.

These names are the file format. The training rows are kept once, and most views are formed anew.
"""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from fewparts.classify import AutoClassifier, NoveltyDetector, Repairer, SparseScorer
from fewparts.core.checks import check_number
from fewparts.members import Recipe, Space
from fewparts.preprocessing import View
from fewparts.regress import AutoRegressor
from fewparts.selection import AmountScore
from fewparts.store._answering import pack_answering, unpack_answering
from fewparts.store._archive import Contents, Kind
from fewparts.store._estimator import pack_estimator, unpack_estimator
from fewparts.store._members import (
    pack_committee,
    pack_rows,
    pack_subspaces,
    unpack_committee,
    unpack_recipe,
    unpack_rows,
    unpack_subspaces,
)


def _pack_rows(model: Any, contents: Contents) -> None:
    pack_estimator(model, contents)
    pack_rows(model.rows_, model.shape_, contents)
    pack_subspaces(model.subspaces_, contents)
    contents.put(subspace_basis=model.subspaces_.basis)


def _unpack_rows(estimator: type, contents: Contents) -> Any:
    model = unpack_estimator(estimator, contents)
    model.shape = tuple(model.shape) if isinstance(model.shape, list) else model.shape
    model.rows_, model.shape_ = unpack_rows(contents, model.n_features_in_)
    if "ids" in contents.arrays:
        contents.array("ids", model.n_samples_)
    basis = contents.indices("subspace_basis", below=model.n_samples_)
    model.subspaces_ = unpack_subspaces(contents, model.rows_, model.shape_, basis)
    return model


def pack_classifier(model: AutoClassifier, contents: Contents) -> None:
    _pack_rows(model, contents)
    if isinstance(model.class_weight, Mapping):  # JSON would make texts of the keys
        contents.values["params"]["class_weight"] = list(model.class_weight.items())
    pack_answering(model, model.coder_.scaling, contents)
    pack_committee(model.committee_, contents)
    contents.values |= {
        "guard": model.guard_._asdict(),
        "is_guard_flawless": model.is_guard_flawless_,
        "repairs": model.repairer_ and ("always" if model.repairer_.always else "auto"),
    }
    contents.put(class_of_atom=model.coder_.class_of_atom, priors=model.priors_)
    contents.put(factors=np.array([model.sharpness_, model.strangeness_cost_]))
    contents.put(importances=model.feature_importances_)


def unpack_classifier(estimator: type[AutoClassifier], contents: Contents) -> Any:
    model, values = _unpack_rows(estimator, contents), contents.values
    if isinstance(model.class_weight, list):
        model.class_weight = dict(model.class_weight)
    scaling, n_classes = unpack_answering(model, contents), len(model.classes_)
    classes = contents.indices("class_of_atom", below=n_classes).reshape(model.n_samples_)

    def sparse_scorer(recipe: Recipe, space: Space) -> SparseScorer:
        if classes.max() + 1 < n_classes:
            raise ValueError("a class has no atom")
        return SparseScorer.over(space, recipe.width, classes)

    model.committee_ = unpack_committee(
        contents, model.rows_, model.shape_, n_classes, sparse_scorer
    )
    model.guard_, space = unpack_recipe(values["guard"]), Space(View((), scaling), model.rows_)
    model.is_guard_flawless_ = bool(values["is_guard_flawless"])
    model.coder_ = sparse_scorer(model.guard_, space).coder(space)
    always = {None: None, "always": True, "auto": False}[values["repairs"]]
    model.repairer_ = None if always is None else Repairer(model.coder_, always)
    model.sharpness_, model.strangeness_cost_ = contents.floats("factors", 2)
    model.priors_ = contents.floats("priors", n_classes)
    model.feature_importances_ = contents.floats("importances", model.n_features_in_)
    return model


def pack_detector(model: Any, contents: Contents) -> None:
    _pack_rows(model, contents)
    contents.put(held_out_scores=model.held_out_scores_)


def unpack_detector(estimator: type, contents: Contents) -> Any:
    model = _unpack_rows(estimator, contents)
    model.held_out_scores_ = contents.floats("held_out_scores", None)
    return model


def pack_regressor(model: AutoRegressor, contents: Contents) -> None:
    pack_detector(model, contents)
    pack_committee(model.committee_, contents)
    judged = np.flatnonzero(~np.isnan(model.held_out_predictions_))
    contents.values["held_out"] = model.held_out_ and asdict(model.held_out_)
    contents.put(amounts=model.atom_labels_, importances=model.feature_importances_)
    contents.put(judged=judged, held_out_predictions=model.held_out_predictions_[judged])


def unpack_regressor(estimator: type[AutoRegressor], contents: Contents) -> Any:
    model, score = unpack_detector(estimator, contents), dict(contents.values["held_out"])
    model.committee_ = unpack_committee(contents, model.rows_, model.shape_, 1)
    model.atom_labels_ = contents.floats("amounts", model.n_samples_)
    model.feature_importances_ = contents.floats("importances", model.n_features_in_)
    judged = contents.indices("judged", below=model.n_samples_)
    if len(np.unique(judged)) < 2:
        raise ValueError("too few errors are left for an interval")
    model.held_out_predictions_ = np.full(model.n_samples_, np.nan)
    model.held_out_predictions_[judged] = contents.floats("held_out_predictions", len(judged))
    low, high = score.pop("interval")
    for name, value in [*score.items(), ("low", low), ("high", high)]:
        check_number(0 if name == "r2" and value is None else value, name)
    model.held_out_ = AmountScore(**score, interval=(low, high))
    return model


KINDS = {
    "auto_classifier": Kind(AutoClassifier, pack_classifier, unpack_classifier),
    "auto_regressor": Kind(AutoRegressor, pack_regressor, unpack_regressor),
    "novelty_detector": Kind(NoveltyDetector, pack_detector, unpack_detector),
}
