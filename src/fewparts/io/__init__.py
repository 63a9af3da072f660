"""Read samples and bags from the files people keep them in, and write results safely."""

from fewparts.io._bags._assemble import Bags
from fewparts.io._read import describe_variables, read_bags, read_data, read_samples
from fewparts.io._samples import Layout, Samples
from fewparts.io._write import atomic_write, check_output, csv_text

__all__ = [
    "Bags",
    "Layout",
    "Samples",
    "atomic_write",
    "check_output",
    "csv_text",
    "describe_variables",
    "read_bags",
    "read_data",
    "read_samples",
]
