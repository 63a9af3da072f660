"""The pages of index and search."""

from collections.abc import Mapping

import numpy as np

from fewparts.cli._gallery import MOST_MATCHES_DRAWN, MOST_QUERIES_DRAWN, Images
from fewparts.cli._output import TextTable
from fewparts.cli.pages._blocks import gallery, listed, name_of, some_of_each
from fewparts.core.text import count
from fewparts.report import Chart, Page, Picture, draw_matches
from fewparts.retrieval import ImageIndex


def index_page(path: str, index: ImageIndex, precisions: Mapping[int, float]) -> Page:
    answer = f"The index keeps {count(len(index.names_), 'image')}"
    answer += f" in {count(index.n_components_, 'number')} each"
    if precisions:
        answer += f"; for {precisions[1]:.1%} of them, the nearest other has the same label"
    chart = None
    if (thumbnails := index.thumbnails_) is not None:
        some = some_of_each(index.labels_, len(index.names_))
        chart = gallery([Picture(thumbnails[i], "", str(index.names_[i])) for i in some], "")
    return Page(
        title=f"The images in {name_of(path)}",
        answer=f"{answer}.",
        sections={"Some of its images": [chart] if chart else []},
        lead=chart,
    )


def search_page(
    path: str, index: ImageIndex, queries: Images, matches: np.ndarray, table: TextTable
) -> Page:
    names, k = queries.names.tolist(), min(matches.shape[1], MOST_MATCHES_DRAWN)
    query = "the query" if len(names) == 1 else f"the first of {len(names)} queries, {names[0]},"
    nearest = index.names_[matches[0, 0]]
    answer = f"Of {count(len(index.names_), 'indexed image')}, the most like {query} is {nearest}"
    charts = [
        Chart(draw_matches(index, image, [name], k=k), "", is_wide=True)
        for image, name in zip(queries.stack[:MOST_QUERIES_DRAWN], names, strict=False)
        if index.thumbnails_ is not None
    ]
    return Page(
        title=f"Images like {name_of(path)}",
        answer=f"{answer}.",
        sections={"The nearest first": charts, "All matches": listed(table)},
        lead=next(iter(charts), None),
    )
