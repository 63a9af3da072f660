"""The pages of map and project."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from fewparts.cli._maps import (
    MapPlot,
    alignment_lines,
    components_table,
    loadings_figure,
    map_line,
    median_error,
    scores_table,
)
from fewparts.cli.pages._blocks import MOST_ROWS, listed, name_of, sentence
from fewparts.maps import PCAMap
from fewparts.report import Block, Chart, Page, Table, draw_scree

_MOST_NAMED = 20_000
_INCHES = 6.8, 5.8  # small, so that a phone can show its letters


def map_page(path: str, model: PCAMap, plot: MapPlot) -> Page:
    chart, source = _map_chart(model, plot), model.source_
    drawn = "The first two components hold" if chart else "One component holds"
    if plot.axes:
        drawn = "Components {} and {} hold".format(*plot.axes)
    share = model.explained_variance_ratio_[plot.components if chart else 0].sum()
    answer = f"{drawn} {share:.1%} of the variance among {len(model.scores_):,} samples"
    if alignment := plot.alignment_of(model):
        target = "geography" if alignment.geographic else " and ".join(source.coordinate_names)
        answer += (
            f"; their similarity to {target} is {alignment.similarity:.3f}, with a median error "
            f"of {median_error(alignment)}"
        )
    loadings: list[Block] = []
    if model.kernel == "linear":
        loadings = [
            Chart(loadings_figure(model), "What the leading components are made of.", is_wide=True)
        ]
    return Page(
        title=f"Map of {name_of(path)}",
        answer=f"{answer}.",
        sections={
            "The map": [*filter(None, [chart]), *map(sentence, alignment_lines(model))],
            "Components": [
                sentence(map_line(model)),
                Chart(draw_scree(model), ""),
                Table(*components_table(model)),
            ],
            "Loadings": loadings,
        },
        lead=chart,
    )


def projection_page(
    path: str, model: PCAMap, plot: MapPlot, scores: np.ndarray, columns: dict[str, list[Any]]
) -> Page:
    n_placed = int(np.isfinite(scores[:, 0]).sum())
    placed = "1 new sample is" if n_placed == 1 else f"{n_placed:,} new samples are"
    answer = f"{placed} placed on a map of {len(model.scores_):,} samples"
    if alignment := model.source_ and model.source_.alignment:
        answer += f", whose median error is {median_error(alignment)}"
    if n_placed < len(scores):
        answer += f"; {len(scores) - n_placed:,} had no values"
    chart = _map_chart(model, plot, scores, columns["id"])
    later = {f"PC{k + 1}" for k in range(4, model.n_components_) if k not in plot.components}
    first = {name: values[:MOST_ROWS] for name, values in columns.items() if name not in later}
    return Page(
        title=f"{name_of(path)} on a saved map",
        answer=f"{answer}.",
        sections={
            "The map": [chart] if chart else [],
            "Scores": listed(scores_table(first), len(scores)),
        },
        lead=chart,
    )


def _map_chart(model: PCAMap, plot: MapPlot, new: Any = None, new_ids: Any = ()) -> Chart | None:
    if model.n_components_ < 2 and not plot.axes:
        return None
    ax = Figure(_INCHES, layout="constrained").subplots()
    figure, source, scores = plot.draw(model, "", new, new_ids, ax), model.source_, model.scores_
    names = [str(name) for name in (source.ids if source else range(1, len(scores) + 1))]
    if source and source.groups is not None:
        names = [
            f"{x} ({group})" if group else x for x, group in zip(names, source.groups, strict=True)
        ]
    if new is not None:
        scores, names = np.vstack([scores, new]), [*names, *(f"{x} (new)" for x in new_ids)]
    caption = f"Only the last {_MOST_NAMED:,} samples show an id." * (len(names) > _MOST_NAMED)
    points = plot.placed(model, scores[-_MOST_NAMED:])
    return Chart(figure, caption, is_wide=True, points=points, names=names[-_MOST_NAMED:])
