"""A view before and after training."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewparts.bags._packed import PackedBags
from fewparts.bags._space import BagSpace, Vectors
from fewparts.bags.views._drs import SubspaceSVMs
from fewparts.bags.views._instances import AnyWitness, InstanceMap
from fewparts.bags.views._pooled import PooledMembers
from fewparts.bags.views._ridge import KernelRidge
from fewparts.classify.learned import Ensemble


class ViewKind(NamedTuple):
    learner: str  # "dictionary", "subspace", "bagging", "drs", "ridge", "linear" or "witness"
    source: str  # a metric, "summary" or "mean"; for a witness, its kernel
    cost: float | None = None  # of DRS
    only: int | None = None  # the one class that a witness is for, if not all

    def name(self, classes: np.ndarray) -> str:
        if self.learner == "witness":
            of = "" if self.only is None else f" of {classes[self.only]}"
            return f"{self.source} witness{of}"
        return f"{self.learner} on {self.source}" + (f" with C={self.cost:g}" if self.cost else "")


@dataclass(frozen=True)
class Dictionaries:
    ensemble: Ensemble

    def scores(self, X: np.ndarray, n_threads: int) -> np.ndarray:
        return np.log(self.ensemble.posteriors(X, n_threads))


@dataclass(frozen=True)
class View:
    kind: ViewKind
    model: Dictionaries | SubspaceSVMs | KernelRidge | PooledMembers | AnyWitness
    columns: np.ndarray | None = None  # of the vectors, if it may not see them all

    def vector_scores(self, vectors: Vectors, n_threads: int) -> np.ndarray:
        assert not isinstance(self.model, AnyWitness)
        X = vectors[self.kind.source]
        return self.model.scores(X if self.columns is None else X[:, self.columns], n_threads)


def sources_of(kinds: Iterable[ViewKind]) -> set[str]:
    """The vectors that these views need."""
    return {kind.source for kind in kinds if kind.learner != "witness"}


def score_bags(
    views: Sequence[View], space: BagSpace, bags: PackedBags, vectors: Vectors, n_threads: int
) -> np.ndarray:
    """For each bag, view and class. Only differences between the classes have a meaning."""
    witnesses = [view.model for view in views if isinstance(view.model, AnyWitness)]
    pooled = InstanceMap(space).bag_scores(witnesses, bags, n_threads) if witnesses else None
    return gathered(views, pooled, vectors, n_threads)


def gathered(
    views: Sequence[View], witnessed: np.ndarray | None, vectors: Vectors, n_threads: int
) -> np.ndarray:
    """The witnesses' scores in their places among those of the other views."""
    turns = iter(() if witnessed is None else witnessed.swapaxes(0, 1))
    scores = [
        next(turns)
        if isinstance(view.model, AnyWitness)
        else view.vector_scores(vectors, n_threads)
        for view in views
    ]
    return np.stack(scores, axis=1)
