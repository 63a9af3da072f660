"""``fewparts index``."""

import dataclasses
import os
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from fewparts.cli._gallery import Images, read_images
from fewparts.cli._options import Reading
from fewparts.cli._output import say, say_json
from fewparts.cli._run import Run
from fewparts.cli._saved_arrays import describe_saved, load_made_by
from fewparts.core.errors import InputError
from fewparts.core.text import count

if TYPE_CHECKING:
    from fewparts.retrieval import ImageIndex

#: Scoring takes time in the square of the number of images.
_MOST_SCORED = 10_000


def index(
    images: str,
    /,
    *,
    output: Annotated[str, Parameter(alias="-o")],
    add: bool = False,
    replace: bool = False,
    components: int | None = None,
    basis: Literal["tmempr", "svd"] | None = None,
    reading: Reading = Reading(),
    run: Run = Run(),
) -> None:
    """Index images, so that fewparts search can find those that look like a given one.

    Example: fewparts index faces/ -o faces.fewparts

    Parameters
    ----------
    images
        A folder, one image, a TIFF's pages, or a stack in a .mat, .npy, .npz or HDF5 file.
    output
        The index. It holds a thumbnail of each image, so share it as you would share them.
    add
        Add the images to the index that -o names, and keep its basis.
    replace
        Write over the index that -o names, even if it holds other images.
    components
        The most numbers to keep for each image; 40 by default.
    basis
        tmempr by default.
    """
    from fewparts.core.checks import check_count
    from fewparts.retrieval import ImageIndex
    from fewparts.store import locked, save

    run.check_outputs(output, inputs=[images, *reading.files()])
    settings = {"n_components": components, "basis": basis}
    settings = {name: value for name, value in settings.items() if value is not None}
    if add and replace:
        raise InputError("--add keeps the index's images and --replace does not; give only one.")
    if add and settings:
        raise InputError("--add keeps the index's basis; leave out --basis and --components.")
    check_count(settings.get("n_components", 1), "--components")
    found = read_images(
        images, reading, run, load_made_by("index", output, "search") if add else None
    )
    with locked(output):
        if add:
            gallery = load_made_by("index", output, "search")  # as another run may have left it
            if n_known := _add_new(gallery, found):
                run.note(f"Left out {n_known} that the index already holds.")
        else:
            if not replace:
                _check_none_lost(output, images, reading, found)
            gallery = ImageIndex().set_params(**settings)
            gallery.fit(found.stack, found.labels, names=found.names).layout_ = found.layout
        save(gallery, output)
    (facts, lines), precisions = describe_saved(gallery, output), _precisions(gallery)
    if precisions:
        scores = ", ".join(f"{value:.1%} at {k}" for k, value in precisions.items())
        lines.append(f"Precision of each image against the others: {scores}")
    if run.json:
        say_json(facts | {"precision_at_k": precisions, "output": output})
    else:
        say(*lines)
    if run.report:
        from fewparts.cli.pages.retrieval import index_page

        run.publish(index_page(output, gallery, precisions))
    run.note_saved(output)


def _check_none_lost(output: str, images: str, reading: Reading, found: Images) -> None:
    """Refuse to write over an index that holds an image which is not among those `found`."""
    from fewparts.store import kind_of, load

    if kind_of(output) != "image_index":
        return
    try:
        old = load(output)
    except InputError as problem:
        raise InputError(f"{str(problem).partition('; ')[0]}; give --replace.") from problem
    n_lost = n_held = len(old.names_)
    with suppress(InputError):  # arrays of another size are other images
        if found.stack.shape[1:] != old.image_shape_:
            unsized = dataclasses.replace(reading, size=None)
            found = read_images(images, unsized, Run(quiet=True), old)
        n_lost -= old.is_among(found.stack).sum()
    if n_lost:
        raise InputError(
            f"{output}: it indexes {count(n_held, 'image')}, and {n_lost:,} would be lost; give "
            "--add to keep them, --replace to begin anew, or another name."
        )


def _add_new(gallery: "ImageIndex", found: Images) -> int:
    """Add all but those with a known name and the same features, and count those."""
    import numpy as np

    # A folder may be spelled in several ways.
    places = {os.path.realpath(name): place for place, name in enumerate(gallery.names_)}
    namesakes = np.array([places.get(os.path.realpath(name), -1) for name in found.names])
    known = gallery.features_[namesakes]
    changes = np.linalg.norm(gallery.transform(found.stack) - known, axis=1)
    is_new = (namesakes < 0) | (changes > 1e-6 * np.abs(known).max(axis=1))
    if is_new.any():
        labels = None if gallery.labels_ is None else found.labels[is_new]
        gallery.add(found.stack[is_new], labels, names=found.names[is_new])
    return int((~is_new).sum())


def _precisions(gallery: "ImageIndex") -> dict[int, float]:
    """Where every image has a label, at each k that most labels have enough images for."""
    import numpy as np

    if gallery.labels_ is None or len(gallery.labels_) > _MOST_SCORED:
        return {}
    labels, counts = np.unique(gallery.labels_.astype(str), return_counts=True)
    if len(labels) == 1 or "" in labels:
        return {}
    return {k: gallery.precision_at_k(k=k) for k in (1, 5) if k < np.median(counts)}
