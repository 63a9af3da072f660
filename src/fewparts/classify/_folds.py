"""Folds of the training samples, and the score of a classifier that is tuned anew in each."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fewparts.classify._duplicates import first_duplicates
from fewparts.classify._sampling import subsample
from fewparts.classify._score import Score
from fewparts.core.checks import Matrix
from fewparts.core.progress import silenced, tracked
from fewparts.core.rows import unit_rows

N_FOLDS = 5
_ENOUGH_HELD_OUT, _MOST_HELD_OUT = 1000, 2000


@dataclass(frozen=True)
class Fold:
    held: np.ndarray
    rows_of_class: list[np.ndarray]  # to learn from

    @property
    def learned(self) -> np.ndarray:
        return np.sort(np.concatenate(self.rows_of_class))

    def judged(self, class_of_row: np.ndarray) -> np.ndarray:
        """The held rows that have their own class and another to choose from."""
        is_there = np.array([len(rows) > 0 for rows in self.rows_of_class])
        return self.held[is_there[class_of_row[self.held]] & (is_there.sum() > 1)]


def rows_by_class(rows: np.ndarray, class_of_row: np.ndarray, n_classes: int) -> list[np.ndarray]:
    classes = class_of_row[rows]
    ends = np.cumsum(np.bincount(classes, minlength=n_classes))
    return np.split(rows[np.argsort(classes, kind="stable")], ends[:-1])


def make_folds(
    X: Matrix, class_of_row: np.ndarray, groups: np.ndarray | None, random: np.random.RandomState
) -> list[Fold]:
    """Of five folds, as many as calibration needs. None learns from a held row's group or copy."""
    copies, n_classes = first_duplicates(unit_rows(X)[0]), class_of_row.max() + 1
    _, first, set_of_row = np.unique(
        copies if groups is None else groups, return_index=True, return_inverse=True
    )
    # Dealing the sets out class by class gives each fold its share of every class.
    dealt = np.lexsort((random.random_sample(len(first)), class_of_row[first]))
    fold_of_row = (np.argsort(dealt) % N_FOLDS)[set_of_row]
    folds: list[Fold] = []
    for fold in np.unique(fold_of_row):
        inside = fold_of_row == fold
        held = np.flatnonzero(inside)
        held = held[subsample(class_of_row[held], _MOST_HELD_OUT, random)]
        rest = np.flatnonzero(~inside & ~np.isin(copies, copies[held]))
        folds.append(Fold(held, rows_by_class(rest, class_of_row, n_classes)))
        # With few groups, a fold may hold only some classes, or all there is of one.
        seen = class_of_row[np.concatenate([each.held for each in folds])]
        if len(seen) >= _ENOUGH_HELD_OUT and (groups is None or len(set(seen)) == n_classes):
            break
    return folds


def nested_score(
    model: Any, X: Matrix, class_of_row: np.ndarray, classes: np.ndarray, groups: np.ndarray | None
) -> Score | None:
    """Of `model`, fitted without each fold in turn. None if no row can be judged."""
    folds = make_folds(X, class_of_row, groups, np.random.RandomState(0))
    predictions = np.full(len(class_of_row), -1)
    for fold in tracked(folds, "Scoring", len(folds)):
        if len(held := fold.judged(class_of_row)):
            rows = fold.learned
            with silenced():
                model.fit(X[rows], class_of_row[rows], None if groups is None else groups[rows])
                predictions[held] = model.predict(X[held])
    return Score.of(class_of_row, predictions, classes, groups)
