"""The page and the pictures of map."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from fewparts.core.errors import InputError
from fewparts.core.text import file_name
from fewparts.jobs.results.maps import Map, NewMap, as_colour, median_error
from fewparts.jobs.results.placements import Placement
from fewparts.maps import NOT_CHOSEN, Alignment
from fewparts.report import (
    Block,
    Chart,
    Page,
    Table,
    component_name,
    draw_eigenimages,
    draw_loadings,
    draw_map,
    draw_scree,
)
from fewparts.report.pages import page
from fewparts.report.pages._blocks import MOST_ROWS, listed, sentence

_MOST_NAMED = 20_000
_INCHES = 6.8, 5.8  # small, so that a phone can show its letters


@page.register
def map_page(found: Map) -> Page:
    model, plot, chart = found.model, found.plot, map_chart(found)
    drawn = "The first two components hold" if chart else "One component holds"
    if plot.axes:
        drawn = "Components {} and {} hold".format(*plot.axes)
    share = model.explained_variance_ratio_[plot.components if chart else 0].sum()
    answer = f"{drawn} {share:.1%} of the variance among {model.fitted_.sum():,} samples"
    if alignment := _drawn_alignment(found):
        names = found.source.coordinate_names
        answer += (
            f"; their similarity to {'geography' if alignment.geographic else ' and '.join(names)} "
            f"is {alignment.similarity:.3f}, with a median error of {median_error(alignment)}"
        )
    loadings: list[Block] = []
    if model.kernel == "linear":
        caption = "What the leading components are made of."
        loadings = [Chart(_loadings(found), caption, is_wide=True)]
    return Page(
        title=f"Map of {file_name(found.name)}",
        answer=f"{answer}.",
        sections={
            "The map": [*filter(None, [chart]), *map(sentence, found.remarks())],
            "Components": [sentence(found.headline()), Chart(draw_scree(model), ""), found.table()],
            "Loadings": loadings,
            "Projected, and not fitted on": _projected(found) if isinstance(found, NewMap) else [],
        },
        lead=chart,
    )


def _projected(found: NewMap) -> list[Block]:
    pairs = zip(found.source.ids.tolist(), found.reasons.tolist(), strict=True)
    rows = [pair for pair in pairs if pair[1] not in ("", NOT_CHOSEN)]
    return listed(Table(("sample", "why"), rows[:MOST_ROWS]), len(rows)) if rows else []


def _drawn_alignment(found: Map) -> Alignment | None:
    """A picture of chosen axes is not aligned."""
    return None if found.plot.axes else found.source.alignment


def map_figure(found: Map, title: str, new: Placement | None = None, ax: Any = None) -> Figure:
    model, source, chosen = found.model, found.source, found.plot.components
    if model.n_components_ < 2:
        raise InputError("The picture needs two components, and the map has one.")
    axis_names = [component_name(model, k) for k in chosen]
    if alignment := _drawn_alignment(found):
        axis_names = [] if alignment.geographic else list(source.coordinate_names)
        title += f", aligned with similarity {alignment.similarity:.3f}" * bool(title)
    return draw_map(
        model.scores_[:, chosen],
        None if source.groups is None else as_colour(source.groups),
        alignment=alignment,
        axis_names=axis_names,
        color_name=source.group_name,
        title=title,
        ellipses=found.plot.ellipses,
        new=new.scores[:, chosen] if new else None,
        new_color=as_colour(new.groups) if new and new.groups is not None else None,
        new_color_name=new.group_name if new else "",
        is_projected=~model.fitted_,
        new_names=new.ids.tolist() if new else (),
        ax=ax,
    )


def map_chart(found: Map, new: Placement | None = None) -> Chart | None:
    if found.model.n_components_ < 2:
        return None
    figure = map_figure(found, "", new, Figure(_INCHES, layout="constrained").subplots())
    scores, names, groups = found.model.scores_, found.source.ids.tolist(), found.source.groups
    if groups is not None:
        names = [f"{x} ({group})" if group else x for x, group in zip(names, groups, strict=True)]
    if new:
        scores, names = np.vstack([scores, new.scores]), [*names, *(f"{x} (new)" for x in new.ids)]
    caption = f"Only the last {_MOST_NAMED:,} samples show an id." * (len(names) > _MOST_NAMED)
    scores, alignment = scores[-_MOST_NAMED:], _drawn_alignment(found)
    points = alignment.transform(scores) if alignment else scores[:, found.plot.components]
    return Chart(figure, caption, is_wide=True, points=points, names=names[-_MOST_NAMED:])


def _loadings(found: Map) -> Figure:
    """Of a linear map: its components as images, if its samples are."""
    layout = found.source.layout
    if layout and layout.image_shape and layout.image_shape[2:] in ((), (3,)):
        return draw_eigenimages(found.model, layout.image_shape)
    return draw_loadings(found.model, layout.feature_names if layout else None)


FIGURES: dict[str, Callable[[Map], Figure]] = {
    "map": lambda found: map_figure(found, file_name(found.name)),
    "scree": lambda found: draw_scree(found.model),
    "loadings": _loadings,
}
