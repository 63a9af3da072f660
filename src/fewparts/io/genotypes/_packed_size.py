"""Files that may be gzipped, and how far they unpack: htslib would hold an endless line."""

import gzip
from typing import BinaryIO

from fewparts.core.limits import check_unpacked, most_unpacked
from fewparts.io._source import Source

_MOST_EXPANSION = 400  # a cohort's rare variants are nearly all "0/0"
_MOST_DEFLATED = 1032  # deflate cannot pack more tightly
_BGZF_START, _BGZF_FIELD = b"\x1f\x8b\x08\x04", b"\x06\x00BC\x02\x00"
_BGZF_HEADER, _MOST_IN_BLOCK = 18, 2**16  # bytes, as BGZF lays down


def check_gzip(source: Source) -> None:
    """Only a file that could pass the limit is unpacked for this, and only up to the limit."""
    n_stored = source.path.stat().st_size
    limit = most_unpacked(n_stored, _MOST_EXPANSION)
    if n_stored * _MOST_DEFLATED <= limit:
        return
    with source.path.open("rb", buffering=0) as file:
        if _has_few_blocks(file, limit // _MOST_IN_BLOCK):
            return
    n_bytes = 0
    with gzip.open(source.path) as stream:
        while part := stream.read(2**20):
            check_unpacked(n_bytes := n_bytes + len(part), n_stored, source.given, _MOST_EXPANSION)


def _has_few_blocks(file: BinaryIO, most: int) -> bool:
    """Whether it is all blocks as bgzip writes them, each of which states its packed length."""
    for _ in range(most):
        if not (header := file.read(_BGZF_HEADER)):
            return True
        length = int.from_bytes(header[16:], "little") + 1
        if (header[:4], header[10:16]) != (_BGZF_START, _BGZF_FIELD) or length <= _BGZF_HEADER:
            return False
        file.seek(length - _BGZF_HEADER, 1)
    return False
