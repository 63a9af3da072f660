"""Leave the middle of a long text table to pandas, block by block, without a loop over its rows."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from fewparts.core.errors import InputError
from fewparts.core.threads import thread_count
from fewparts.io._blocks import CsvBlock
from fewparts.io._bulk_rows import N_FIRST_ROWS, N_LAST_ROWS, Irregular
from fewparts.io._decode import Bytes, Decoded
from fewparts.io._samples import Request
from fewparts.io._text import Text, split_rows, to_text

_LEAST_BYTES = 2**18
_BLOCK_BYTES = 2**23
_LEAST_BLOCK_ROWS = 1000  # pandas pays for every column again in each block
_CACHED_BYTES = 2**18
_MOST_THREADS = 4


def abridge(source: Decoded, request: Request, block_bytes: int | None = None) -> Text | None:
    """The two ends of a long table as rows, with the rest as its middle."""
    data, start, stop = source.data, 0, len(source.data)
    if stop < _LEAST_BYTES:
        return None
    for _ in range(N_FIRST_ROWS):
        start = data.find(b"\n", start) + 1 or stop
    for _ in range(N_LAST_ROWS):
        stop = data.rfind(b"\n", 0, max(stop - 1, 0)) + 1
    if stop < 6 * start:  # the ends would be much of the table
        return None
    first = source.lines(0, start)
    try:
        text = to_text(first, request)
        last = list(split_rows(source.lines(stop).lines, text.delimiter, request))
    except InputError:  # the cut may lie inside a quotation
        return None
    after = len(first.lines) - 1 - sum(row.text.count("\n") for row in text.rows)
    size = max(block_bytes or _BLOCK_BYTES, _LEAST_BLOCK_ROWS * start // N_FIRST_ROWS)
    blocks = []
    while start < stop:
        blocks.append(slice(start, start := data.find(b"\n", start + size, stop) + 1 or stop))
    views = [memoryview(data)[block] for block in blocks]
    lengths = _in_threads(lambda view: _count(view, "\n"), views)
    middle = _TextBulk(data, blocks, lengths, text.delimiter, request, after, sum(lengths))
    last = [row._replace(number=row.number + after + middle.n_rows) for row in last]
    return replace(text, rows=text.rows + last, middle=middle, accented=source.first_accented())


class Piece(NamedTuple):
    """A stretch of a table between the table's two ends, and the rows that are its own."""

    abridged: Text | None
    whole: Callable[[], Text]
    first: int
    last: float


def in_pieces(text: Text, n_bytes: int) -> list[Piece] | None:
    """Of about `n_bytes` each; None if a cut would fall inside a quotation."""
    middle = text.middle
    assert isinstance(middle, _TextBulk)
    try:
        counts = [_count_rows(middle, block) for block in middle.blocks]
    except InputError:
        return None
    top = [row for row in text.rows if row.number <= middle.after]
    shift = sum(counts) - middle.n_rows
    end = [row._replace(number=row.number + shift) for row in text.rows[len(top) :]]
    text = replace(text, rows=top + end)

    def whole(part: _TextBulk) -> Text:
        lines = Decoded(part.data, None).lines(part.blocks[0].start, part.blocks[-1].stop).lines
        rows = split_rows(lines, text.delimiter, part.request)
        rows = (row._replace(number=row.number + part.after) for row in rows)
        return replace(text, rows=[*top, *rows, *end], middle=None)

    pieces, after = [], middle.after
    step = max(round(n_bytes / (middle.blocks[0].stop - middle.blocks[0].start)), 1)
    for start in range(0, len(middle.blocks), step):
        blocks, lengths = middle.blocks[start : start + step], middle.lengths[start : start + step]
        part = replace(middle, blocks=blocks, lengths=lengths, after=after, n_rows=sum(lengths))
        own = counts[start : start + step]
        first, after = after + 1 if start else 0, after + sum(own)
        last = after if start + step < len(middle.blocks) else math.inf
        abridged = replace(text, middle=part) if own == lengths else None
        pieces.append(Piece(abridged, partial(whole, part), first, last))
    return pieces


def _count_rows(middle: "_TextBulk", block: slice) -> int:
    """A quotation may join lines, and a lone carriage return ends one."""
    data = middle.data[block]
    codes = np.frombuffer(data, np.uint8)
    ends, quotes, returns = (np.flatnonzero(codes == mark) for mark in b'\n"\r')
    if not (np.searchsorted(quotes, ends) % 2).any() and (codes[returns + 1] == ord("\n")).all():
        return len(ends)
    lines = Decoded(data, None).lines().lines[:-1]
    rows = split_rows(lines, middle.delimiter, middle.request)
    return len(lines) - sum(row.text.count("\n") for row in rows)


def _in_threads(work: Callable[..., Any], *arguments: Sequence[Any]) -> list[Any]:
    # Once a block has raised, those that have not started are cancelled.
    with ThreadPoolExecutor(min(thread_count(None), _MOST_THREADS)) as pool:
        return list(pool.map(work, *arguments))


def _count(data: bytes | memoryview, character: str) -> int:
    """As `bytes.count`, several times as fast."""
    codes = np.frombuffer(data, np.uint8)
    pieces = (codes[start : start + _CACHED_BYTES] for start in range(0, len(codes), _CACHED_BYTES))
    return sum(int(np.count_nonzero(piece == ord(character))) for piece in pieces)


@dataclass
class _TextBulk:
    data: Bytes
    blocks: list[slice]
    lengths: list[int]  # of the blocks, in lines
    delimiter: str
    request: Request
    after: int
    n_rows: int

    def contains(self, text: str) -> bool:
        return self.data.find(text.encode(), self.blocks[0].start, self.blocks[-1].stop) >= 0

    def read_into(
        self, X: np.ndarray, features: Sequence[int], texts: Sequence[int], width: int, decimal: str
    ) -> dict[int, np.ndarray]:
        def read(span: slice, out: np.ndarray) -> list[np.ndarray]:
            data = self.data[span]
            if b"#" in data and (data.startswith(b"#") or b"\n#" in data):
                raise Irregular  # perhaps a comment
            block = CsvBlock(
                data, r"\s+" if self.delimiter == " " else self.delimiter, self.request
            )
            try:
                cells, may_be_short = block.read_into(out, features, texts, width, decimal)
            except (ValueError, OverflowError):
                raise Irregular from None
            self._check_widths(data, may_be_short, width)
            return cells

        outs = np.split(X, list(accumulate(self.lengths[:-1])))
        parts = _in_threads(read, self.blocks, outs)
        return dict(zip(texts, map(np.concatenate, zip(*parts, strict=True)), strict=True))

    def _check_widths(self, data: bytes, may_be_short: np.ndarray, width: int) -> None:
        """pandas refuses a long row, but pads a short one with missing values."""
        if not may_be_short.any():
            return
        if self.delimiter != " " and b'"' not in data:
            is_regular = _count(data, self.delimiter) == len(may_be_short) * (width - 1)
        else:
            lines = Decoded(data, None).lines().lines
            doubtful = [lines[i] for i in np.flatnonzero(may_be_short)]
            rows = split_rows(doubtful, self.delimiter, self.request)
            is_regular = all(row.width == width for row in rows)
        if not is_regular:
            raise Irregular
