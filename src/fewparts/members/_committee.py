"""Weighed members, which answer together."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple, Protocol

import numpy as np

from fewparts.core.checks import Matrix
from fewparts.members._space import Space
from fewparts.selection import Link


class Recipe(NamedTuple):
    view: str
    kind: str  # "ridge", "discriminant" or "sparse"
    width: float = 0  # the Gaussian's gamma times the mean squared distance; zero if linear
    n_best: int = 0  # the features that screening keeps; zero for no screening

    @property
    def prior(self) -> float:
        """Where a few samples cannot tell members apart, plain LDA is most often the best."""
        return 2 if self.kind == "discriminant" and not self.width else 1

    @property
    def name(self) -> str:
        kernel = "linear" if not self.width else "wide Gaussian" if self.width < 1 else "Gaussian"
        best = f"the best {self.n_best} of " * bool(self.n_best)
        return f"{kernel} {self.kind} on {best}{'raw' if self.view == 'none' else self.view}"


class Scorer(Protocol):
    def scores(self, space: Space, features: Matrix, n_threads: int) -> np.ndarray:
        """For each row, one for each class or for the amount."""

    def reliance(self, space: Space, features: Matrix, targets: np.ndarray) -> np.ndarray:
        """How much the scores of these training rows owe to each feature, in any unit."""


@dataclass(frozen=True)
class Member:
    recipe: Recipe
    space: Space
    scorer: Scorer
    link: Link | None  # from the scores of classes to log-probabilities
    held_out: float | None  # its accuracy, or its RMSE, alone
    weight: float = 1


@dataclass(frozen=True)
class Committee:
    """The heaviest member is the first, and their weights sum to one."""

    members: tuple[Member, ...]

    @property
    def weights(self) -> dict[str, float]:
        return {member.recipe.name: member.weight for member in self.members}

    @cached_property
    def leading_space(self) -> Space:
        """All training rows, in the view whose members weigh most."""
        views = self.by_view()
        first = max(views, key=lambda own: sum(member.weight for member in own))[0].space
        return first if first.atoms is None else Space(first.view, first.X)

    def answers(
        self, X: Matrix, n_threads: int, given: Mapping[Recipe, np.ndarray] | None = None
    ) -> np.ndarray:
        """The weighed log-probabilities or amounts, for complete rows.

        Members whose scores are `given` are not asked.
        """
        given, total = given or {}, np.zeros(())
        for own in self.by_view():
            found = [[given[x.recipe]] if x.recipe in given else [] for x in own]
            asked = [(x, parts) for x, parts in zip(own, found, strict=True) if not parts]
            for rows in own[0].space.blocks(X) if asked else ():
                features = own[0].space.features(X[rows], n_threads)
                for member, parts in asked:
                    parts.append(member.scorer.scores(member.space, features, n_threads))
            for x, scores in zip(own, map(np.concatenate, found), strict=True):
                total = total + x.weight * (x.link(scores) if x.link else scores)
        return total

    def by_view(self) -> list[list[Member]]:
        def view(member: Member) -> tuple[str, int]:
            return member.recipe.view, member.recipe.n_best

        return [list(own) for _, own in groupby(sorted(self.members, key=view), view)]
