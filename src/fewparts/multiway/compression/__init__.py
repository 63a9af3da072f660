"""Lossy compression of arrays, to a guaranteed error or a guaranteed size."""

from fewparts.multiway.compression._compress import METHODS, check_goal, compress
from fewparts.multiway.compression._compressed import Compressed, from_saved, split_attributes
