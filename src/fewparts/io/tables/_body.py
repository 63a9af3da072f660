"""Turn a table's chunks into `Rows`, without what is there for the reader: remarks and totals."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from fewparts.core.options import option
from fewparts.core.text import count, listing
from fewparts.io._blocks import Blocks, held_or_mapped
from fewparts.io._cells import is_word, text_array
from fewparts.io._rows import Rows, Words
from fewparts.io.tables._header import COMMENT, Header, filled
from fewparts.io.tables._table import Chunk, Table
from fewparts.io.tables._totals import find_totals

_SENTENCE = re.compile(r"[^\W\d]{2}:? [^\W\d]|\w: ")
_HELD_BYTES = 2**24  # of a table that is read in batches


def read_body(table: Table, header: Header, texts: Collection[int], *, pads: bool = False) -> Rows:
    """The columns `texts` stay as typed. If it `pads`, a row may lack its last cells."""
    texts = sorted({*(j for j in texts if j < header.width), *header.worded})
    remarks, source = _Remarks(table, header, pads), table.source
    words = list[Words]()

    def arrays() -> Iterator[np.ndarray]:
        n_rows = 0
        for chunk in table.chunks(header.start, header.width, texts, header.decimal):
            X, own = chunk.values, Words()
            if chunk.words:
                rows, columns = np.nonzero(np.isinf(X))
                X[rows, columns], own = np.nan, Words(rows, columns, text_array(chunk.words))
            part = Rows(source, Blocks.of(X), chunk.numbers, None, chunk.texts, own)
            part = part if table.names else part.taken(remarks.are_samples(chunk, own))
            words.append(part.words._replace(rows=part.words.rows + n_rows))
            n_rows += len(part)
            yield from (part.values.read(0), part.numbers, *(part.texts[j] for j in texts))

    parts = held_or_mapped(arrays(), _HELD_BYTES if source.in_batches else np.inf)
    values, numbers, *typed = (parts[k :: len(texts) + 2] for k in range(len(texts) + 2))
    if not (X := Blocks.of(*values)).shape[0]:
        raise source.error("it has no rows of numbers; export it again with its samples")
    cells = dict(zip(texts, map(np.concatenate, typed), strict=True))
    rows = Rows(source, X, np.concatenate(numbers), header.names, cells, Words.joined(words))
    is_remark = remarks.are_captions(rows)
    is_remark[~is_remark] = find_totals(rows.taken(~is_remark)) if not is_remark.all() else False
    is_remark &= not is_remark.all()
    remarks.skipped += rows.numbers[is_remark].tolist()
    rows = rows.taken(~is_remark)
    return replace(rows, notes=remarks.notes(rows), decimal=header.decimal, **table.fields)


class _Remarks:
    """The rows that are no samples."""

    def __init__(self, table: Table, header: Header, pads: bool) -> None:
        self.table, self.header, self.pads = table, header, pads and table.delimiter != " "
        self.names = header.line.cells if header.line else []
        self.skipped = [n for n, _ in header.above if not header.line or n != header.line.number]
        self.lone: dict[int, tuple[int, str]] = {}  # by the row's number, its only column and cell

    def are_samples(self, chunk: Chunk, words: Words) -> np.ndarray:
        """Only a row that shows a sign of being none is looked at cell by cell."""
        X, texts, header = chunk.values, chunk.texts, self.header
        is_odd = np.isnan(X[:, next((j for j in range(header.width) if j not in texts), 0)])
        is_odd[is_odd] = np.isnan(X[is_odd]).all(axis=1)
        is_odd[words.rows[words.columns == 0]] = True
        if chunk.widths is not None:
            is_odd |= (chunk.widths < header.least) | (chunk.widths > header.width)
        if 0 in texts:
            is_odd |= np.strings.startswith(texts[0], "#")
        for j in [j for j in texts if any(self.names[j : j + 1])][:1]:
            is_odd |= texts[j] == self.names[j]
        is_kept = np.ones(len(X), bool)
        for i in np.flatnonzero(is_odd).tolist():
            is_kept[i] = self._is_sample(chunk.cells(i), int(chunk.numbers[i]))
        return is_kept

    def _is_sample(self, row: list[str], number: int) -> bool:
        own, header = list(filter(None, row)), self.header
        if not own:
            return False
        is_header = own == list(filter(None, self.names)) and any(map(is_word, own))  # files joined
        is_sentence = len(row) == 1 < header.least and _SENTENCE.search(row[0])
        if is_header or is_sentence or (header.has_comments and COMMENT.match(row[0])):
            self.skipped.append(number)
            return False
        if (len(row) < header.least and not self.pads) or filled(row) > header.width:
            others = "the header has" if self.names else "other rows have"
            raise self.table.source.error(
                f"row {number} has {count(len(row), 'cell')} where {others} {header.least}; give "
                f"every row the same columns, or check {option('header')} and {option('delimiter')}"
            )
        if len(own) == 1 < header.least and is_word(own[0]):
            self.lone[number] = row.index(own[0]), own[0]
        return True

    def are_captions(self, rows: Rows) -> np.ndarray:
        """Rows such as "Source: our lab,,", whose only cell would pass for a new class or an id."""
        is_lone, captions = np.isin(rows.numbers, list(self.lone)), []
        for j in {j for j, _ in self.lone.values()}:
            others = list(filter(None, rows.texts[j][~is_lone].tolist())) if j in rows.texts else []
            known, is_spaced = set(others), any(" " in cell for cell in others)
            for number, (k, cell) in self.lone.items():
                stands_out = len(known) < len(others) or (" " in cell and not is_spaced)
                captions += [number] if k == j and cell not in known and stands_out else []
        return np.isin(rows.numbers, captions)

    def notes(self, rows: Rows) -> list[str]:
        notes, line, (first, last) = list(self.table.notes), self.header.line, rows.numbers[[0, -1]]
        if not self.table.names:
            notes.append(f"header in row {line.number}" if line else "no header")
        if places := listing((f"row {number}" for number in sorted(self.skipped)), 5):
            notes.append(f"skipped {places} (titles, comments, units or totals)")
        # They shift the samples' numbers, and may be samples that lack every value.
        n_empty = last - first + 1 - len(rows) - sum(first < n < last for n in self.skipped)
        if n_empty and not self.table.names:
            notes.append(f"ignored {count(n_empty, 'empty row')} between samples")
        return notes
