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
    draw_importances,
    draw_pictures,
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
    axis: tuple[float, ...] = ()

    @classmethod
    def of(cls, X: Matrix, layout: Layout, shape: Any = "auto") -> "Form":
        """The rows' `shape` may be known already, as the estimators have it."""
        from fewparts.preprocessing import filled, recognised_shape

        if layout.image_shape:
            return cls(layout.image_shape)
        if shape == "auto" and layout.axis:
            shape = "spectrum"
        elif shape == "auto":
            if layout.is_bags:  # their instances are drawn, and one large bag tells how
                X = max(X[:50], key=lambda bag: bag.shape[0])
            shape = recognised_shape(filled(X[:: X.shape[0] // 256 + 1]))
        if not isinstance(shape, tuple):
            return cls((layout.n_features,), axis=layout.axis) if shape == "spectrum" else cls(None)
        # MATLAB lists pixels down the columns.
        return cls(shape[::-1], "F") if layout.matlab_rows and len(shape) == 2 else cls(shape)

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


def importance_chart(
    importances: np.ndarray, X: Matrix, layout: Layout, shape: Any = "auto"
) -> Chart:
    """Over the mean of some rows `X`, if they are images or spectra, and else by name."""
    from fewparts.preprocessing import feature_means

    form, caption = Form.of(X, layout, shape), "How much the answers depend on each {}."
    if form.shape is None or len(form.shape) > 3:
        return Chart(draw_importances(importances, layout.feature_names), caption.format("feature"))
    mean = form.shaped(feature_means(X))
    figure = draw_importances(form.shaped(importances), sample=mean, axis=form.axis)
    what = "pixel, over the mean image" if form.is_image else "channel, beside the mean spectrum"
    return Chart(figure, caption.format(what), is_wide=not form.is_image)


def some_of_each(labels: np.ndarray | None, n_samples: int, most: int = 3 * _ACROSS) -> np.ndarray:
    """The first sample of each class, then the second and so on, in order of class."""
    if labels is None:
        return np.arange(min(n_samples, most))
    order = np.argsort(labels, kind="stable")
    ranks = np.arange(n_samples) - np.searchsorted(labels[order], labels[order])
    return order[np.sort(np.argsort(ranks, kind="stable")[:most])]
