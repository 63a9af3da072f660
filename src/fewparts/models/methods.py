"""The table of methods: from a name to a class, its task, its options and its saved form."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Literal

Task = Literal["classes", "amounts", "one class", "bags"]


@dataclass(frozen=True, kw_only=True)
class Method:
    name: str
    task: Task
    summary: str  # for the help, after the name
    module: str  # under fewparts
    class_name: str  # of an `Explainer`
    kind: str  # of its saved files
    packer: str  # the module under store whose KINDS has that kind
    options: tuple[str, ...]  # of a job, which `build` makes its parameters
    weighs_features: bool = False  # it has `feature_importances_`
    preset: Mapping[str, Any] = field(default_factory=dict)

    def build(self, **parameters: Any) -> Any:
        estimator = getattr(import_module(f"fewparts.{self.module}"), self.class_name)
        if parameters.pop("balanced", False):
            parameters["class_weight"] = "balanced"
        return estimator(**{**self.preset, **parameters})


def _sparse(name: str, summary: str, **preset: Any) -> Method:
    coding = ("solver", "n_nonzero", "alpha", "positive", "robust", "scaling")
    return Method(
        name=name,
        task="classes",
        summary=summary,
        module="classify",
        class_name="SparseClassifier",
        kind="sparse_classifier",
        packer="_classifier",
        options=(*coding, "kernel", "degree", "gamma"),
        preset={"robust": "auto", **preset},
    )


def _of_bags(name: str, summary: str, *options: str) -> Method:
    return Method(
        name=name,
        task="bags",
        summary=summary,
        module="bags",
        class_name="BagClassifier",
        kind="bag_classifier",
        packer="_bags",
        options=("scaling", "metric", "balanced", *options),
        preset={"method": name},
    )


#: A task's first is its default. Of classes, the second is that with its settings given by hand.
METHODS = [
    Method(
        name="auto",
        task="classes",
        summary="weighs several views and kinds of member",
        module="classify",
        class_name="AutoClassifier",
        kind="auto_classifier",
        packer="_auto",
        options=("shape", "balanced", "robust"),
        weighs_features=True,
    ),
    _sparse("src", "is linear"),
    _sparse("ksrc", "has a kernel", kernel="rbf"),
    Method(
        name="src-cv",
        task="classes",
        summary="tunes those two",
        module="classify",
        class_name="SparseClassifierCV",
        kind="sparse_classifier_cv",
        packer="_classifier",
        options=("robust",),
    ),
    Method(
        name="dictionary",
        task="classes",
        summary="is small",
        module="classify.learned",
        class_name="DictionaryClassifier",
        kind="dictionary_classifier",
        packer="_dictionaries",
        options=("solver", "n_nonzero", "n_atoms", "scaling"),
    ),
    Method(
        name="auto",
        task="amounts",
        summary="weighs several views",
        module="regress",
        class_name="AutoRegressor",
        kind="auto_regressor",
        packer="_auto",
        options=("shape",),
        weighs_features=True,
    ),
    Method(
        name="auto",
        task="one class",
        summary="tells what is known",
        module="classify",
        class_name="NoveltyDetector",
        kind="novelty_detector",
        packer="_auto",
        options=("shape",),
    ),
    _of_bags("auto", "weighs several views", "n_atoms", "n_nonzero"),
    _of_bags("dictionary", "has one for each class", "n_atoms", "n_nonzero"),
    _of_bags("subspace", "averages many on a few prototypes each", "n_atoms", "n_nonzero"),
    _of_bags("bagging", "averages many on resampled bags", "n_atoms", "n_nonzero"),
    _of_bags("drs", "is the baseline"),
]


def methods_of(task: Task) -> dict[str, Method]:
    return {method.name: method for method in METHODS if method.task == task}


def title_of(estimator: Any) -> str:
    """Its class, and its method if the class has several."""
    name = type(estimator).__name__
    has_several = any(each.class_name == name and "method" in each.preset for each in METHODS)
    return f"{name} ({estimator.method})" if has_several else name
