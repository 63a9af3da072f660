"""What several pages share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fewparts.core.checks import Matrix, as_dense
from fewparts.io import Layout
from fewparts.report import (
    Block,
    Chart,
    Picture,
    Table,
    draw_confusion,
    draw_pictures,
    guess_image_shape,
)

MOST_ROWS = 100
_ACROSS = 6


def sentence(text: str) -> str:
    return text if text.endswith(".") else f"{text}."


def listed(table: Table, n_rows: int = 0) -> list[Block]:
    """The first rows of `table`, which had `n_rows` if it is cut already."""
    n_rows = max(n_rows, len(table.rows))
    cut = [f"The first {MOST_ROWS} of {n_rows:,} rows."] * (n_rows > MOST_ROWS)
    return [*cut, table._replace(rows=table.rows[:MOST_ROWS])] if table.rows else []


class Form(NamedTuple):
    """How flat rows are best drawn: as images, as curves, or not at all."""

    shape: tuple[int, ...] | None
    order: Any = "C"

    @classmethod
    def of(cls, X: Matrix, layout: Layout) -> "Form":
        if layout.is_bags:  # their instances are drawn, and one large bag tells how
            X = max(X[:50], key=lambda bag: bag.shape[0])
        if layout.image_shape:
            return cls(layout.image_shape)
        if shape := guess_image_shape(X):  # MATLAB lists pixels down the columns
            return cls(shape[::-1], "F") if layout.matlab_rows else cls(shape)
        if not isinstance(X, np.ndarray) or X.shape[1] < 32:
            return cls(None)
        rows = X[:: len(X) // 64 + 1].astype(float)
        rows /= np.abs(np.nan_to_num(rows)).max() or 1
        known = [row[np.isfinite(row)] for row in rows]  # a gap is no jump
        steps = sum(np.square(np.diff(row)).sum() for row in known)
        variation = sum(row.var() * row.size for row in known if row.size)
        return cls((X.shape[1],) if steps < 0.3 * variation else None)

    @property
    def is_image(self) -> bool:
        return len(self.shape or ()) > 1

    def shaped(self, row: Any) -> np.ndarray:
        assert self.shape
        return as_dense(row).ravel().reshape(self.shape, order=self.order)


def gallery(pictures: Sequence[Picture], caption: str) -> Chart:
    rows = [pictures[i : i + _ACROSS] for i in range(0, len(pictures), _ACROSS)]
    return Chart(draw_pictures(*rows), caption, is_wide=True)


def confusion_chart(y: Any, predictions: Any) -> Chart:
    caption = "Answers that match the label are blue, and the others orange."
    return Chart(draw_confusion(y, predictions), caption, "Confusion")


def some_of_each(labels: np.ndarray | None, n_samples: int, most: int = 3 * _ACROSS) -> np.ndarray:
    """The first sample of each class, then the second and so on, in order of class."""
    if labels is None:
        return np.arange(min(n_samples, most))
    order = np.argsort(labels, kind="stable")
    ranks = np.arange(n_samples) - np.searchsorted(labels[order], labels[order])
    return order[np.sort(np.argsort(ranks, kind="stable")[:most])]
