"""Ridge and discriminant members, trained on one view and held out at every penalty."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from fewparts.core.checks import Matrix, as_dense
from fewparts.core.threads import split
from fewparts.members._committee import Recipe, Scorer
from fewparts.members._ridge_path import PENALTIES, RidgePath
from fewparts.members._ridge_scorer import RidgeScorer
from fewparts.members._space import Space

#: The order of the largest eigenproblem; so many rows stand for all in a kernel.
MOST_LANDMARKS = 2000
_ROUGH_ROWS = 600


class Problem(NamedTuple):
    """For each of a space's rows, but for `held`."""

    targets: np.ndarray  # a column of amounts, or a column for each class
    strata: np.ndarray
    units: np.ndarray  # numbered from 0
    held: np.ndarray  # the places of whole units, which are to be held out


class Candidate(NamedTuple):
    """A member whose setting is still to be chosen."""

    recipe: Recipe
    space: Space
    scores: np.ndarray  # by setting, held row and target
    scorer: Callable[[int], Scorer]  # at a setting


def hard_rows(space: Space, targets: np.ndarray, seed: int) -> np.ndarray:
    """Landmarks, drawn by how badly a rough fit misses them.

    Like support vectors, they do about as well as all rows; rows at random err a fifth more often.
    """
    random, gamma = np.random.default_rng(seed), 1 / space.mean_distance
    some = np.sort(random.permutation(len(targets))[:_ROUGH_ROWS])
    rough = Space(space.view, space.X, some if space.atoms is None else space.atoms[some])
    path = RidgePath.of_kernel(rough.kernel(None, gamma), targets[some])
    scorer = RidgeScorer(gamma, *path.solution("ridge", len(PENALTIES) // 3))
    misses = np.square(scorer.scores(rough, space.rows, 1) - targets).sum(axis=1)
    misses += 0.1 * misses.mean() + 1e-300
    return np.sort(random.choice(len(misses), MOST_LANDMARKS, False, misses / misses.sum()))


def ridge_candidates(
    recipes: Sequence[Recipe], space: Space, landmarks: Space, problem: Problem
) -> Iterator[Candidate]:
    """The `recipes` share a kernel. The `landmarks` are all rows of the `space`, unless many."""
    gamma, held = recipes[0].width / space.mean_distance, problem.held
    path, own, basis = _path(space, landmarks, gamma, problem)
    scores = path.held_out(own, held, problem.units[held], [each.kind for each in recipes])

    def scorer(kind: str, penalty: int) -> RidgeScorer:
        coefficients, intercept = path.solution(kind, penalty)
        return RidgeScorer(
            gamma, coefficients if basis is None else basis.T @ coefficients, intercept
        )

    return (Candidate(x, landmarks, scores[x.kind], partial(scorer, x.kind)) for x in recipes)


def _path(
    space: Space, landmarks: Space, gamma: float, problem: Problem
) -> tuple[RidgePath, np.ndarray, Matrix | None]:
    """Also the held rows' basis and, if the inputs are linear products, with which rows."""
    rows, targets, held = space.rows, problem.targets, problem.held
    blocks = split(rows.shape[0], MOST_LANDMARKS, 1)
    if not gamma and rows.shape[1] < min(rows.shape[0], MOST_LANDMARKS):
        path = RidgePath.of_inputs((as_dense(rows[block]) for block in blocks), targets)
        return path, path.basis(as_dense(rows[held])), None
    if rows.shape[0] <= MOST_LANDMARKS:
        path = RidgePath.of_kernel(space.kernel(None, gamma), targets)
        basis = path.axes[held] if len(held) < len(targets) else path.axes
        return path, basis, None if gamma else rows
    inputs = (landmarks.kernel(rows[block], gamma) for block in blocks)
    path = RidgePath.of_inputs(inputs, targets, landmarks.kernel(landmarks.rows, gamma))
    return path, path.basis(landmarks.kernel(rows[held], gamma)), None if gamma else landmarks.rows
