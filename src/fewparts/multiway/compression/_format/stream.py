"""A tile's two byte streams: one that LZMA shortens, and one of bits that nothing could.

An integer is a token, which is about twice its bit length, then its lower bits and its sign.
Tokens are written in unary, one level at a time and eight to a byte. On such bytes LZMA comes
close to the entropy, which it misses by a tenth when given a byte for each integer.
"""

import lzma
import math
import struct
from typing import Any

import numpy as np

#: Writers stay below 2**53, which float64 holds exactly; readers refuse what int64 might not.
_MOST_BITS = 60
_FILTERS = [{"id": lzma.FILTER_LZMA2, "dict_size": 2**20, "lc": 0, "lp": 0, "pb": 0}]
_LENGTH = struct.Struct("<I")
_PIECE = 2**17


class Writer:
    def __init__(self) -> None:
        self._coded, self._raw = bytearray(), bytearray()

    def put(self, data: bytes) -> None:
        self._coded += data

    def plain(self, data: bytes) -> None:
        self._raw += data

    def numbers(self, form: str, *values: Any) -> None:
        self.put(struct.pack("<" + form, *values))

    def flags(self, flags: np.ndarray) -> None:
        self.put(np.packbits(flags).tobytes())

    def integers(self, values: np.ndarray) -> None:
        """Any number of them, which the reader must know."""
        values = values.ravel()
        if not values.size:
            return
        sample = np.abs(values[:: values.size // 4096 + 1])
        shift = max(int(np.quantile(sample, 0.25)).bit_length() - 2, 0)
        self.numbers("B", shift)
        if not shift:  # most are zero, and need no further work
            self.flags(values != 0)
            values = values[values != 0]
        magnitudes = np.abs(values)
        n_low = (np.maximum(np.frexp(magnitudes >> shift)[1] - 2, 0) + shift).astype(np.uint8)
        tokens = (magnitudes >> n_low).astype(np.uint8) + 2 * (n_low - shift)
        level = int(not shift)
        while tokens.size:
            self.flags(tokens > level)
            tokens, level = tokens[tokens > level], level + 1
        self._raw += np.packbits(values < 0).tobytes()
        for bit in range(n_low.max(initial=0)):
            if bit >= shift:
                magnitudes, n_low = magnitudes[n_low > bit], n_low[n_low > bit]
            self._raw += np.packbits(magnitudes & (1 << bit) != 0).tobytes()

    def finish(self, limit: float = math.inf) -> bytes | None:
        """The bytes, or None as soon as there are sure to be more than `limit`."""
        encoder, coded = lzma.LZMACompressor(lzma.FORMAT_RAW, filters=_FILTERS), bytearray()
        for start in range(0, len(self._coded), _PIECE):
            coded += encoder.compress(self._coded[start : start + _PIECE])
            if len(coded) > limit:
                return None
        coded += encoder.flush()
        data = _LENGTH.pack(len(coded)) + coded + self._raw
        return data if len(data) <= limit else None


class Reader:
    """Undoes a `Writer`, call for call. It unpacks only as much as it is asked for."""

    def __init__(self, data: bytes) -> None:
        end = _LENGTH.size + _LENGTH.unpack_from(data)[0]
        self._unread, self._raw = data[_LENGTH.size : end], memoryview(data)[end:]
        self._decoder = lzma.LZMADecompressor(lzma.FORMAT_RAW, filters=_FILTERS)

    def take(self, n_bytes: int) -> bytes:
        data, self._unread = self._decoder.decompress(self._unread, n_bytes), b""
        require(len(data) == n_bytes)
        return data

    def plain(self, n_bytes: int) -> bytes:
        data, self._raw = self._raw[:n_bytes], self._raw[n_bytes:]
        require(len(data) == n_bytes)
        return bytes(data)

    def numbers(self, form: str) -> tuple[Any, ...]:
        return struct.unpack("<" + form, self.take(struct.calcsize("<" + form)))

    def flags(self, count: int) -> np.ndarray:
        return _unpacked(self.take(-(-count // 8)), count)

    def integers(self, count: int) -> np.ndarray:
        values = np.zeros(count, np.int64)
        if not count:
            return values
        (shift,) = self.numbers("B")
        places = slice(None) if shift else self.flags(count)
        level = int(not shift)
        tokens = np.full(len(values[places]), level, np.uint8)
        rising = np.arange(len(tokens))
        while rising.size:
            require(level // 2 + 1 + shift <= _MOST_BITS)
            rising, level = rising[self.flags(len(rising))], level + 1
            tokens[rising] = level
        n_extra = np.maximum(tokens // 2, 1) - 1
        magnitudes = (tokens - 2 * n_extra).astype(np.int64) << (n_extra + shift)
        negative, longer = self._raw_flags(len(tokens)), np.arange(len(tokens))
        for bit in range(int(n_extra.max(initial=0)) + shift):
            if bit >= shift:
                longer = longer[n_extra[longer] > bit - shift]
            magnitudes[longer[self._raw_flags(len(longer))]] |= 1 << bit
        values[places] = np.negative(magnitudes, where=negative, out=magnitudes)
        return values

    def rows(self, n_rows: int, width: int) -> np.ndarray:
        sizes, rows = self.integers(n_rows), np.zeros((n_rows, width), np.int64)
        require(0 <= sizes.min(initial=0) <= sizes.max(initial=0) < 128)
        values = self.integers(int(np.count_nonzero(sizes)) * width)
        for members in _by_size(sizes):
            columns, values = np.split(values, [len(members) * width])
            rows[members] = columns.reshape(width, len(members)).T
        return rows

    def finish(self) -> None:
        """Check that nothing is left over."""
        require(self._decoder.eof or not self._decoder.decompress(self._unread, 1))
        require(self._decoder.eof and not self._raw)

    def _raw_flags(self, count: int) -> np.ndarray:
        return _unpacked(self.plain(-(-count // 8)), count)


def require(condition: object) -> None:
    if not condition:
        raise ValueError("the compressed data contradicts itself")


def _unpacked(data: bytes | memoryview, count: int) -> np.ndarray:
    return np.unpackbits(np.frombuffer(data, np.uint8), count=count).view(bool)


def _by_size(sizes: np.ndarray) -> list[np.ndarray]:
    """The rows of each size but 0, largest first."""
    return [np.flatnonzero(sizes == size) for size in np.unique(sizes)[::-1] if size]
