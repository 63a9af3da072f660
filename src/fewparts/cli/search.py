"""``fewparts search``."""

from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from fewparts.cli._gallery import Images, read_images
from fewparts.cli._options import Reading
from fewparts.cli._output import say_json, say_table, tell
from fewparts.cli._saved_arrays import load_made_by
from fewparts.core.errors import InputError

if TYPE_CHECKING:
    from fewparts.retrieval import ImageIndex

_MOST_QUERIES_DRAWN, _MOST_MATCHES_DRAWN = 8, 24


def search(
    file: str,
    image: str,
    /,
    *,
    k: Annotated[int, Parameter(name=("-k", "--k"))] = 5,
    plot: str | None = None,
    variable: str | None = None,
    json: bool = False,
    quiet: bool = False,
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
    json
        Print the result as JSON.
    quiet
        Print no notes.
    """
    from fewparts.core.checks import check_count
    from fewparts.report import check_image

    check_count(k, "-k")
    if plot is not None:
        check_image(plot, inputs=[file, image])
    gallery = load_made_by("index", file, "search")
    if plot is not None and gallery.thumbnails_ is None:
        raise InputError(f"{file}: it indexes flat rows, which cannot be drawn; leave out --plot.")
    queries = read_images(image, Reading(variable=variable), quiet, gallery)
    distances, indices = gallery.search(queries.stack, k)
    matches = [
        [
            {"name": str(gallery.names_[place]), "index": place, "distance": distance}
            for place, distance in zip(places, row, strict=True)
        ]
        for places, row in zip(indices.tolist(), distances.tolist(), strict=True)
    ]
    if plot is not None:
        _draw(plot, gallery, queries, matches, quiet)
    results = list(zip(queries.names.tolist(), matches, strict=True))
    if json:
        say_json({"results": [{"query": name, "matches": found} for name, found in results]})
        return
    rows = [
        (name, rank, f"{match['distance']:.6g}", match["name"])
        for name, found in results
        for rank, match in enumerate(found, 1)
    ]
    first = int(len(results) == 1)  # a lone query needs no column
    header = ("query", "rank", "distance", "match")
    say_table(header[first:], [row[first:] for row in rows], range(1 - first, 3 - first))


def _draw(
    path: str, gallery: "ImageIndex", queries: Images, matches: list[list[Any]], quiet: bool
) -> None:
    from fewparts.report import Picture, draw_matches, save_figure

    small: Any = gallery.thumbnails_
    results = [
        [
            Picture(pixels, name),
            *(Picture(small[m["index"]], m["name"], m["distance"]) for m in found),
        ][: 1 + _MOST_MATCHES_DRAWN]
        for pixels, name, found in zip(
            queries.stack[:_MOST_QUERIES_DRAWN], queries.names, matches, strict=False
        )
    ]
    save_figure(draw_matches(*results), path)
    if not quiet and (len(matches) > len(results) or len(matches[0]) > _MOST_MATCHES_DRAWN):
        tell(f"{path} shows {len(results[0]) - 1} matches of the first {len(results)} queries.")
