"""Trying members on samples that they have not seen, to weigh them and to score the whole."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fewparts.selection._folds import Split, calibration_folds
from fewparts.selection._sampling import subsample
from fewparts.selection._self_scores import is_score_wanted
from fewparts.selection._weighing import Weighing, weigh

_MOST_TRIED = 2000  # samples, which bounds the cost
# Members that learned from a fold bring its luck into the weights. On 20 bags of noise that adds 8
# points to the score, and past this many two or three.
_MOST_NESTED = 80


class HeldOut(NamedTuple):
    split: Split
    scores: np.ndarray  # for each tested sample, member and class


@dataclass(frozen=True)
class Stacking:
    """It sees only row numbers, so the samples may be rows, bags or anything else."""

    truth: np.ndarray
    n_members: int
    #: Trains every member on each split. It may leave out a split that it cannot learn from.
    try_members: Callable[[list[Split]], list[HeldOut]]
    class_weights: np.ndarray
    only_one: bool = False  # the best member gets all the weight

    def run(
        self, units: np.ndarray | None, random: np.random.RandomState
    ) -> tuple[Weighing, np.ndarray]:
        """The weights; and `Weighing.answers` for each sample, as if it were new, or else -1."""
        folds = self._in_folds(units, random)
        can_compare = len({label for each in folds for label in self.truth[each.split.test]}) > 1
        answers = self._answers(folds if can_compare else [])
        if units is not None and not can_compare:  # flattered members still beat unweighed ones
            folds = self._in_folds(None, random)
        return self._weigh(folds), answers

    def _in_folds(self, units: np.ndarray | None, random: np.random.RandomState) -> list[HeldOut]:
        tried = subsample(self.truth, _MOST_TRIED, random)
        folds = calibration_folds(
            self.truth[tried], None if units is None else units[tried], random
        )
        return self._try([Split(tried[train], tried[test]) for train, test in folds])

    def _try(self, splits: list[Split]) -> list[HeldOut]:
        splits = [split.answerable(self.truth) for split in splits]
        return self.try_members([split for split in splits if len(split.test)])

    def _answers(self, folds: list[HeldOut]) -> np.ndarray:
        """By weights that were learned without each sample's fold."""
        answers, pairs = np.full((len(self.truth), self.n_members + 1), -1), []
        if len(self.truth) <= _MOST_NESTED and is_score_wanted.get():
            pairs = self._try(
                [
                    Split(np.intersect1d(one.train, other.train), np.r_[one.test, other.test])
                    for one, other in combinations([fold.split for fold in folds], 2)
                ]
            )
        for (_, test), scores in folds:
            unaware = [pair for pair in pairs if not np.isin(test, pair.split.train).any()]
            answers[test] = self._weigh(unaware or folds, without=test).answers(scores)
        return answers

    def _weigh(self, trials: list[HeldOut], without: np.ndarray | tuple[()] = ()) -> Weighing:
        tested = np.concatenate([np.empty(0, int), *(each.split.test for each in trials)])
        no_scores = np.empty((0, self.n_members, self.truth.max() + 1))
        scores = np.concatenate([no_scores, *(each.scores for each in trials)])
        kept = ~np.isin(tested, without)
        weighing = weigh(scores[kept], self.truth[tested[kept]], only_one=self.only_one)
        return weighing.favouring(self.class_weights) if kept.any() else weighing
