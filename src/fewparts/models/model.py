"""`Model`: a fitted classifier with its steps, its input's schema and its training ids."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, cast

import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from fewparts.classify import WithFeatures
from fewparts.core.checks import as_matrix
from fewparts.core.description import Description
from fewparts.core.errors import InputError
from fewparts.io import Bags, Layout, Samples, read_data
from fewparts.io import taken as taken
from fewparts.models.answers import Answer, BagAnswer, Case
from fewparts.models.methods import title_of
from fewparts.models.protocol import AtomClassifier, Classifier, Explainer
from fewparts.models.source import Source, bare_layout, source_of
from fewparts.selection import REJECT_RATE, fit_in_groups, is_pipeline


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A classifier that knows how its training data was read, as one from ``fewparts fit`` does.

    Make one with `Model.fit` or `Model.of`. `save` and `jobs.predict` take it.

    Attributes
    ----------
    layout : Layout
        The input's schema: the features' names, the images' shape, and the roles of columns.
    steps : list of transformers
    estimator : classifier
        What the steps lead to.
    ids : array of str
        Of the training samples, if explanations name them.
    fitted : estimator
        The steps and the estimator as one scikit-learn classifier, which is what `load` gives.
    """

    layout: Layout
    steps: list[Any]
    estimator: Classifier
    ids: np.ndarray
    fitted: Any

    @classmethod
    def fit(cls, estimator: Any, data: Samples | Bags) -> "Model":
        """Train a clone of `estimator` on what a reader returned, with its labels and groups.

        It is one of fewparts' classifiers: alone, in `WithFeatures`, or behind its steps.
        """
        _check_explains(estimator)
        if not isinstance(data, Samples | Bags) or data.y is None:
            raise InputError("Model.fit takes labelled data from read_samples or read_bags.")
        fitted = clone(estimator)
        if is_pipeline(fitted):  # frames made of bare rows would have made-up names
            fitted.set_output(transform="default")
        fit_in_groups(fitted, data.X, data.y, data.groups)
        names_samples = unchained(fitted)[-1].describe().parts == "samples"
        first, last = _ends(fitted)
        Source(data.layout).attach_to(first)
        if names_samples:
            Source(data.layout if last is first else None, data.ids).attach_to(last)
        return cls.of(fitted)

    @classmethod
    def of(cls, fitted: Any, source: Source | None = None) -> "Model":
        """Of a classifier that is fitted already, such as one from `load`."""
        _check_explains(fitted := fitted.fitted if isinstance(fitted, Model) else fitted)
        check_is_fitted(fitted)
        (*steps, estimator), (first, last) = unchained(fitted), _ends(fitted)
        if source is None:
            entering, leaving = (source_of(end) or Source(None) for end in (first, last))
            source = Source(entering.layout, leaving.ids)
        layout = source.layout or bare_layout(
            first,
            text_labels=estimator.classes_.dtype.kind in "UO",
            is_bags=takes_bags(fitted),
        )
        if layout.text_labels:
            layout = replace(layout, classes=tuple(map(str, estimator.classes_)))
        is_named = len(source.ids) > 0 and estimator.describe().parts == "samples"
        if is_named and len(source.ids) != estimator.class_counts_.sum():
            raise InputError("The ids are not those of the samples that the model was fitted on.")
        return cls(layout, steps, estimator, source.ids, fitted)

    def __repr__(self) -> str:
        steps = "".join(f"{type(step).__name__} → " for step in self.steps)
        return f"<Model: {steps}{self.title} on {self.layout.n_features} features>"

    @property
    def title(self) -> str:
        return title_of(self.estimator)

    @property
    def saved_form(self) -> Any:
        return self.fitted

    def predict(self, data: Any) -> np.ndarray:
        """The classes of a file, a DataFrame or the like, matched to the training data."""
        X = read_data(data, like=self.layout, labels="optional").X
        return self.for_answering().fitted.predict(X)

    def describe(self) -> Description:
        """The estimator's description, with any steps first among its settings."""
        description = self.estimator.describe()
        if not self.steps:
            return description
        kinds = [step.get_params().get("kind", type(step).__name__) for step in self.steps]
        features = f"{'+'.join(kinds)}:{self.estimator.n_features_in_}"
        return replace(description, settings={"features": features} | description.settings)

    def for_answering(self, **parameters: Any) -> "Model":
        """A light copy, with those of the `parameters` that its estimator has.

        It does not check the columns' names, as the readers have matched them.
        """
        *steps, estimator = unchained(fitted := _unnamed_copy(self.fitted))
        known = estimator.get_params(deep=False)
        estimator.set_params(**{name: x for name, x in parameters.items() if name in known})
        return replace(self, steps=steps, estimator=estimator, fitted=fitted)

    def answers(
        self, data: Samples | Bags, n_parts: int = 3, reject_rate: float = REJECT_RATE
    ) -> list[Answer]:
        """For data that was read ``like=layout``."""
        explanations = self._explain(data, n_parts, reject_rate)
        return self._as_answers(data, explanations)

    def cases(self, data: Samples | Bags, n_parts: int, reject_rate: float) -> list[Case]:
        explanations, cases = self._explain(data, n_parts, reject_rate), []
        labels = [None] * len(data.ids) if data.y is None else data.y.tolist()
        for i, answer in enumerate(self._as_answers(data, explanations)):
            shown: Any
            if isinstance(data, Bags):
                shown = data.X[i], None, data.instance_ids[i]
            else:
                shown = data.X[[i]], self.atom_rows(explanations[i].indices), None
            cases.append(Case(answer, labels[i], explanations[i], *shown))
        return cases

    @property
    def atom_labels(self) -> np.ndarray:
        """Empty if it has no atoms that are like its input."""
        if self.steps or self.estimator.describe().parts == "instances":
            return np.empty(0)
        return cast(AtomClassifier, self.estimator).atom_labels_

    def atom_rows(self, indices: np.ndarray) -> Any:
        """These atoms like the rows that the model is given, or None."""
        if not len(self.atom_labels):
            return None
        return cast(AtomClassifier, self.estimator).atom_rows(indices)

    def _explain(self, data: Samples | Bags, n_parts: int, reject_rate: float) -> list[Any]:
        fitted, X = self.fitted, cast(Any, data.X)
        while is_pipeline(fitted):  # which passes on no explanations
            *steps, fitted = _steps(fitted)
            for step in steps:
                X = as_matrix(step.transform(X), "X")
        if get_tags(self.estimator).input_tags.pairwise and (X != X).sum():
            raise InputError(f"{data.name}: kernel values are missing; fill them in.")
        return list(fitted.explain(X, n_parts=n_parts, reject_rate=reject_rate))

    def _as_answers(self, data: Samples | Bags, explanations: list[Any]) -> list[Answer]:
        parts, answers = self.estimator.describe().parts, list[Answer]()

        @cache
        def name_of(part: int) -> str:
            if parts == "atoms":
                return f"atom {part + 1}"
            return str(self.ids[part] if len(self.ids) else part + 1)

        for i, (name, why) in enumerate(zip(data.ids.tolist(), explanations, strict=True)):
            verdict, places = (
                (name, why.prediction, why.probability, why.known),
                why.indices.tolist(),
            )
            if parts == "instances":
                ids, scores = cast(Bags, data).instance_ids[i], why.scores
                strongest = [(str(ids[k]), k, scores[k].item()) for k in places]
                answers.append(BagAnswer(*verdict, strongest))
                continue
            heaviest = list(
                zip(map(name_of, places), why.labels.tolist(), why.weights.tolist(), strict=True)
            )
            # Behind a step, the distrusted features are not the file's.
            is_named = why.distrusted is not None and not self.steps
            distrusted = tuple((why.distrusted + 1).tolist()) if is_named else ()
            answers.append(Answer(*verdict, heaviest, why.repaired is not None, distrusted))
        return answers


