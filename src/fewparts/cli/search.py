"""``fewparts search``."""

from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from fewparts.cli._gallery import MOST_MATCHES_DRAWN, MOST_QUERIES_DRAWN, Images, read_images
from fewparts.cli._options import Reading
from fewparts.cli._output import say_json, say_table
from fewparts.cli._run import Run
from fewparts.cli._saved_arrays import load_made_by
from fewparts.core.errors import InputError

if TYPE_CHECKING:
    from fewparts.retrieval import ImageIndex


def search(
    file: str,
    image: str,
    /,
    *,
    k: Annotated[int, Parameter(name=("-k", "--k"))] = 5,
    plot: str | None = None,
    variable: str | None = None,
    run: Run = Run(),
) -> None:
    """List the indexed images that look most like a given one.

    Example: fewparts search faces.fewparts stranger.png --plot matches.png

    Parameters
    ----------
    file
        A file from fewparts index.
    image
        An image, a folder of images, or a stack in an array file. Image files are resized.
    k
        How many matches to list for each image.
    plot
        Draw the image beside its matches, in a .png, .svg, .pdf or .jpg file.
    variable
        The variable with the images in a .mat, .npz or HDF5 file.
    """
    from fewparts.core.checks import check_count

    check_count(k, "-k")
    run.check_outputs(pictures=[plot], inputs=[file, image])
    gallery = load_made_by("index", file, "search")
    if plot is not None and gallery.thumbnails_ is None:
        raise InputError(f"{file}: it indexes flat rows, which cannot be drawn; leave out --plot.")
    queries = read_images(image, Reading(variable=variable), run, gallery)
    distances, indices = gallery.search(queries.stack, k)
    matches = [
        [
            {"name": str(gallery.names_[place]), "index": place, "distance": distance}
            for place, distance in zip(places, row, strict=True)
        ]
        for places, row in zip(indices.tolist(), distances.tolist(), strict=True)
    ]
    results = list(zip(queries.names.tolist(), matches, strict=True))
    rows = [
        (name, rank, f"{match['distance']:.6g}", match["name"])
        for name, found in results
        for rank, match in enumerate(found, 1)
    ]
    first = int(len(results) == 1)  # a lone query needs no column
    header = ("query", "rank", "distance", "match")
    table = header[first:], [row[first:] for row in rows], range(1 - first, 3 - first)
    if plot is not None:
        _draw(plot, gallery, queries, len(matches[0]), run)
    if run.json:
        say_json({"results": [{"query": name, "matches": found} for name, found in results]})
    else:
        say_table(*table)
    if run.report:
        from fewparts.cli.pages.retrieval import search_page

        run.publish(search_page(image, gallery, queries, indices, table))
    run.note_saved(plot)


def _draw(path: str, gallery: "ImageIndex", queries: Images, k: int, run: Run) -> None:
    from fewparts.report import draw_matches, save_figure

    stack, n_drawn = queries.stack[:MOST_QUERIES_DRAWN], min(k, MOST_MATCHES_DRAWN)
    save_figure(draw_matches(gallery, stack, queries.names.tolist(), k=n_drawn), path)
    if len(stack) < len(queries.stack) or n_drawn < k:
        run.tell(f"{path} shows {n_drawn} matches of the first {len(stack)} queries.")
