"""Weighed members, which answer together."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple, Protocol

import numpy as np

from fewparts.core.checks import Matrix
from fewparts.core.threads import map_blocks, split
from fewparts.members._space import Space
from fewparts.selection import Link

_BLOCK_CELLS, _STEP_CELLS = 2**23, 2**17


class Recipe(NamedTuple):
    view: str
    kind: str  # "ridge", "discriminant" or "sparse"
    width: float = 0  # the Gaussian's gamma times the mean squared distance; zero if linear
    n_best: int = 0  # the features that screening keeps; zero for no screening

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
        given, blocks = given or {}, []
        width = X.shape[1] if isinstance(X, np.ndarray) or self._fills_in else 1
        for rows in split(X.shape[0], min(_BLOCK_CELLS // width, 8192), 1):
            total = np.zeros(())
            for own in self.by_view():
                if any(member.recipe not in given for member in own):
                    features = _features(own[0].space, X[rows], n_threads)
                for member in own:
                    if member.recipe in given:
                        scores = given[member.recipe][rows]
                    else:
                        scores = member.scorer.scores(member.space, features, n_threads)
                    total = total + member.weight * (member.link(scores) if member.link else scores)
            blocks.append(total)
        return np.concatenate(blocks)

    @property
    def _fills_in(self) -> bool:
        return any(member.recipe.view not in ("none", "sqrt") for member in self.members)

    def by_view(self) -> list[list[Member]]:
        def view(member: Member) -> tuple[str, int]:
            return member.recipe.view, member.recipe.n_best

        return [list(own) for _, own in groupby(sorted(self.members, key=view), view)]


def _features(space: Space, X: Matrix, n_threads: int) -> Matrix:
    if not space.view.steps or X.shape[0] * X.shape[1] < _STEP_CELLS:
        return space.features(X)
    blocks = split(X.shape[0], _STEP_CELLS // X.shape[1], n_threads)
    return np.concatenate(list(map_blocks(lambda rows: space.features(X[rows]), blocks, n_threads)))
