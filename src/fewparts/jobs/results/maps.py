"""The results of map and project."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from fewparts.core.checks import check_choice
from fewparts.core.text import Table
from fewparts.jobs._map_input import MapPlot
from fewparts.jobs.results.base import Listing, Result, Tabular
from fewparts.maps import Alignment, Matching, PCAMap
from fewparts.models.source import MapSource, map_source

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_LISTED = 20
_ALIGNMENT_FACTS = "similarity p_value angle reflected geographic n_located median_error"
_SCALED = {
    "standard": "centred and standardised",
    "none": "centred, and not standardised",
    "genotype": "centred and scaled by allele frequency",
}


@dataclass(eq=False, repr=False)
class Map(Result):
    """The `model`, and in `source` its samples' ids and groups and its alignment."""

    name: str
    model: PCAMap
    plot: MapPlot = MapPlot()

    @property
    def saved_form(self) -> PCAMap:
        return self.model

    @cached_property
    def source(self) -> MapSource:
        return map_source(self.model)

    @property
    def n_varying(self) -> int:
        return self.model.n_features_in_ - len(self.model.constant_features_)

    @property
    def eigenvalues(self) -> np.ndarray:
        """For genotypes, on PLINK's scale."""
        model = self.model
        if model.scaling == "genotype" and model.kernel == "linear":
            return model.explained_variance_ * (len(model.scores_) - 1) / self.n_varying
        return model.explained_variance_

    def figure(self, which: Literal["map", "scree", "loadings"] = "map") -> "Figure":
        """What ``--plot``, ``--scree`` or ``--loadings`` draws."""
        from fewparts.report.pages.maps import FIGURES

        check_choice(which, "which", FIGURES)
        return FIGURES[which](self)

    def headline(self) -> str:
        model, n_used = self.model, self.n_varying
        noun, n_constant = (
            "variant" if model.variants_ else "feature",
            len(model.constant_features_),
        )
        line = f"Map of {len(model.scores_):,} samples and {n_used:,} {noun}{'s' * (n_used != 1)}"
        line += f", {_SCALED[model.scaling]}"
        line += f", {model.kernel} kernel" * (model.kernel != "linear")
        verb = "does" if n_constant == 1 else "do"
        return line + f"; set aside {n_constant:,} that {verb} not vary" * bool(n_constant)

    def table(self) -> Table:
        from fewparts.report import can_show_noise

        shares = self.model.explained_variance_ratio_
        found = enumerate(zip(self.eigenvalues, shares, np.cumsum(shares), strict=True))
        clear = ["yes"] * self.model.n_clear_ + ["no"] * len(shares)
        rows = [
            (f"PC{k + 1}", f"{x:.6g}", f"{a:.2%}", f"{b:.2%}", clear[k]) for k, (x, a, b) in found
        ]
        if len(rows) > _MOST_LISTED:
            rows[_MOST_LISTED - 2 : -1] = [("...", "", "", "", "")]
        header = ("component", "eigenvalue", "variance", "in all", "clear of noise")
        width = len(header) - (not can_show_noise(self.model))
        return Table(header[:width], [row[:width] for row in rows], range(1, 4))

    def remarks(self) -> list[str]:
        if not (found := self.source.alignment):
            return []
        n_without = len(self.model.scores_) - found.n_located
        turn = f"{abs(found.angle):.0f}° {'anti' * (found.angle >= 0)}clockwise"
        return [
            f"Similarity to {' and '.join(self.source.coordinate_names)} "
            f"{found.similarity:.3f} (p = {found.p_value:.3f}), "
            f"{'reflected and ' * found.reflected}turned {turn}",
            f"Median held-out error {median_error(found)} for {found.n_located:,} samples"
            + f"; {n_without:,} without coordinates" * bool(n_without),
        ]

    def place_columns(self, places: np.ndarray) -> dict[str, np.ndarray]:
        is_geographic = self.source.alignment and self.source.alignment.geographic
        names = ("longitude", "latitude") if is_geographic else self.source.coordinate_names
        return {f"predicted_{name}": own for name, own in zip(names, places.T, strict=True)}

    def blocks(self) -> list[str | Table]:
        return [self.headline(), self.table(), *self.remarks()]

    def _facts(self) -> dict[str, Any]:
        model, alignment = self.model, self.source.alignment
        return {
            "method": type(model).__name__,
            "n_samples": len(model.scores_),
            "n_features": model.n_features_in_,
            "n_constant": len(model.constant_features_),
            "n_components": model.n_components_,
            "n_clear": model.n_clear_,
            "scaling": model.scaling,
            "kernel": model.kernel,
            "eigenvalues": self.eigenvalues.tolist(),
            "explained_variance_ratio": model.explained_variance_ratio_.tolist(),
            "shrinkage": model.shrinkage_.tolist(),
            "alignment": alignment and {k: getattr(alignment, k) for k in _ALIGNMENT_FACTS.split()},
        }


