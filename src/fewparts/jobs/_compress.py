"""The jobs `compress` and `restore`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from fewparts.core.errors import InputError
from fewparts.jobs._run import Run
from fewparts.jobs.job import Given, Output, job

if TYPE_CHECKING:
    from fewparts.jobs.results.arrays import Compression, Restoration


@job
def compress(
    array: Given,
    /,
    *,
    output: Output = None,
    error: float | None = None,
    max_error: float | None = None,
    ratio: float | None = None,
    method: Literal["auto", "hdmr", "empr", "r-empr", "rmad", "small-scale", "tmempr"] = "auto",
    variable: str | None = None,
    run: Run = Run(),
) -> "Compression":
    """Compress an array to a guaranteed error, overall or in every entry, or to a size.

    Example: fewparts compress cube.npy --error 0.03 -o cube.fewparts

    Parameters
    ----------
    array
        A .npy, .npz, .mat, HDF5, netCDF, NIfTI or ENVI file, a Zarr folder, a TIFF or another
        image.
    output
        The compressed file, which fewparts restore reads.
    error
        The most root mean square error, as a share of the array's standard deviation: 0.03 is 3%.
    max_error
        The most that any one entry may differ, in the array's units.
    ratio
        How many times smaller the file must be than the array, in the type that it is stored in.
    method
        auto gives the smallest files. The others are the plain decompositions.
    variable
        Which array of a file that holds several.
    """
    from fewparts.io import holds_labels, read_array
    from fewparts.jobs._inputs import blaming
    from fewparts.jobs.results.arrays import Compression, stored_bytes
    from fewparts.multiway import compression
    from fewparts.store import save

    compression.check_goal(error, max_error, ratio, method)
    run.will_write(output, role="compressed", inputs=[array])
    source = read_array(array, variable=variable, most_bytes=2**26)
    run.will_write(output, role="compressed", inputs=[source])  # an ENVI cube is two files
    run.note(source.summary)
    wanted = ratio
    if holds_labels(source.attributes) and error != 0:
        run.warn("Its values are labels, which an error would turn into others; all are kept.")
        error, max_error, ratio = 0, None, None
    with blaming(source), run.working():
        small = compression.compress(
            source.values,
            error=error,
            max_error=max_error,
            ratio=ratio,
            method=method,
            attributes=source.attributes,
        )
    if wanted and small.ratio < wanted:
        raise InputError(
            f"{source.name}: with every label kept, the ratio is {small.ratio:.3g}; ask for less."
        )
    if output is not None:
        save(small, output)
    result = Compression(source.name, small, stored_bytes(small, output), source.values, output)
    if ratio is None and result.remarks:
        run.note(" ".join(result.remarks))
    return result


@job
def restore(file: Given, /, *, output: str, run: Run = Run()) -> "Restoration":
    """Turn a compressed file, or a saved decomposition, back into an array or an image.

    Example: fewparts restore cube.fewparts -o cube.npy

    Parameters
    ----------
    file
        A file from fewparts compress.
    output
        A .npy, .mat or .h5 file, a .zarr folder, or an image such as .png. Coordinates, units and
        georeferencing come back in a .nc, .tif, .nii or ENVI .hdr file.
    """
    from fewparts.io import array_files, check_no_others, write_array_in_parts
    from fewparts.jobs._inputs import blaming, made_by, name_of
    from fewparts.jobs.results.arrays import Restoration, stored_array

    run.will_write(*array_files(output), inputs=[file])
    stored = stored_array(name_of(file), made_by("compress", file, "compressed", "decomposition"))

    check_no_others(output, stored.encoding[1] or {})

    def parts() -> Iterator[Any]:
        with blaming(file):
            yield from stored.parts()

    with run.working():
        shape, (dtype, attributes) = stored.array.shape, stored.encoding
        dtype = write_array_in_parts(shape, dtype, parts(), output, attributes=attributes)
    return Restoration(stored, dtype, output)
