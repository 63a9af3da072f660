"""The job `fill`."""

from typing import TYPE_CHECKING

from fewparts.core.errors import InputError
from fewparts.jobs._run import Run
from fewparts.jobs.job import Given, Output, job

if TYPE_CHECKING:
    from fewparts.jobs.results.arrays import Filling


@job
def fill(
    array: Given, /, *, output: Output = None, variable: str | None = None, run: Run = Run()
) -> "Filling":
    """Fill an array's gaps, and say how far off the filled values are likely to be.

    Example: fewparts fill clouded.nc -o filled.nc

    Parameters
    ----------
    array
        A .npy, .npz, .mat, HDF5, netCDF, NIfTI or ENVI file, a Zarr folder, a TIFF or another
        image. NaN and the file's fill value are gaps.
    output
        A .npy, .mat, .h5, .nc, .nii, ENVI .hdr or .tif file, or a .zarr folder.
    variable
        Which array of a file that holds several.
    """
    from fewparts import multiway
    from fewparts.io import (
        array_files,
        check_no_others,
        holds_labels,
        read_array,
        without_gaps,
        write_array_in_parts,
    )
    from fewparts.jobs._inputs import blaming
    from fewparts.jobs.results.arrays import Filling

    files = [] if output is None else array_files(output)
    run.will_write(*files, inputs=[array])
    source = read_array(array, variable=variable, most_bytes=2**26)
    run.will_write(*files, inputs=[source])  # an ENVI cube is two files
    run.note(source.summary)
    if holds_labels(source.attributes):
        raise InputError(
            f"{source.name}: its values are labels, which cannot be averaged; classify instead."
        )
    if output is not None:
        check_no_others(output, source.attributes)
    with run.working():
        with blaming(source):
            filled = multiway.fill(source.values, random_state=run.seed)
        if output is not None:
            dtype = source.values.dtype.newbyteorder("=")
            parts = (
                filled.tiles()
                if dtype.kind == "f"
                else ((x, source.values[x]) for x, _ in filled.tiles())
            )
            attributes = without_gaps(source.attributes)
            write_array_in_parts(filled.shape, dtype, parts, output, attributes=attributes)
    return Filling(source, filled, output)
