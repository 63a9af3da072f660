"""``fewparts restore``."""

from collections.abc import Iterator
from typing import Annotated, Any

from cyclopts import Parameter

from fewparts.cli._output import say, say_json
from fewparts.cli._run import Run
from fewparts.cli._saved_arrays import describe_saved, load_made_by
from fewparts.core.errors import InputError
from fewparts.core.text import dimensions


def restore(
    file: str,
    /,
    *,
    output: Annotated[str, Parameter(alias="-o")],
    run: Run = Run(),
) -> None:
    """Turn a compressed file, or a saved decomposition, back into an array or an image.

    Example: fewparts restore cube.fewparts -o cube.npy

    Parameters
    ----------
    file
        A file from fewparts compress.
    output
        A .npy, .mat or .h5 file, a .zarr folder, or an image such as .png or .tif.
    """
    import numpy as np

    from fewparts.io import check_array_name, write_array_in_parts

    check_array_name(output)
    run.check_outputs(output, inputs=[file])
    saved = load_made_by("compress", file, "to_array")
    shape, dtype = saved.shape, getattr(saved, "dtype", np.dtype(np.float64))
    attributes = getattr(saved, "attributes", None)
    with run.working():
        parts = _parts(saved, file)
        dtype = write_array_in_parts(shape, dtype, parts, output, attributes=attributes)
    if run.json:
        say_json({"shape": shape, "dtype": dtype.name, "output": output})
    else:
        say(f"Restored {dimensions(shape)} {dtype.name}")
    if run.report:
        from fewparts.cli.pages.arrays import saved_array_page

        run.publish(saved_array_page(file, saved, describe_saved(saved, file)[0]))
    run.note_saved(output)


def _parts(saved: Any, file: str) -> Iterator[tuple[tuple[slice, ...], Any]]:
    from fewparts.core.progress import tracked
    from fewparts.multiway.products import slabs

    try:
        if hasattr(saved, "tiles"):
            yield from tracked(saved.restored_tiles(), "Restoring", len(saved.tiles))
        elif hasattr(saved, "slab"):
            yield from ((where, saved.slab(where)) for where in slabs(saved.shape))
        else:
            yield tuple(slice(0, side) for side in saved.shape), saved.to_array()
    except InputError as problem:
        raise InputError(f"{file}: {problem}") from problem