class _Scores(Tabular):
    def _own_columns(self) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        """The ids, the scores and any further columns."""
        raise NotImplementedError

    @cached_property
    def columns(self) -> dict[str, list[Any]]:
        """Of the CSV and the JSON, with None for what is unknown."""
        ids, scores, more = self._own_columns()
        columns = {"id": ids, **{f"PC{k}": own for k, own in enumerate(scores.T, 1)}}
        for name, values in more.items():
            columns[name + "_" * (name in columns)] = values
        return {k: [None if x != x else x for x in own.tolist()] for k, own in columns.items()}

    @property
    def header(self) -> Sequence[str]:
        return list(self.columns)

    def row_batches(self) -> Iterator[list[Sequence[Any]]]:
        yield list(zip(*self.columns.values(), strict=True))

    def _samples(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in next(self.row_batches())]


@dataclass(eq=False, repr=False)
class NewMap(Map, _Scores):
    """Also has each sample's scores, and how many variants the filters have `left_out`."""

    left_out: dict[str, int] | None = None

    def _own_columns(self) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        source = self.source
        more = {} if source.groups is None else {source.group_name: source.groups}
        if alignment := source.alignment:
            more |= self.place_columns(alignment.places)
            more["error_km" if alignment.geographic else "error"] = alignment.errors
        return source.ids, self.model.scores_, more

    def _facts(self) -> dict[str, Any]:
        return super()._facts() | {"left_out": self.left_out, "samples": self._samples()}


@dataclass(eq=False, repr=False)
class Placement(_Scores, Listing):
    """The `scores` of new samples on a `map`."""

    name: str
    map: Map
    ids: np.ndarray
    scores: np.ndarray
    matching: Matching | None
    output: str | None

    @property
    def is_biased(self) -> bool:
        return bool(self.matching and self.matching.is_biased)

    def figure(self) -> "Figure":
        """What ``--plot`` draws."""
        from fewparts.report.pages.maps import placement_figure

        return placement_figure(self)

    def table(self, names: Sequence[str], n_rows: int | None = None) -> Table:
        found = zip(*(self.columns[name][:n_rows] for name in names), strict=True)
        rows = [[i, *("" if x is None else f"{x:.4g}" for x in row)] for i, *row in found]
        return Table(names, rows, range(1, len(names)))

    def blocks(self) -> list[Table]:
        return [self.table(self.header)]

    def _own_columns(self) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        alignment = self.map.source.alignment
        more = self.map.place_columns(alignment.predict(self.scores)) if alignment else {}
        return self.ids, self.scores, more

    def _facts(self) -> dict[str, Any]:
        matched = {"variants": self.matching and self.matching.counts, "biased": self.is_biased}
        return {"n_samples": len(self.ids), **matched, "samples": self._samples()}


def median_error(alignment: Alignment) -> str:
    error = alignment.median_error
    return f"{error:,.{0 if error > 10 else 2}f} km" if alignment.geographic else f"{error:.4g}"
