"""Many-way arrays as a few low-order terms."""

from fewparts.multiway._checks import Where, as_array, as_sliceable, check_axes
from fewparts.multiway._fill import Filled, fill, has_gaps
from fewparts.multiway._tiling import tile_places
