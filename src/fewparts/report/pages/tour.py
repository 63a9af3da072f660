"""The demo's index."""

from fewparts.jobs.results.tour import Tour
from fewparts.report import Page
from fewparts.report.pages import page


@page.register
def tour_page(tour: Tour) -> Page:
    answer = "Each report below came from one command, on files in this folder."
    return Page(title="fewparts demo", answer=answer, sections=tour.cards)
