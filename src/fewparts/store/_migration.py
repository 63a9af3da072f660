"""Bringing what a file of an earlier format holds into the present form."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from fewparts.store._archive import Contents

_NEW_NAMES = {
    "spread": "outlier_moments",
    "usual": "outlier_limits",
    "sharpness": "member_power",
    "boldness": "pooled_power",
    "source": "samples",
}


def from_format_1(contents: "Contents") -> None:
    """It has other names, a bare accuracy, scores without classes, and maybe no remaining share."""
    values, arrays = contents.values, contents.arrays
    views = range(len(values["views"])) if contents.kind == "bag_classifier" else ()
    for prefix in (
        ["classifier"] if contents.kind == "with_features" else [f"view{i}" for i in views]
    ):
        from_format_1(part := contents.part(prefix))
        contents.put_part(prefix, part)
    if "source" in values:
        values["layout"] = values["source"].pop("layout")
    for held in (values, arrays):
        held.update({new: held.pop(old) for old, new in _NEW_NAMES.items() if old in held})
    if contents.kind == "empr":
        values.setdefault("remaining_share", values["relative_error"] ** 2)
    if "held_out_accuracy" in values:
        accuracy = values.pop("held_out_accuracy")
        values["held_out"] = None if accuracy is None else {"accuracy": accuracy}
    if "held_out_scores" in arrays:
        arrays["held_out_classes"] = np.zeros(len(arrays["held_out_scores"]), np.int64)
        # Bags have no accuracy as soon as one class of two lacks a classmate.
        is_lone = contents.kind != "bag_classifier" or (arrays["class_counts"] == 1).all()
        values["held_out_are_strangers"] = values["held_out"] is None and bool(is_lone)
        values["stranger_rate"] = None
