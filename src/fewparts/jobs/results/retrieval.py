"""The results of index and search."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fewparts.core.text import Table
from fewparts.jobs.results.base import Result, with_output
from fewparts.retrieval import ImageIndex

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_QUERIES_DRAWN, _MOST_MATCHES_DRAWN = 8, 24


@dataclass(eq=False, repr=False)
class Gallery(Result):
    """The `index`, and if it was just made, its `precisions` at each k."""

    name: str
    index: ImageIndex
    precisions: dict[int, float] | None = None
    output: str | None = None

    @property
    def saved_form(self) -> ImageIndex:
        return self.index

    def blocks(self) -> list[str]:
        index, n_images = self.index, len(self.index.names_)
        sides = "x".join(map(str, index.image_shape_[::-1]))
        scores = ", ".join(f"{value:.1%} at {k}" for k, value in (self.precisions or {}).items())
        return [
            f"Index of {n_images:,} image{'s' * (n_images > 1)} of {sides} pixels, on "
            f"{index.n_components_} {index.basis} components",
            *[f"Precision of each image against the others: {scores}"] * bool(scores),
        ]

    def _facts(self) -> dict[str, Any]:
        facts = {
            "method": type(self.index).__name__,
            "basis": self.index.basis,
            "n_components": self.index.n_components_,
            "n_images": len(self.index.names_),
            "image_shape": self.index.image_shape_,
            **({} if self.precisions is None else {"precision_at_k": self.precisions}),
        }
        return with_output(facts, self.output)


@dataclass(eq=False, repr=False)
class Matches(Result):
    """`distances` and `indices` have a row for each of the `queries`, the nearest first."""

    name: str
    index: ImageIndex
    images: np.ndarray
    queries: list[str]
    distances: np.ndarray
    indices: np.ndarray

    @property
    def drawn(self) -> np.ndarray:
        """Those of the `indices` that a picture shows."""
        return self.indices[:_MOST_QUERIES_DRAWN, :_MOST_MATCHES_DRAWN]

    def figure(self) -> "Figure":
        """What ``--plot`` draws."""
        from fewparts.report import draw_matches

        n_queries, k = self.drawn.shape
        return draw_matches(self.index, self.images[:n_queries], self.queries, k=k)

    def blocks(self) -> list[Table]:
        first = int(len(self.queries) == 1)  # a lone query needs no column
        rows = [
            (self.queries[i], k + 1, f"{self.distances[i, k]:.6g}", self.index.names_[place])[
                first:
            ]
            for (i, k), place in np.ndenumerate(self.indices)
        ]
        header = ("query", "rank", "distance", "match")
        return [Table(header[first:], rows, range(1 - first, 3 - first))]

    def _facts(self) -> dict[str, Any]:
        def match(place: int, distance: float) -> dict[str, Any]:
            return {"name": str(self.index.names_[place]), "index": place, "distance": distance}

        found = zip(self.queries, self.indices.tolist(), self.distances.tolist(), strict=True)
        return {"results": [{"query": x, "matches": [*map(match, *own)]} for x, *own in found]}
