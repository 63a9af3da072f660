"""Read samples, bags, arrays and genotypes as people keep them, and write results safely."""

from fewparts.core.genotypes import Genotypes, Variants
from fewparts.io._array import Array, read_array
from fewparts.io._genotypes._read import genotype_files, holds_genotypes, read_genotypes
from fewparts.io._labels import as_text
from fewparts.io._numpy import open_member, read_header
from fewparts.io._read import describe_variables, read_bags, read_batches, read_data, read_samples
from fewparts.io._sample_table import SampleTable, as_numbers, read_sample_table
from fewparts.io._samples import Bags, Layout, NoLabels, Samples, taken
from fewparts.io._unlabelled import refuse_likely_labels
from fewparts.io._write import StrPath, atomic_write, check_output, check_outputs, csv_text
from fewparts.io._write_array import check_array_name, write_array, write_array_in_parts

__all__ = [
    "Array",
    "Bags",
    "Genotypes",
    "Layout",
    "NoLabels",
    "SampleTable",
    "Samples",
    "StrPath",
    "Variants",
    "as_numbers",
    "as_text",
    "atomic_write",
    "check_array_name",
    "check_output",
    "check_outputs",
    "csv_text",
    "describe_variables",
    "genotype_files",
    "holds_genotypes",
    "open_member",
    "read_array",
    "read_bags",
    "read_batches",
    "read_data",
    "read_genotypes",
    "read_header",
    "read_sample_table",
    "read_samples",
    "refuse_likely_labels",
    "taken",
    "write_array",
    "write_array_in_parts",
]
