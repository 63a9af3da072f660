"""Training members, judging each on held-out rows, and weighing them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import NamedTuple, Self

import numpy as np

from fewparts.core.checks import Matrix, as_dense
from fewparts.core.progress import silenced, tracked
from fewparts.core.threads import map_blocks, split
from fewparts.members._committee import Committee, Member, Recipe, Scorer
from fewparts.members._importance import feature_importances
from fewparts.members._ridge_path import RidgePath
from fewparts.members._ridge_scorer import RidgeScorer
from fewparts.members._screening import relevance, screened, screened_held_out
from fewparts.members._space import Space
from fewparts.preprocessing import Shape
from fewparts.selection import Link, bootstrap_weights, deal, leading, subsample

#: Every member is tried on about so many rows, and a shortlist then on all.
MOST_TRIED = 600
#: The order of the largest eigenproblem; so many rows stand for all in a Gaussian kernel.
MOST_LANDMARKS = 2000
_MOST_KEPT, _SHORTLIST = 12, 5
_MOST_OF_A_UNIT = 1000  # rows; holding a unit out costs the cube of their number
_N_FOLDS = 10


class Trial(NamedTuple):
    member: Member
    losses: np.ndarray  # of the judged rows
    answers: np.ndarray  # for those, at a penalty that was chosen without their fold


class Verdict(NamedTuple):
    committee: Committee
    rows: np.ndarray  # those that were judged
    answers: np.ndarray  # for those, by members and weights that were chosen without their fold


@dataclass(frozen=True)
class Trials(ABC):
    """On the rows `rows` of `X`. Subclasses say what is learned, and how it is judged."""

    X: Matrix
    y: np.ndarray
    strata: np.ndarray  # the classes, or what stands for them
    units: np.ndarray  # the same for rows that are held out together
    shape: Shape
    rows: np.ndarray
    n_threads: int
    seed: int

    @property
    @abstractmethod
    def targets(self) -> np.ndarray:
        """For `rows`, a column of amounts or a column for each class."""

    @abstractmethod
    def _judge(self, kind: str, scores: np.ndarray) -> tuple[Sequence[Link | None], np.ndarray]:
        """From each setting's scores for the `judged` rows: its link and their losses."""

    @abstractmethod
    def _figure(self, answers: np.ndarray) -> float:
        """The accuracy or the RMSE."""

    def _risk(self, mean_losses: np.ndarray) -> np.ndarray:
        """In the unit of a log loss."""
        return mean_losses

    def _try_other(self, recipe: Recipe, space: Space, n_threads: int) -> Trial:
        raise NotImplementedError

    @cached_property
    def held(self) -> np.ndarray:
        """Places in `rows` of whole units: all, or about as many as there may be landmarks."""
        units = self._unit_of_row
        turns = np.random.default_rng(self.seed).permutation(units.max() + 1)
        sizes = np.bincount(units)[turns]
        is_held = (np.cumsum(sizes) - sizes < MOST_LANDMARKS) | (np.arange(len(turns)) < 5)
        return np.flatnonzero(np.isin(units, turns[is_held]))

    @cached_property
    def judged(self) -> np.ndarray:
        """Places in `held`."""
        return np.arange(len(self.held))

    @cached_property
    def row_weights(self) -> np.ndarray:
        """Of the judged rows."""
        return np.ones(len(self.judged))

    def first_round(self) -> Self:
        """On few enough rows to try every recipe."""
        some = subsample(self.strata, MOST_TRIED, np.random.RandomState(self.seed))
        return replace(self, rows=some)

    def verdict(self, tried: Sequence[Trial]) -> Verdict:
        """From this round's trials, or if it left rows out, from a second round of the best."""
        weights, by_fold = self._weigh(tried)
        if len(self.rows) < len(self.y):
            shortlist = [
                tried[i].member.recipe
                for i in np.flatnonzero(leading(weights, _SHORTLIST)).tolist()
            ]
            self = replace(self, rows=self._within_reach())
            weights, by_fold = self._weigh(tried := self.run(shortlist, "Training the best"))
        weights, answers = leading(weights, _MOST_KEPT), np.zeros_like(tried[0].answers, float)
        for trial, own in zip(
            tried, np.transpose([leading(x, _MOST_KEPT) for x in by_fold]), strict=True
        ):
            answers += own[self._fold_of_judged, None] * trial.answers
        kept = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        members = tuple(replace(tried[i].member, weight=float(weights[i])) for i in kept)
        return Verdict(Committee(members), self.rows[self.held[self.judged]], answers)

    def run(self, recipes: Sequence[Recipe], task: str = "Trying members") -> list[Trial]:
        """Views take a thread each, unless each is large enough for all the threads."""
        views = [list(own) for _, own in groupby(sorted(recipes), lambda recipe: recipe.view)]
        is_large = len(self.rows) > MOST_LANDMARKS or self.X.size * len(self.rows) > 2**24 * len(
            self.y
        )

        def work(own: list[Recipe]) -> list[Trial]:
            with silenced():
                return list(self._try_view(own, self.n_threads if is_large else 1))

        found = map(work, views) if is_large else map_blocks(work, views, self.n_threads)
        return [trial for own in tracked(found, task, len(views)) for trial in own]

    def importances(self, committee: Committee) -> np.ndarray:
        return feature_importances(committee, self.X[self.rows], self.targets)

    def _try_view(self, recipes: list[Recipe], n_threads: int) -> Iterator[Trial]:
        atoms = None if len(self.rows) == len(self.y) else self.rows
        space = Space.learn(recipes[0].view, self.X, self.shape, atoms)
        kept = landmarks = space.lighter()
        if len(self.rows) > MOST_LANDMARKS:
            landmarks = Space(space.view, self.X, self.rows[self._landmarks])
        ridges = [x for x in recipes if x.kind in ("ridge", "discriminant")]
        for width in sorted({x.width for x in ridges if not x.n_best}):
            own = [x for x in ridges if x.width == width and not x.n_best]
            yield from self._try_ridges(own, space, landmarks)
        if own := [x for x in ridges if x.n_best]:
            yield from self._try_screened(own, space)
        for recipe in (x for x in recipes if x not in ridges):
            trial = self._try_other(recipe, space, n_threads)
            yield trial._replace(member=replace(trial.member, space=kept))

    def _try_ridges(self, recipes: list[Recipe], space: Space, landmarks: Space) -> Iterator[Trial]:
        gamma = recipes[0].width / space.mean_distance
        path, inputs, to_features = self._path(space.rows, space, landmarks, gamma)
        units = self._unit_of_row[self.held]
        scores = path.held_out(inputs, self.held, units, [recipe.kind for recipe in recipes])
        for recipe in recipes:
            best, trial = self._best_of(recipe, landmarks, scores[recipe.kind])
            coefficients, intercept = path.solution(recipe.kind, best)
            if to_features is not None:
                coefficients = to_features.T @ coefficients
            yield _with_scorer(trial, RidgeScorer(gamma, coefficients, intercept))

    def _path(
        self, rows: Matrix, space: Space, landmarks: Space, gamma: float
    ) -> tuple[RidgePath, np.ndarray, Matrix | None]:
        """Also the held rows' inputs and, if those are linear products, with which rows."""
        n_rows, n_features = rows.shape
        blocks = split(n_rows, MOST_LANDMARKS, 1)
        if not gamma and n_features < min(n_rows, MOST_LANDMARKS):
            path = RidgePath.of_inputs((as_dense(rows[x]) for x in blocks), self.targets)
            return path, as_dense(rows[self.held]), None
        if n_rows <= MOST_LANDMARKS:
            kernel = space.kernel(None, gamma)
            return RidgePath.of_kernel(kernel, self.targets), kernel, None if gamma else rows
        inputs = (landmarks.kernel(rows[x], gamma) for x in blocks)
        path = RidgePath.of_inputs(inputs, self.targets, landmarks.kernel(landmarks.rows, gamma))
        return path, landmarks.kernel(rows[self.held], gamma), None if gamma else landmarks.rows

    def _try_screened(self, recipes: list[Recipe], space: Space) -> Iterator[Trial]:
        rows, wanted = space.rows[:, :-1], [(x.n_best, x.kind) for x in recipes]  # less the anchor
        n_folds = _N_FOLDS if len(rows) <= 150 else _N_FOLDS // 2
        folds = deal(self.strata[self.rows], self._unit_of_row, n_folds)
        scores, ratios = (
            screened_held_out(rows, self.targets, folds, wanted),
            relevance(rows, self.targets),
        )
        for n_best, own in groupby(sorted(recipes, key=lambda x: x.n_best), lambda x: x.n_best):
            view, best = screened(space.view, ratios, n_best)
            narrowed = Space(view, self.X, space.atoms)
            kept = (
                rows[:, best]
                * view.scaling.factor[best]
                / np.where((f := space.view.scaling.factor[best]) > 0, f, 1)
            )
            is_wide = n_best >= len(rows)
            if is_wide:
                path = RidgePath.of_kernel(kept @ kept.T, self.targets)
            else:
                path = RidgePath.of_inputs([kept], self.targets)
            for recipe in own:
                penalty, trial = self._best_of(
                    recipe, narrowed, scores[n_best, recipe.kind][:, self.held]
                )
                found, intercept = path.solution(recipe.kind, penalty)
                coefficients = np.zeros((rows.shape[1] + 1, len(intercept)))
                coefficients[best] = kept.T @ found if is_wide else found
                yield _with_scorer(trial, RidgeScorer(0, coefficients, intercept))

    def _best_of(self, recipe: Recipe, space: Space, scores: np.ndarray) -> tuple[int, Trial]:
        """Of several settings, with `scores` for the held rows. The member has no scorer yet."""
        links, losses = self._judge(recipe.kind, scores := scores[:, self.judged])
        folds = self._fold_of_judged
        totals = (losses * self.row_weights) @ (folds[:, None] == np.arange(folds.max() + 1))
        best = int(totals.sum(axis=1).argmin())
        unaware = (totals.sum(axis=1, keepdims=True) - totals).argmin(axis=0)[folds]
        own = scores[unaware, np.arange(len(folds))]
        for setting in set(unaware.tolist()):
            if link := links[setting]:
                own[unaware == setting] = link(own[unaware == setting])
        member = Member(recipe, space, None, links[best], self._figure(own))  # type: ignore[arg-type]
        return best, Trial(member, losses[best], own)

    def _weigh(self, tried: Sequence[Trial]) -> tuple[np.ndarray, np.ndarray]:
        losses = np.array([trial.losses for trial in tried]) * self.row_weights
        units = self._unit_of_row[self.held[self.judged]]
        return bootstrap_weights(losses, units, self._fold_of_judged, self._risk, self.seed)

    def _within_reach(self) -> np.ndarray:
        """All rows, but for the excess of very large units."""
        order = np.lexsort((np.random.default_rng(self.seed).random(len(self.y)), self.units))
        ranks = np.arange(len(order)) - np.searchsorted(self.units[order], self.units[order])
        first_of_stratum = np.unique(self.strata, return_index=True)[1]
        return np.union1d(order[ranks < _MOST_OF_A_UNIT], first_of_stratum)

    @cached_property
    def _unit_of_row(self) -> np.ndarray:
        return np.unique(self.units[self.rows], return_inverse=True)[1]

    @cached_property
    def _fold_of_judged(self) -> np.ndarray:
        rows = self.rows[self.held[self.judged]]
        return deal(self.strata[rows], self.units[rows], _N_FOLDS)

    @cached_property
    def _landmarks(self) -> np.ndarray:
        order = np.random.default_rng(self.seed).permutation(len(self.rows))
        return np.sort(order[:MOST_LANDMARKS])


def _with_scorer(trial: Trial, scorer: Scorer) -> Trial:
    return trial._replace(member=replace(trial.member, scorer=scorer))
