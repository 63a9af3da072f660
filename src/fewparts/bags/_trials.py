"""Trying views on bags that they have not seen, to weigh them and to score the weighed whole."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fewparts.bags._weighing import Weighing
from fewparts.bags.views import Kind, Lesson, Sizes, Teacher, score_bags
from fewparts.classify import make_folds, subsample

_MOST_TRIED = 2000  # bags
# Views that learned from a fold bring its luck into the weights. On 20 bags of noise that adds 8
# points to the score, and past this many two or three.
_MOST_NESTED = 80


class Trial(NamedTuple):
    learned: np.ndarray
    held: np.ndarray
    scores: np.ndarray  # for each held bag, view and class


@dataclass(frozen=True)
class Trials:
    teacher: Teacher
    kinds: list[Kind]
    sizes: Sizes
    n_members: int

    def in_folds(self, groups: np.ndarray | None, random: np.random.RandomState) -> list[Trial]:
        tried = subsample(self.teacher.truth, _MOST_TRIED, random)
        # With the ones, bags are duplicates only if equal, and not if multiples.
        summaries = np.column_stack([self.teacher.vectors["summary"][tried], np.ones(len(tried))])
        groups = None if groups is None else groups[tried]
        folds = make_folds(summaries, self.teacher.truth[tried], groups, random)
        return self._run([(tried[fold.learned], tried[fold.held]) for fold in folds])

    def answers(
        self, folds: list[Trial], weigh: Callable[[np.ndarray, np.ndarray], Weighing]
    ) -> np.ndarray:
        """`Weighing.answers` for every bag, by weights learned without its fold; else -1."""
        truth, pairs = self.teacher.truth, []
        if len(truth) <= _MOST_NESTED:
            pairs = self._run(
                [
                    (np.intersect1d(one.learned, other.learned), np.r_[one.held, other.held])
                    for one, other in combinations(folds, 2)
                ]
            )
        answers = np.full((len(truth), len(self.kinds) + 1), -1)
        for fold in folds:
            unaware = [pair for pair in pairs if not np.isin(fold.held, pair.learned).any()]
            held, scores = self.joined(unaware or folds)
            others = ~np.isin(held, fold.held)
            answers[fold.held] = weigh(scores[others], truth[held[others]]).answers(fold.scores)
        return answers

    def joined(self, trials: list[Trial]) -> tuple[np.ndarray, np.ndarray]:
        """The held bags of all, and their scores."""
        nothing = np.empty(0, int), np.empty((0, len(self.kinds), self.teacher.n_classes))
        held, scores = zip(nothing, *(trial[1:] for trial in trials), strict=True)
        return np.concatenate(held), np.concatenate(scores)

    def _run(self, splits: list[tuple[np.ndarray, np.ndarray]]) -> list[Trial]:
        teacher, truth, n_views = self.teacher, self.teacher.truth, len(self.kinds)
        # A bag needs its class and another to choose from, and a prototype to be described by.
        splits = [
            (learned, judged)
            for learned, held in splits
            if len(judged := held[np.isin(truth[held], truth[learned])])
            and np.ptp(truth[learned]) > 0
            and np.isin(teacher.owners, learned).any()
        ]
        lessons = [Lesson(kind, rows, self.n_members) for rows, _ in splits for kind in self.kinds]
        views, trials = teacher.teach(lessons, self.sizes, "Trying views"), []
        for i, (learned, held) in enumerate(splits):
            own, bags = views[i * n_views : (i + 1) * n_views], teacher.bags.subset(held)
            vectors = {source: rows[held] for source, rows in teacher.vectors.items()}
            scores = score_bags(own, teacher.space, bags, vectors, teacher.n_threads)
            trials.append(Trial(learned, held, scores))
        return trials
