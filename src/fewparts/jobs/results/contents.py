"""The results of info on data."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fewparts.core.text import Table, dimensions, plain
from fewparts.io import Array, Bags, Genotypes, Layout, Samples
from fewparts.jobs.results.base import Result

_MOST_LISTED = 12


@dataclass(eq=False, repr=False)
class Inventory(Result):
    """What a file holds, with the name, shape and type of any `variables`."""

    name: str
    variables: Sequence[tuple[str, tuple[int, ...], str]] = field(default=(), kw_only=True)

    @abstractmethod
    def lines(self) -> list[str]:
        """A summary, and then details."""

    def tables(self) -> list[Table]:
        rows = [(name, dimensions(shape), kind) for name, shape, kind in self.variables]
        return [Table(("variable", "shape", "type"), rows)] * bool(rows)

    def blocks(self) -> list[str | Table]:
        return [*self.lines(), *self.tables()]

    def _facts(self) -> dict[str, Any]:
        named = [dict(zip(("name", "shape", "type"), x, strict=True)) for x in self.variables]
        return {"summary": self.lines()[0], "variables": named}


@dataclass(eq=False, repr=False)
class VariableContents(Inventory):
    """Of a file in which a `problem` keeps the samples from being found."""

    problem: str

    def lines(self) -> list[str]:
        return [self.problem]


@dataclass(eq=False, repr=False)
class SampleContents(Inventory):
    data: Samples | Bags

    @cached_property
    def class_counts(self) -> Counter[Any]:
        y = self.data.y
        return Counter(() if y is None or self.data.layout.has_amounts else y.tolist())

    @cached_property
    def _span(self) -> "_Span":
        return _Span.of(self.data.X if isinstance(self.data, Bags) else [self.data.X])

    def lines(self) -> list[str]:
        data = self.data
        return [data.summary, str(self._span), *content_lines(self.class_counts, data.layout)]

    def _facts(self) -> dict[str, Any]:
        data = self.data
        return {
            **super()._facts(),
            "n_samples": len(data.ids),
            **({"n_instances": sum(x.shape[0] for x in data.X)} if data.layout.is_bags else {}),
            "n_features": data.layout.n_features,
            "n_classes": len(self.class_counts),
            **self._span._asdict(),
            **content_facts(self.class_counts, data.layout),
        }


@dataclass(eq=False, repr=False)
class ArrayContents(Inventory):
    array: Array

    @cached_property
    def _span(self) -> "_Span | None":
        """None if it stays on disk."""
        values = self.array.values
        return _Span.of([values]) if isinstance(values, np.ndarray) else None

    def lines(self) -> list[str]:
        return [self.array.summary, *([str(self._span)] if self._span else [])]

    def _facts(self) -> dict[str, Any]:
        values = self.array.values
        facts = {"summary": self.array.summary, "shape": values.shape, "dtype": values.dtype.name}
        return facts | (self._span._asdict() if self._span else {})


@dataclass(eq=False, repr=False)
class GenotypeContents(Inventory):
    genotypes: Genotypes

    @cached_property
    def chromosomes(self) -> Counter[str]:
        return Counter(self.genotypes.variants.chromosomes.tolist())

    def lines(self) -> list[str]:
        return [
            self.genotypes.summary,
            "Samples: " + _some(self.genotypes.ids),
            "Chromosomes: " + _some(f"{name} ({n})" for name, n in self.chromosomes.items()),
        ]

    def _facts(self) -> dict[str, Any]:
        sizes = dict(zip(("n_samples", "n_features"), self.genotypes.shape, strict=True))
        return {"summary": self.genotypes.summary, **sizes, "chromosomes": self.chromosomes}


@dataclass(eq=False, repr=False)
class SavedContents(Inventory):
    """A dictionary, a step or an alignment, saved from Python."""

    saved: Any

    @property
    def n_features(self) -> int | None:
        return getattr(self.saved, "n_features_in_", None)

    def lines(self) -> list[str]:
        return [repr(self.saved) + f" on {self.n_features} features" * bool(self.n_features)]

    def _facts(self) -> dict[str, Any]:
        return {"method": type(self.saved).__name__, "n_features": self.n_features}


class _Span(NamedTuple):
    n_missing: int
    range: list[float] | None

    @classmethod
    def of(cls, parts: list[Any]) -> "_Span":
        n_missing, ends = 0, list[float]()
        for X in parts:
            n_missing += (n_gaps := int((X != X).sum()))
            if n_gaps < np.prod(X.shape):
                is_dense = isinstance(X, np.ndarray)
                ends += (np.nanmin(X), np.nanmax(X)) if is_dense else (X.nanmin(), X.nanmax())
        return cls(n_missing, [float(min(ends)), float(max(ends))] if ends else None)

    def __str__(self) -> str:
        return "Values: " + (
            "from {:g} to {:g}".format(*self.range) if self.range else "all missing"
        )


def content_lines(class_counts: Mapping[Any, int], layout: Layout) -> list[str]:
    listed = {
        "Classes": [f"{label} ({n})" for label, n in class_counts.items()],
        "Features": layout.feature_names,
        "Axis": layout.axis and [f"from {layout.axis[0]:g} to {layout.axis[-1]:g}"],
    }
    return [f"{heading}: {_some(items)}" for heading, items in listed.items() if items]


def content_facts(class_counts: Mapping[Any, int], layout: Layout) -> dict[str, Any]:
    return {
        "classes": [{"label": plain(label), "count": n} for label, n in class_counts.items()],
        "feature_names": layout.feature_names,
        "image_shape": layout.image_shape,
        "axis": layout.axis or None,
        "has_amounts": layout.has_amounts,
    }


def _some(items: Iterable[str]) -> str:
    shown = list(items)
    more = f", and {len(shown) - _MOST_LISTED} more" if len(shown) > _MOST_LISTED else ""
    return ", ".join(shown[:_MOST_LISTED]) + more
