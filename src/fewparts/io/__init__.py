"""Read samples and bags from the files people keep them in, and write results safely."""

from fewparts.io._array import Array, read_array
from fewparts.io._bags._assemble import Bags
from fewparts.io._read import describe_variables, read_bags, read_data, read_samples
from fewparts.io._samples import Layout, Samples
from fewparts.io._write import atomic_write, check_output, csv_text
from fewparts.io._write_array import write_array

__all__ = [
    "Array",
    "Bags",
    "Layout",
    "Samples",
    "atomic_write",
    "check_output",
    "csv_text",
    "describe_variables",
    "read_array",
    "read_bags",
    "read_data",
    "read_samples",
    "write_array",
]
