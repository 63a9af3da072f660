"""Turn a text file, gzipped or not and in any encoding, into UTF-8."""

import codecs
import gzip
import io
import mmap
import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from fewparts.core.limits import check_unpacked
from fewparts.core.options import option
from fewparts.io._messages import decoding
from fewparts.io._samples import Request

_PIECE = 2**22
_TELLING_BYTES = 2**18
_NO_LETTERS = re.compile(rb'[\s,;"]+')
_CONTROLS = bytes([*range(9), *range(14, 27), *range(28, 32)])  # as in UTF-16, or in no text at all

Bytes = bytes | mmap.mmap


class Lines(NamedTuple):
    lines: list[str]
    code_page: str | None


class Decoded(NamedTuple):
    data: Bytes  # UTF-8
    code_page: str | None  # the file's encoding, if it is a legacy one and makes a difference

    def first_accented(self) -> str:
        """A word by which the user can check the code page."""
        words = _accented_words(_telling_part(self.data)) if self.code_page else []
        return words[0].decode(errors="replace") if words else ""

    def lines(self, start: int = 0, stop: int | None = None) -> Lines:
        text = self.data[start:stop].decode("utf-8-sig", "replace")
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        return Lines(text.split("\n"), self.code_page)


def decode(request: Request) -> Decoded:
    data = _read_bytes(request)
    encoding, telling = request.encoding, _telling_part(data)
    is_ascii = telling.isascii()
    if encoding is None:
        import chardet

        if not is_ascii and not any(control in telling for control in _CONTROLS):
            # Numbers and repeats would outweigh the few words that tell the code pages apart.
            telling = b"\n".join([*_accented_words(telling), b""])
        encoding = chardet.detect(
            telling,
            max_bytes=len(telling) + 1,
            prefer_superset=True,
            # In a short table, the code pages of DOS and old Macs often outscore those of Windows.
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            exclude_encodings=["utf-7"],  # it would turn text such as "+AGE-" into other letters
        )["encoding"]
    decoded = _as_utf8(data, encoding, is_ascii, request) if encoding else None
    if decoded is None or decoded.data.find(b"\0") >= 0:
        raise request.error(
            "it is no text table, workbook, image, Parquet, .mat, .npy, .npz or HDF5 file; "
            f"save it as one of these or, if it is text, give {option('encoding')}"
        )
    return decoded


def _telling_part(data: Bytes) -> bytes:
    """Whole lines around the first accent, which may come last; without any, the start."""
    codes = np.frombuffer(data, np.uint8)
    for start in range(0, len(codes), _PIECE):
        if codes[start : start + _PIECE].max() >= 128:
            end = data.find(b"\n", start + _PIECE) + 1
            return data[data.rfind(b"\n", 0, start) + 1 : end or None]
    return data[: 2**16]


def _accented_words(part: bytes) -> list[bytes]:
    accented = [line for line in part.splitlines() if not line.isascii()]
    lines = accented[: _TELLING_BYTES // len(accented[0]) + 1] if accented else []
    words = (word for line in lines for word in _NO_LETTERS.split(line) if not word.isascii())
    return list(dict.fromkeys(words))


def _as_utf8(data: Bytes, encoding: str, is_ascii: bool, request: Request) -> Decoded:
    try:
        name = codecs.lookup(encoding).name
        if is_ascii and name in ("ascii", "cp1252", "utf-8"):  # spares a large file two copies
            return Decoded(data, None)
        if name.startswith("utf-8") and data.find(codecs.BOM_UTF8, 1) < 0:
            pieces = (data[start : start + _PIECE] for start in range(0, len(data), _PIECE))
            for _ in codecs.iterdecode(pieces, "utf-8"):  # only to check it
                pass
            return Decoded(data, None)
        text = str(data, encoding).replace("\ufeff", "")
    except LookupError:
        problem = f"{option('encoding')} must be a name such as utf-8 or cp1252"
        raise request.error(problem) from None
    except UnicodeError:
        problem = f"it is not {encoding} text; give the right {option('encoding')}"
        raise request.error(problem) from None
    is_legacy = not name.startswith("utf") and not text.isascii()
    return Decoded(text.encode(errors="replace"), name if is_legacy else None)


def _map_or_read(request: Request) -> Bytes:
    with request.path.open("rb") as file:
        if request.path.stat().st_size > _PIECE:
            with suppress(OSError):  # not every file system allows it
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return file.read()


def _read_bytes(request: Request) -> Bytes:
    with decoding(request.given, "table"):
        stored = _map_or_read(request)
        if stored[:2] != b"\x1f\x8b":
            return stored
        # The size that gzip declares may be wrong, so count; keep only what is cheap to keep.
        kept, n_bytes = [], 0
        with gzip.open(io.BytesIO(stored)) as file:
            while piece := file.read(_PIECE):
                n_bytes += len(piece)
                check_unpacked(n_bytes, len(stored), request.given)
                if is_whole := n_bytes <= _PIECE + 20 * len(stored):
                    kept.append(piece)
        return b"".join(kept) if not n_bytes or is_whole else gzip.decompress(stored)