def unchained(estimator: Any) -> list[Any]:
    """The steps, and then what they lead to; the fitted ones, if there are any."""
    if is_pipeline(estimator):
        return [part for step in _steps(estimator) for part in unchained(step)]
    if not isinstance(estimator, WithFeatures):
        return [estimator]
    if estimator.__sklearn_is_fitted__():
        return unchained(estimator.features_) + unchained(estimator.classifier_)
    return unchained(estimator.features) + unchained(estimator.classifier)


def explains(estimator: Any) -> bool:
    """Whether a `Model` can be made of it."""
    return _problem(estimator) is None


def _check_explains(estimator: Any) -> None:
    if problem := _problem(estimator):
        raise InputError(problem)


def _problem(estimator: Any) -> str | None:
    if isinstance(estimator, WithFeatures):
        return _problem(estimator.classifier)
    if not is_pipeline(estimator):
        name = type(estimator).__name__
        is_fit = issubclass(type(estimator), Explainer)
        return None if is_fit else f"{name} is no classifier that can explain its answers."
    *steps, last = _steps(estimator)
    for step in (part for each in steps for part in unchained(each)):
        if not type(step).__module__.startswith("fewparts."):
            return (
                f"In a Pipeline, {type(step).__name__} would see the labels, and the classifier "
                "behind it might overrate itself; put it in WithFeatures, which hides them."
            )
    return _problem(last)


def takes_bags(estimator: Any) -> bool:
    return not get_tags(unchained(estimator)[0]).input_tags.two_d_array


def _steps(pipeline: Any) -> list[Any]:
    return [step for _, step in pipeline.steps if step not in (None, "passthrough")]


def _ends(fitted: Any) -> tuple[Any, Any]:
    """What holds the layout, and what holds the ids. A pipeline itself would never forget them."""
    if not is_pipeline(fitted):
        return fitted, fitted
    return _ends(_steps(fitted)[0])[0], _ends(_steps(fitted)[-1])[1]


def _unnamed_copy(fitted: Any) -> Any:
    if is_pipeline(fitted):
        return type(fitted)(
            [(str(i), _unnamed_copy(step)) for i, step in enumerate(_steps(fitted))]
        )
    vars(fitted := copy(fitted)).pop("feature_names_in_", None)
    if isinstance(fitted, WithFeatures):
        fitted.classifier_ = _unnamed_copy(fitted.classifier_)
    return fitted
