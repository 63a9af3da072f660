"""Training views on some of the bags, with no prototype from the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewparts.bags._packed import PackedBags
from fewparts.bags._space import BagSpace, Vectors
from fewparts.bags.views._drs import SubspaceSVMs
from fewparts.bags.views._instances import InstanceMap
from fewparts.bags.views._ridge import KernelRidge
from fewparts.bags.views._view import Dictionaries, View, ViewKind, score_bags
from fewparts.bags.views._witness import Witness
from fewparts.bags.views._witness_training import Task, train_witnesses
from fewparts.classify.learned import Recipe, make_ensemble
from fewparts.core.progress import silenced, tracked
from fewparts.selection import HeldOut, Split, rows_by_class, softened_targets, subsample

_SUBSPACE = 200  # prototypes, or half of them if that is fewer
_PASSES = 2  # of K-SVD
_MOST_WITNESSED = 4000  # bags


class Sizes(NamedTuple):
    n_atoms: int
    n_nonzero: int


class ViewPlan(NamedTuple):
    kind: ViewKind
    bags: np.ndarray  # to learn from, in rising order
    n_members: int  # if it is an ensemble


@dataclass(frozen=True)
class ViewTrainer:
    space: BagSpace
    owners: np.ndarray  # the bag of each prototype
    bags: PackedBags
    vectors: Vectors
    truth: np.ndarray
    seed: int
    n_threads: int

    @property
    def n_classes(self) -> int:
        return int(self.truth.max()) + 1

    def train(self, plans: Sequence[ViewPlan], sizes: Sizes, task: str) -> list[View]:
        witnesses = iter(
            self._witnesses([each for each in plans if each.kind.learner == "witness"])
        )
        return [
            View(plan.kind, next(witnesses))
            if plan.kind.learner == "witness"
            else self._vector_view(plan, sizes)
            for plan in tracked(plans, task, len(plans))
        ]

    def try_views(
        self, kinds: Sequence[ViewKind], n_members: int, sizes: Sizes, splits: list[Split]
    ) -> list[HeldOut]:
        # A bag needs a prototype to be described by.
        splits = [split for split in splits if np.isin(self.owners, split.train).any()]
        plans = [ViewPlan(kind, split.train, n_members) for split in splits for kind in kinds]
        views, found = self.train(plans, sizes, "Trying views"), []
        for i, split in enumerate(splits):
            own, bags = views[i * len(kinds) : (i + 1) * len(kinds)], self.bags.subset(split.test)
            vectors = {source: rows[split.test] for source, rows in self.vectors.items()}
            found.append(HeldOut(split, score_bags(own, self.space, bags, vectors, self.n_threads)))
        return found

    def _allowed(self, plan: ViewPlan) -> np.ndarray:
        """A bag is at distance zero from its own prototypes, as no new bag will be."""
        return np.flatnonzero(np.isin(self.owners, plan.bags))

    def _vector_view(self, plan: ViewPlan, sizes: Sizes) -> View:
        kind, truth, columns = plan.kind, self.truth[plan.bags], None
        X = self.vectors[kind.source][plan.bags]
        if kind.source != "summary" and len(plan.bags) < len(self.bags):
            columns = self._allowed(plan)
            X = X[:, columns]
        if kind.learner == "ridge":
            return View(kind, KernelRidge.learn(X, truth, self.n_classes, self.seed), columns)
        subspace = min(_SUBSPACE, max(X.shape[1] // 2, 16), X.shape[1])
        if kind.learner == "drs":
            assert kind.cost is not None
            shape = {"n_members": plan.n_members, "n_features": subspace}
            svms = SubspaceSVMs.learn(X, truth, self.n_classes, self.seed, cost=kind.cost, **shape)
            return View(kind, svms, columns)
        recipe = Recipe(
            sizes.n_atoms, sizes.n_nonzero, "ols", "ksvd", _PASSES, self.seed, self.n_threads
        )
        with silenced():
            ensemble = make_ensemble(
                X,
                rows_by_class(np.arange(len(X)), truth, self.n_classes),
                recipe,
                scaling="center",
                n_members=1 if kind.learner == "dictionary" else plan.n_members,
                n_features=subspace if kind.learner == "subspace" else X.shape[1],
                resample=kind.learner == "bagging",
            )
        return View(kind, Dictionaries(ensemble), columns)

    def _witnesses(self, plans: list[ViewPlan]) -> list[Witness]:
        if not plans:
            return []
        used = np.unique(np.concatenate([plan.bags for plan in plans]))
        used = used[subsample(self.truth[used], _MOST_WITNESSED, np.random.RandomState(self.seed))]
        tasks = [
            Task(
                each.kind.source,
                np.arange(self.n_classes) if each.kind.only is None else np.array([each.kind.only]),
                np.flatnonzero(np.isin(used, each.bags)),
                self._allowed(each),
            )
            for each in plans
        ]
        targets = softened_targets(self.truth[used], self.n_classes)
        bags, instance_map = self.bags.subset(used), InstanceMap(self.space)
        return train_witnesses(tasks, instance_map, bags, targets, self.seed, self.n_threads)
