"""Training views on some of the bags, with no prototype from the others."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fewparts.bags._packed import PackedBags
from fewparts.bags._space import BagSpace, Vectors
from fewparts.bags.views._drs import SubspaceSVMs
from fewparts.bags.views._exemplar_training import ExemplarTrainer, Search
from fewparts.bags.views._exemplars import ExemplarWitness
from fewparts.bags.views._pooled import PooledMembers
from fewparts.bags.views._ridge import KernelRidge
from fewparts.bags.views._view import Dictionaries, View, ViewKind, score_bags
from fewparts.bags.views._witness import Witness
from fewparts.bags.views._witness_training import Shortlist, Task
from fewparts.classify.learned import Recipe, make_ensemble
from fewparts.core.progress import silenced, tracked
from fewparts.selection import HeldOut, Split, rows_by_class, softened_targets, subsample

_SUBSPACE = 200  # prototypes, or half of them if that is fewer
_PASSES = 2  # of K-SVD
_MOST_WITNESSED, _MOST_SEARCHED = 4000, 1000  # bags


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
    units: np.ndarray  # the same for bags that belong together
    seed: int
    n_threads: int
    # By the bags that they were made of, which are mostly all.
    _searched: dict[bytes, ExemplarTrainer] = field(default_factory=dict)
    _shortlists: dict[bytes, Shortlist] = field(default_factory=dict)

    @property
    def n_classes(self) -> int:
        return int(self.truth.max()) + 1

    def train(self, plans: Sequence[ViewPlan], sizes: Sizes, task: str) -> list[View]:
        witnessed = [each for each in plans if each.kind.learner == "witness"]
        sought = iter(self._exemplars([x for x in witnessed if x.kind.source == "exemplar"]))
        fitted = iter(self._witnesses([x for x in witnessed if x.kind.source != "exemplar"]))
        return [
            View(plan.kind, next(sought) if plan.kind.source == "exemplar" else next(fitted))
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
        if kind.learner == "linear":
            units = self.units[plan.bags]
            return View(kind, PooledMembers.learn(X, truth, self.n_classes, units, self.seed))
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

    def _exemplars(self, plans: list[ViewPlan]) -> list[ExemplarWitness]:
        if not plans:
            return []
        used = self._bags_of(plans, _MOST_SEARCHED)
        if (key := used.tobytes()) not in self._searched:
            known = self.bags.subset(used), self.truth[used], self.units[used]
            self._searched[key] = ExemplarTrainer(self.space, *known, self.seed, self.n_threads)
        searches = [Search(x.kind.only or 0, _places(x.bags, used)) for x in plans]
        return self._searched[key].train(searches)

    def _witnesses(self, plans: list[ViewPlan]) -> list[Witness]:
        if not plans:
            return []
        used, classes = self._bags_of(plans, _MOST_WITNESSED), np.arange(self.n_classes)
        if (key := used.tobytes()) not in self._shortlists:
            bags = self.bags.subset(used)
            self._shortlists[key] = Shortlist.of(self.space, bags, self.seed, self.n_threads)
        tasks = [
            Task(
                x.kind.source,
                classes if x.kind.only is None else classes[[x.kind.only]],
                _places(x.bags, used),
                self._allowed(x),
            )
            for x in plans
        ]
        targets = softened_targets(self.truth[used], self.n_classes)
        return self._shortlists[key].train(tasks, targets, self.n_threads)

    def _bags_of(self, plans: list[ViewPlan], n_most: int) -> np.ndarray:
        used = np.unique(np.concatenate([plan.bags for plan in plans]))
        return used[subsample(self.truth[used], n_most, np.random.RandomState(self.seed))]


def _places(bags: np.ndarray, used: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.isin(used, bags))
