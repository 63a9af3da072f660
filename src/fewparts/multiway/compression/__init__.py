"""Lossy compression of arrays, to a guaranteed error or a guaranteed size."""

from fewparts.multiway.compression._compress import compress
from fewparts.multiway.compression._compressed import Compressed
from fewparts.multiway.compression._format.header import METHODS
