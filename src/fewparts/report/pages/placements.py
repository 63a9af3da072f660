"""The page and the picture of project."""

import numpy as np
from matplotlib.figure import Figure

from fewparts.core.text import file_name
from fewparts.jobs.results.maps import median_error
from fewparts.jobs.results.placements import Placement
from fewparts.report import Page
from fewparts.report.pages import page
from fewparts.report.pages._blocks import MOST_ROWS, listed, sentence
from fewparts.report.pages.maps import map_chart, map_figure


@page.register
def placement_page(new: Placement) -> Page:
    model, scores = new.map.model, new.scores
    n_placed = int(np.isfinite(scores[:, 0]).sum())
    placed = "1 new sample is" if n_placed == 1 else f"{n_placed:,} new samples are"
    answer = f"{placed} placed on a map of {len(model.scores_):,} samples"
    if alignment := new.map.source.alignment:
        answer += f", whose median error is {median_error(alignment)}"
    if n_placed < len(scores):
        answer += f"; {len(scores) - n_placed:,} had no values"
    if found := new.assignment:
        n_known = int(found.is_known.sum())
        answer += f"; {n_known:,} {'is' if n_known == 1 else 'are'} like one of its groups"
    chart, table = map_chart(new.map, new), new.table(new.brief_header(), MOST_ROWS)
    return Page(
        title=f"{file_name(new.name)} on a saved map",
        answer=f"{answer}.",
        sections={
            "The map": [
                *filter(None, [chart]),
                *map(sentence, new.map.remarks()[:1] * bool(found)),
            ],
            "Scores": listed(table, len(scores)),
        },
        lead=chart,
    )


def placement_figure(new: Placement) -> Figure:
    title = f"{file_name(new.name)} on {file_name(new.map.name)}" + ", biased" * new.is_biased
    return map_figure(new.map, title, new)
