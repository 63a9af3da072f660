"""Turn a text file, gzipped or not and in any encoding, into UTF-8."""

import codecs
import gzip
import io
import mmap
import re
from contextlib import suppress

import numpy as np

from fewparts.core.limits import check_unpacked
from fewparts.core.options import option
from fewparts.core.text import quoted
from fewparts.io._source import Source, decoding

_PIECE = 2**22
_ACCENTED = re.compile(rb'(?<![^\s,;"])[^\s,;"\x80-\xff]*+[^\s,;"]+')

Bytes = bytes | mmap.mmap


def decode(source: Source) -> tuple[Bytes, list[str]]:
    """With a note on a legacy code page, which a short file cannot prove."""
    import chardet

    data = _read_bytes(source)
    codes, pieces = np.frombuffer(data, np.uint8), range(0, len(data), _PIECE)
    at = next((at for at in pieces if codes[at : at + _PIECE].max() > 127), None)
    # The numbers of a table would outweigh the few words that tell its code page.
    words = [] if at is None else _ACCENTED.findall(data, max(at - 99, 0), at + _PIECE)[:2000]
    sample = (
        data[:4096]
        if b"\0" in data[:4096] or not words
        else b"\n".join([*dict.fromkeys(words), b""])
    )
    era = chardet.EncodingEra.MODERN_WEB  # those of DOS would often outscore those of Windows
    found = chardet.detect(
        sample, prefer_superset=True, encoding_era=era, exclude_encodings=["utf-7"]
    )
    encoding = source.encoding or found["encoding"]
    try:
        name = codecs.lookup(encoding or "utf-8").name
        if encoding and (words or name not in ("ascii", "cp1252", "utf-8")):
            data = str(data, name).replace("\ufeff", "").encode(errors="replace")
    except LookupError:
        raise source.error(f"{option('encoding')} must be a name such as utf-8 or cp1252") from None
    except UnicodeError:
        raise source.error(f"it is not {name} text; give the right {option('encoding')}") from None
    if not encoding or data.find(b"\0") >= 0:
        raise source.error(
            "it is no text table, workbook, image, Parquet, .mat, .npy, .npz or HDF5 file; "
            f"save it as one of these or, if it is text, give {option('encoding')}"
        )
    if data.find(b"\r") >= 0 and re.search(rb"\r(?!\n)", data):
        data = re.sub(rb"\r\n?", b"\n", data)
    if not words or name.startswith("utf"):
        return data, []
    example = quoted(words[0].decode(name, "replace"))
    return data, [f"decoded as {name} (if {example} looks wrong, give {option('encoding')})"]


def read_lines(source: Source) -> tuple[list[str], list[str]]:
    data, notes = decode(source)
    return str(data, "utf-8").replace("\r\n", "\n").split("\n"), notes


def _read_bytes(source: Source) -> Bytes:
    with decoding(source.given, "table"), source.path.open("rb") as file:
        stored: Bytes | None = None
        if source.path.stat().st_size > _PIECE:
            with suppress(OSError):  # not every file system allows it
                stored = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if (stored := stored or file.read())[:2] != b"\x1f\x8b":
            return stored
        with gzip.open(io.BytesIO(stored)) as unpacking:  # the size that it declares may be wrong
            while unpacking.read(_PIECE):
                check_unpacked(unpacking.tell(), len(stored), source.given)
        return gzip.decompress(stored)
