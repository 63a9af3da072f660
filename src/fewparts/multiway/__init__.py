"""Many-way arrays as a few low-order terms."""

from fewparts.multiway._checks import as_array, check_axes
