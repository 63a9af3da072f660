"""Sizes past which a file is refused before it is unpacked. They lie well above real use."""

from fewparts.core.errors import InputError

MOST_PIXELS = 170_000_000  # of one image, all its pages together
#: Any file may unpack to this many bytes, and beyond it to `MOST_EXPANSION` times its own size.
FREELY_UNPACKED = 2**30
MOST_EXPANSION = 100


def most_unpacked(n_stored: int) -> int:
    """The bytes that a file of `n_stored` bytes may unpack to."""
    return max(FREELY_UNPACKED, MOST_EXPANSION * n_stored)


def check_unpacked(n_bytes: int, n_stored: int, name: object) -> None:
    if n_bytes > most_unpacked(n_stored):
        raise InputError(
            f"{name}: it unpacks to over {most_unpacked(n_stored) / 1e9:.1f} GB, and over "
            f"{MOST_EXPANSION} times its own size; if that is meant, save it uncompressed."
        )
