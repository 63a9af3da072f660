"""How the data behind a fitted estimator was read, so that new data can be read alike.

It rides on the estimator as ``source_``, which `load` thus gives back, and which any later `fit`
forgets. Estimators neither read nor write it.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from fewparts.io import Layout

if TYPE_CHECKING:
    from fewparts.maps import Alignment, PCAMap


@dataclass(frozen=True)
class Source:
    layout: Layout | None  # None for genotypes
    ids: np.ndarray = field(default_factory=lambda: np.empty(0, str))  # if it names its samples

    def attach_to(self, estimator: Any) -> None:
        estimator.source_ = self
        if self.layout and self.layout.feature_names:  # so that Python checks a frame's columns
            estimator.feature_names_in_ = np.array(self.layout.feature_names, object)


@dataclass(frozen=True)
class MapSource(Source):
    """With what was known about each sample beside its values."""

    groups: np.ndarray | None = None  # texts, empty where unknown
    group_name: str = ""
    alignment: "Alignment | None" = None
    coordinate_names: tuple[str, ...] = ()


def source_of(estimator: Any) -> Source | None:
    """None if it was fitted on bare arrays."""
    return getattr(estimator, "source_", None)


def bare_layout(estimator: Any, **fields: Any) -> Layout:
    """What scikit-learn's own attributes say of an estimator's input."""
    names = getattr(estimator, "feature_names_in_", None)
    return Layout(estimator.n_features_in_, None if names is None else tuple(names), **fields)


def map_source(model: "PCAMap") -> MapSource:
    """Of a map that was fitted on bare arrays, the samples are numbered from 1."""
    if isinstance(source := source_of(model), MapSource):
        return source
    layout = None if model.variants_ else bare_layout(model)
    return MapSource(layout, np.arange(1, len(model.scores_) + 1).astype(str))
