"""Finding images that look like a given one."""

from fewparts.retrieval._images import grey_stack, thumbnails
from fewparts.retrieval._index import BASES, ImageIndex
