"""Delimited text. pandas parses it a block at a time; the rows' widths are counted here."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from fewparts.core.options import option
from fewparts.core.threads import thread_count
from fewparts.io import _blocks
from fewparts.io._cells import MISSING, is_number, text_array
from fewparts.io._source import Source
from fewparts.io.tables._decode import Bytes, decode
from fewparts.io.tables._table import Chunk, Line, Table, frame_values

_DELIMITERS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
_MISSING = [*MISSING, *map(str.upper, MISSING), "NaN", "None", "Null"]
_ONE_NUMBER = re.compile(r"[+\-−]?[1-9]\d{0,2}([ ,]\d{3})+([.,]\d+)?")
_TWO_NUMBERS = re.compile(r"(?<![^\s,;|])[\d.,+−-]*\d[\s,;|]+[\d.,+−-]*\d(?![^\s,;|])")
_SHORT_TEXT, _WIDE, _AT_ONCE = 40, 200, 8
# Older versions lose the last digit unless they are told not to.
_IS_OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
_EXACTLY = {"float_precision": "round_trip"} if _IS_OLD_PANDAS else {}


def open_text(source: Source) -> list[Table]:
    data, notes = decode(source)
    names = {name: mark for mark, name in _DELIMITERS.items()} | {"\\t": "\t"}
    mark = names.get(source.delimiter or "", source.delimiter) or _find_delimiter(data)
    if len(mark.encode()) != 1 or mark in '"\r\n':
        raise source.error(f"{option('delimiter')} takes one character, tab or space")
    notes = [
        f"separated by {f'{_DELIMITERS[mark]}s' if mark in _DELIMITERS else repr(mark)}",
        *notes,
    ]
    return [_TextTable(source=source, data=data, delimiter=mark, notes=notes)]


def _find_delimiter(data: Bytes) -> str:
    """The one that splits the most rows alike, and then leaves no numbers run together."""
    lines = re.sub('"[^"]*"', "q", data[: 2**20].decode(errors="replace")).splitlines()
    lines = [line for line in lines if line.strip() and not line.startswith(("# ", "sep="))][:200]
    # Spaces only pad another delimiter, or part the words of a title, unless tabs align them.
    spaced = [line for line in lines if "\t" in line] or lines
    spaced = [line for line in spaced if not re.search("[,;|] ", line)]

    def merit(mark: str) -> tuple[int, bool]:
        forms = [[line.split() for line in spaced]]
        if mark != " ":  # one at the end may or may not stand for a cell
            forms = [[line.rstrip(end).split(mark) for line in lines] for end in ("", mark)]
        tallies = [Counter(map(len, rows)) for rows in forms]
        n_alike = max((max(x.values()) for x in tallies if x[1] < 0.6 * x.total()), default=0)
        cells = (cell.strip() for row in forms[0][-9:] for cell in row[:20] if len(cell) < 999)
        odd = (cell for cell in cells if not (is_number(cell) or _ONE_NUMBER.fullmatch(cell)))
        return n_alike, not any(map(_TWO_NUMBERS.search, odd))

    best = max(_DELIMITERS, key=merit)
    return best if merit(best)[0] else "\t"


@dataclass(kw_only=True)
class _TextTable(Table):
    data: Bytes

    def lines(self) -> Iterator[Line]:
        return (line for _, line in self._records(0) if any(line.cells))

    def chunks(
        self, start: int, width: int, texts: Collection[int], decimal: str
    ) -> Iterator[Chunk]:
        ends = [next(at for at, line in self._records(0) if line.number == start)]
        size = _blocks.BLOCK_BYTES // (4 if self.source.in_batches else 1)
        while (at := ends[-1]) < len(data := self.data):
            stop = data.find(b"\n", at + size) + 1 or len(data)
            if data.find(b'"', at, stop) >= 0 and _count(data, '"', at, stop) % 2:  # within a cell
                stop = data.find(b"\n", max(stop - 1, data.find(b'"', stop, stop + 2**17))) + 1
            ends.append(stop or len(data))
        parse = partial(self._chunk, width, texts, decimal)
        with ThreadPoolExecutor(min(thread_count(None), 4)) as pool:
            for at in range(0, len(ends) - 1, _AT_ONCE):
                for chunk in pool.map(parse, ends[at : at + _AT_ONCE], ends[at + 1 :]):
                    yield chunk._replace(numbers=np.arange(len(chunk.values)) + start)
                    start += len(chunk.values)

    def _records(self, at: int, stop: float = math.inf) -> Iterator[tuple[int, Line]]:
        """From this byte on, with the byte at which each starts."""
        first, end, number = at, at, 1

        def feed() -> Iterator[str]:
            nonlocal end
            while (start := end) < min(stop, len(self.data)):
                end = self.data.find(b"\n", start) + 1 or len(self.data)
                line = self.data[start:end].decode()
                yield line.replace("\t", " ").strip() + "\n" if self.delimiter == " " else line
            if at < end:
                raise csv.Error

        try:
            for cells in csv.reader(feed(), delimiter=self.delimiter, skipinitialspace=True):
                yield at, Line(number, list(map(str.strip, cells)))
                at, number = end, number + 1
        except csv.Error:
            number += sum(1 for _ in self._records(0, first))
            problem = "opens a quotation that does not end, or has an overlong cell; correct it"
            raise self.source.error(f"row {number} {problem}") from None

    def _chunk(
        self, width: int, texts: Collection[int], decimal: str, start: int, stop: int
    ) -> Chunk:
        block, mark = self.data[start:stop], self.delimiter
        rows = cache(lambda: [line.cells for _, line in self._records(start, stop)])
        try:
            chunk = _parse_wide(block, mark, width, texts, decimal) if width > _WIDE else None
            chunk = chunk or _parse(block, mark, width, texts, decimal)
            # pandas refuses a long row, but pads a short one with missing values.
            last = chunk.texts.get(width - 1)
            is_open = np.isnan(chunk.values[:, -1]) if last is None else last == ""
            is_plain = mark != " " and b'"' not in block
            if not is_open.any() or (
                is_plain and _count(block, mark) == len(is_open) * (width - 1)
            ):
                return chunk._replace(cells=lambda i: rows()[i])
        except pd.errors.ParserError:
            rows()  # which names the row, if a quotation is at fault
            chunk = _parse(block, mark, width, texts, decimal, usecols=range(width))
        if len(rows()) != len(chunk.values):
            raise self.source.error("a quotation mark is amiss; remove it, or quote its whole cell")
        return chunk._replace(widths=np.array(list(map(len, rows()))), cells=rows().__getitem__)


def _parse(
    block: bytes, mark: str, width: int, texts: Collection[int], decimal: str, **options: Any
) -> Chunk:
    def read(**types: Any) -> Any:
        return pd.read_csv(
            io.BytesIO(mark.join(["nan"] * width).encode() + b"\n" + block),  # this sets the width
            sep=r"\s+" if mark == " " else mark,
            header=None,
            skipinitialspace=b" " in block and (b'"' in block or f"{mark} ".encode() in block),
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=_MISSING,
            decimal=decimal,
            low_memory=False,
            **_EXACTLY | options | types,
        )

    frame = read(dtype=dict.fromkeys(texts, f"S{_SHORT_TEXT}") or None)  # with no object for each
    typed = {j: _from_bytes(frame[j].to_numpy()[1:]) for j in texts}
    if any(cells is None for cells in typed.values()):
        frame = read(converters=dict.fromkeys(texts, str.encode))  # so that NA stays NA
        typed = {j: _from_objects(frame[j].tolist()[1:]) for j in texts}
    values, words = frame_values(frame, texts, decimal)
    return Chunk(values[1:], words, typed)


def _parse_wide(
    block: bytes, mark: str, width: int, texts: Collection[int], decimal: str
) -> Chunk | None:
    """With the columns between those of text as one long column, since pandas pays for each."""
    start = max((j + 1 for j in texts if 2 * j < width), default=1)
    stop = min((j for j in texts if 2 * j >= width), default=width - 1)
    edges, middles, sign = [], [], mark.encode()
    for row in block.splitlines():
        *first, rest = row.split(sign, start)
        middle, *last = rest.rsplit(sign, width - stop)
        if mark == " " or b'"' in middle or middle.count(sign) != stop - start - 1:
            return None
        edges.append(sign.join([*first, *last]))
        middles += [middle.replace(sign, b"\n"), b"\n"]
    places = {j: j if j < start else j - stop + start for j in texts}
    outer = _parse(b"\n".join(edges), mark, width - stop + start, places.values(), decimal)
    inner = _parse(b"".join(middles), mark, 1, (), decimal)
    if outer.words or len(outer.values) != len(edges):
        return None
    left, right = np.hsplit(outer.values, [start])
    values = np.hstack([left, inner.values.reshape(len(edges), -1), right])
    return Chunk(values, inner.words, {j: outer.texts[k] for j, k in places.items()})


def _count(data: Bytes, character: str, start: int = 0, stop: int | None = None) -> int:
    """As `bytes.count`, several times as fast."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8)[start:stop] == ord(character)))


def _from_bytes(cells: np.ndarray) -> Any:
    """The texts, or None if one may have been cut short."""
    cells = cells.astype(f"S{_SHORT_TEXT}", copy=False)
    if (longest := max(int(np.strings.str_len(cells).max()), 1)) == _SHORT_TEXT:
        return None
    letters = cells.astype(f"S{longest}").view(np.uint8)
    if letters.max() > 127:
        return _from_objects(cells.tolist())
    texts = letters.astype(np.uint32).view(f"U{longest}")
    return np.strings.strip(texts) if ((letters > 0) & (letters <= ord(" "))).any() else texts


def _from_objects(cells: list[bytes]) -> np.ndarray:
    return text_array([cell.decode().strip() if isinstance(cell, bytes) else "" for cell in cells])
