"""Which features matter to a model, as the rows of a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fewparts.core.text import Table
from fewparts.jobs.results.base import Tabular
from fewparts.models.model import Model


@dataclass(eq=False, repr=False)
class Importance(Tabular):
    """A row for each feature, in the data's order. Numbers and places count from 1."""

    model: Model

    @cached_property
    def _columns(self) -> dict[str, Any]:
        layout, shape, values = self.model.layout, self.model.shape, self.model.importances
        assert values is not None
        columns: dict[str, Any] = {"feature": layout.feature_names or range(1, len(values) + 1)}
        if isinstance(shape, tuple):
            names = ("column", "row") if layout.matlab_rows else ("row", "column")
            places = np.indices(shape).reshape(len(shape), -1) + 1
            columns |= zip((*names, "channel"), places.tolist(), strict=False)
        elif layout.axis:
            columns["wavelength"] = layout.axis
        return columns | {"importance": values.tolist()}

    @property
    def header(self) -> Sequence[str]:
        return list(self._columns)

    def row_batches(self) -> Iterator[list[Sequence[Any]]]:
        yield list(zip(*self._columns.values(), strict=True))

    def blocks(self) -> list[Table]:
        return [Table(self.header, next(self.row_batches()))]
