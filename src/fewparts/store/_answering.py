"""What saved classifiers hold, and the residual ones besides. These names are the format."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from fewparts.classify import Calibration, OutlierModel
from fewparts.core.checks import check_number
from fewparts.preprocessing import Scaling
from fewparts.selection import Score, Thresholds
from fewparts.store._archive import Contents
from fewparts.store._scaling import pack_scaling, unpack_scaling


def pack_classes(model: Any, contents: Contents) -> None:
    are_objects = model.classes_.dtype.hasobject
    contents.values |= {
        "labels_are_objects": are_objects,
        "held_out": model.held_out_ and asdict(model.held_out_),
    }
    contents.put(classes=np.array(model.classes_.tolist()) if are_objects else model.classes_)


def unpack_classes(model: Any, contents: Contents) -> None:
    classes = contents.labels("classes", None)
    if classes.dtype.kind == "f" and not np.isfinite(classes).all():
        raise ValueError("a class is no number")
    model.classes_ = classes.astype(object) if contents.values["labels_are_objects"] else classes
    score = contents.values["held_out"]
    model.held_out_ = None if score is None else _checked(Score(**score))


def _checked(score: Score) -> Score:
    shares: list[Any] = [score.accuracy, *score.recalls.values()]
    if score.interval is not None:
        low, high = score.interval
        score = replace(score, interval=(low, high))
        shares += [low, high, score.balanced_accuracy, score.largest_class_share]
    for share in shares:
        check_number(share, "A held-out score", least=0, below=2)
    if not set(score.never_predicted) <= score.recalls.keys():
        raise ValueError("a class that is never predicted has no recall")
    return score


def pack_thresholds(thresholds: Thresholds, contents: Contents) -> None:
    contents.put(held_out_scores=thresholds.scores, held_out_classes=thresholds.classes)
    contents.values |= {
        "held_out_are_strangers": thresholds.are_strangers,
        "stranger_rate": thresholds.stranger_rate,
    }


def unpack_thresholds(contents: Contents, n_classes: int) -> Thresholds:
    scores, rate = contents.floats("held_out_scores", None), contents.values["stranger_rate"]
    classes = contents.indices("held_out_classes", below=n_classes).reshape(scores.shape)
    if rate is not None:
        check_number(rate, "stranger_rate", least=0, below=2)
    return Thresholds(scores, classes, bool(contents.values["held_out_are_strangers"]), rate)


def pack_answering(model: Any, scaling: Scaling, contents: Contents) -> None:
    """A residual classifier's labels, scaling and calibration."""
    pack_classes(model, contents)
    pack_scaling(scaling, contents)
    pack_thresholds(model.calibration_.thresholds, contents)
    contents.put(softmax_weights=model.calibration_.weights)
    pack_outliers(model.outlier_model_, model.calibration_.limits, contents)


def pack_outliers(outliers: OutlierModel | None, limits: np.ndarray, contents: Contents) -> None:
    moments = outliers and np.stack([outliers.mean, outliers.precision])
    contents.put(outlier_moments=moments, outlier_limits=limits)


def unpack_answering(model: Any, contents: Contents) -> Scaling:
    """Undo `pack_answering`."""
    unpack_classes(model, contents)
    scaling = unpack_scaling(contents, model.n_features_in_)
    moments = contents.optional_floats("outlier_moments", 2, model.n_features_in_)
    model.calibration_ = Calibration(
        contents.floats("softmax_weights", 3),
        contents.floats("outlier_limits", 2),
        unpack_thresholds(contents, len(model.classes_)),
    )
    model.outlier_model_ = None if moments is None else OutlierModel(scaling.offset, *moments)
    return scaling
