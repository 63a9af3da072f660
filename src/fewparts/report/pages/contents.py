"""The page of info on data."""

from fewparts.core.text import file_name
from fewparts.io import Samples, as_text
from fewparts.jobs.results.contents import Inventory, SampleContents
from fewparts.report import Chart, Page, Picture
from fewparts.report.pages import page
from fewparts.report.pages._blocks import Form, gallery, listed, sentence, some_of_each


@page.register
def inventory_page(inventory: Inventory) -> Page:
    name, (answer, *details), chart = file_name(inventory.name), inventory.lines(), None
    if isinstance(inventory, SampleContents):
        data = inventory.data
        answer = f"{name} holds {data.counts}"
        chart = _images(data) if isinstance(data, Samples) else None
        details[:0] = [f"Read as: {'; '.join(data.notes)}"] * bool(data.notes)
    variables = [block for table in inventory.tables() for block in listed(table)]
    return Page(
        title=f"What {name} holds",
        answer=sentence(answer),
        sections={
            "Contents": [*map(sentence, details), *variables],
            "Some of its samples": [chart] if chart else [],
        },
        lead=chart,
    )


def _images(samples: Samples) -> Chart | None:
    if not (form := Form.of(samples.X, samples.layout)).is_image:
        return None
    y, ids = samples.y, samples.ids
    pictures = [
        Picture(form.shaped(samples.X[[i]]), "" if y is None else as_text(y[[i]])[0], str(ids[i]))
        for i in some_of_each(y, len(ids))
    ]
    return gallery(pictures, "")
