"""The pages of index and search."""

from fewparts.core.text import count, file_name
from fewparts.jobs.results.retrieval import Gallery, Matches
from fewparts.report import Chart, Page, Picture, draw_matches
from fewparts.report.pages import page
from fewparts.report.pages._blocks import gallery, listed, some_of_each


@page.register
def index_page(found: Gallery) -> Page:
    index, precisions = found.index, found.precisions
    answer = f"The index keeps {count(len(index.names_), 'image')}"
    answer += f" in {count(index.n_components_, 'number')} each"
    if precisions:
        answer += f"; for {precisions[1]:.1%} of them, the nearest other has the same label"
    chart = None
    if (thumbnails := index.thumbnails_) is not None:
        some = some_of_each(index.labels_, len(index.names_))
        chart = gallery([Picture(thumbnails[i], "", str(index.names_[i])) for i in some], "")
    return Page(
        title=f"The images in {file_name(found.name)}",
        answer=f"{answer}.",
        sections={"Some of its images": [chart] if chart else []},
        lead=chart,
    )


@page.register
def search_page(found: Matches) -> Page:
    index, names, (n_drawn, k) = found.index, found.queries, found.drawn.shape
    query = "the query" if len(names) == 1 else f"the first of {len(names)} queries, {names[0]},"
    nearest = index.names_[found.indices[0, 0]]
    answer = f"Of {count(len(index.names_), 'indexed image')}, the most like {query} is {nearest}"
    charts = [
        Chart(draw_matches(index, image, [name], k=k), "", is_wide=True)
        for image, name in zip(found.images[:n_drawn], names, strict=False)
        if index.thumbnails_ is not None
    ]
    return Page(
        title=f"Images like {file_name(found.name)}",
        answer=f"{answer}.",
        sections={"The nearest first": charts, "All matches": listed(found.blocks()[0])},
        lead=next(iter(charts), None),
    )
