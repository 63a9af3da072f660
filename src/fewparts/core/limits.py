"""Sizes past which a file is refused before it is unpacked. They lie well above real use."""

from fewparts.core.errors import InputError

MOST_PIXELS = 170_000_000  # of one image, all its pages together
#: Any file may unpack to this many bytes, and beyond it to `MOST_EXPANSION` times its own size.
FREELY_UNPACKED = 2**30
MOST_EXPANSION = 100


def most_unpacked(n_stored: int, expansion: int = MOST_EXPANSION) -> int:
    """The bytes that a file of `n_stored` bytes may unpack to."""
    return max(FREELY_UNPACKED, expansion * n_stored)


def check_unpacked(
    n_bytes: int, n_stored: int, name: object, expansion: int = MOST_EXPANSION
) -> None:
    if n_bytes > (most := most_unpacked(n_stored, expansion)):
        raise InputError(
            f"{name}: it unpacks to over {most / 1e9:.1f} GB, and over "
            f"{expansion} times its own size; if that is meant, save it uncompressed."
        )


MOST_PAGES = 20_000  # Pillow's time to find them grows with the square of their number


def most_pixels(n_stored: int) -> int:
    """The pixels of all pages, or all images, in files of `n_stored` bytes."""
    return max(MOST_PIXELS, MOST_EXPANSION * n_stored)


def check_memory(n_bytes: int, name: object) -> None:
    """A system may promise memory that it lacks, and then kill the process that uses it."""
    if n_bytes <= FREELY_UNPACKED:
        return
    import psutil

    if n_bytes > (memory := psutil.virtual_memory().total):
        raise InputError(
            f"{name}: it would take {n_bytes / 1e9:,.1f} GB, and this machine has "
            f"{memory / 1e9:,.1f} GB of memory; use a part of it."
        )
