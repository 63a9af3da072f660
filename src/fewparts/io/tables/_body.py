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

SUMMARY = re.compile(
    r"(?i)(((grand |sub)?totals?|sum|mean|avg)|median|sd|std|stdev|std\.? dev\.?) ?:?"
)
_SENTENCE = re.compile(r"[^\W\d]{2}:? [^\W\d]|\w: ")


def read_body(table: Table, header: Header, texts: Collection[int], *, pads: bool = False) -> Rows:
    """The columns `texts` stay as typed. If it `pads`, a row may lack its last cells."""
    texts = sorted({*(j for j in texts if j < header.width), *header.worded})
    parts, skipped, lone = list[Rows](), list[int](), dict[int, tuple[int, str]]()

    def matrices() -> Iterator[np.ndarray]:
        n_rows = 0
        for chunk in table.chunks(header.start, header.width, texts, header.decimal):
            X, words = chunk.values, Words()
            if chunk.words:
                words = Words(*np.nonzero(np.isinf(X)), text_array(chunk.words))
                X[words.rows, words.columns] = np.nan
            part = Rows(table.source, Blocks.of(X), chunk.numbers, None, chunk.texts, words)
            if not table.names:  # in which case a row without a value is a sample
                part = part.taken(_are_samples(chunk, words, header, table, pads, skipped, lone))
            parts.append(
                replace(
                    part,
                    values=Blocks.of(np.empty((0, 0))),
                    words=part.words._replace(rows=part.words.rows + n_rows),
                )
            )
            n_rows += len(part)
            yield part.values.read(0)

    values = Blocks.of(*held_or_mapped(matrices(), 2**24 if table.source.in_batches else np.inf))
    numbers, words = (
        np.concatenate([x.numbers for x in parts]),
        Words.joined([x.words for x in parts]),
    )
    typed = {j: np.concatenate([part.texts[j] for part in parts]) for j in texts}
    rows = Rows(table.source, values, numbers, header.names, typed, words, decimal=header.decimal)
    rows = replace(rows, **table.fields)
    parts.clear()
    if not len(rows):
        raise table.source.error("it has no rows of numbers; export it again with its samples")
    is_remark = _find_captions(rows, lone)
    is_remark[~is_remark] = _find_totals(rows.taken(~is_remark))
    is_remark &= not is_remark.all()
    skipped += [n for n in header.above if not header.line or n != header.line.number]
    skipped += rows.numbers[is_remark].tolist()
    rows, notes = rows.taken(~is_remark), list(table.notes)
    if not table.names:
        notes.append(f"header in row {header.line.number}" if header.line else "no header")
    if skipped:
        places = listing((f"row {number}" for number in sorted(skipped)), 5)
        notes.append(f"skipped {places} (titles, comments, units or totals)")
    # They shift the samples' numbers, and may be samples that lack every value.
    first, last = rows.numbers[[0, -1]]
    n_empty = last - first + 1 - len(rows) - sum(first < n < last for n in skipped)
    if n_empty > 0 and not table.names:
        notes.append(f"ignored {count(n_empty, 'empty row')} between samples")
    return replace(rows, notes=notes)


def _are_samples(
    chunk: Chunk,
    words: Words,
    header: Header,
    table: Table,
    pads: bool,
    skipped: list[int],
    lone: dict[int, tuple[int, str]],
) -> np.ndarray:
    """Notes the rows that are `skipped`, and the column and the text of those with a `lone` cell."""
    X, texts, names = chunk.values, chunk.texts, header.line.cells if header.line else []
    # Only a row that shows a sign of being no sample is looked at cell by cell.
    is_odd = np.isnan(X[:, next((j for j in range(header.width) if j not in texts), 0)])
    is_odd[is_odd] = np.isnan(X[is_odd]).all(axis=1)
    is_odd[words.rows[words.columns == 0]] = True
    is_odd |= chunk.widths is not None and (chunk.widths < header.least) | (
        chunk.widths > header.width
    )
    is_odd |= 0 in texts and np.strings.startswith(texts[0], "#")
    for j, name in enumerate(names[: max(texts, default=0) + 1]):
        is_odd |= bool(name) and j in texts and texts[j] == name
    is_kept = np.ones(len(X), bool)
    for i in np.flatnonzero(is_odd):
        row, number = chunk.cells(i), int(chunk.numbers[i])
        own = list(filter(None, row))
        is_short = len(row) < header.least and not (pads and table.delimiter != " ")
        if not own or (
            (header.has_comments and COMMENT.match(row[0]))
            or (own == list(filter(None, names)) and any(map(is_word, own)))  # of joined files
            or (len(row) == 1 < header.least and _SENTENCE.search(row[0]))
        ):
            is_kept[i] = False
            skipped += [number] * bool(own)
        elif is_short or filled(row) > header.width:
            others = "the header has" if names else "other rows have"
            raise table.source.error(
                f"row {number} has {count(len(row), 'cell')} where {others} {header.least}; "
                f"give every row the same columns, or check {option('header')} and {option('delimiter')}"
            )
        elif len(own) == 1 < header.least and is_word(own[0]):
            lone[number] = row.index(own[0]), own[0]
    return is_kept


def _find_captions(rows: Rows, lone: dict[int, tuple[int, str]]) -> np.ndarray:
    """Rows such as "Source: our lab,,", whose only cell would pass for a new class or an id."""
    is_lone, captions = np.isin(rows.numbers, list(lone)), []
    for j in {j for j, _ in lone.values()}:
        others = list(filter(None, rows.texts[j][~is_lone].tolist())) if j in rows.texts else []
        known, is_spaced = set(others), any(" " in cell for cell in others)
        own = {number: cell for number, (k, cell) in lone.items() if k == j and cell not in known}
        captions += [
            n for n, x in own.items() if len(known) < len(others) or (" " in x and not is_spaced)
        ]
    return np.isin(rows.numbers, captions)


def _find_totals(rows: Rows) -> np.ndarray:
    """A name that other rows share is a class, except Subtotal and Grand total."""
    is_total = np.zeros(len(rows), bool)
    columns = [(np.arange(len(rows)), cells) for cells in rows.texts.values()]
    for places, cells in [*columns, (rows.words.rows, rows.words.texts)]:
        close = (np.strings.find(cells, "otal") > 0) | (np.strings.find(cells, "OTAL") > 0)
        places, names = places[close], np.strings.lower(cells[close])
        is_total[places[np.isin(names, ["subtotal", "grand total"])]] = True
        called_total = places[np.isin(names, ["total", "totals"])]
        is_total[called_total] |= len(called_total) == 1

    def names_of(row: int) -> tuple[list[str], bool]:
        """A row's texts that no row above has, and whether it has others too."""
        own = [
            (str(x[row]), bool((x[:row] == x[row]).any())) for x in rows.texts.values() if x[row]
        ]
        words = rows.words.texts[rows.words.rows == row].tolist()
        return [text for text, is_old in own if not is_old] + words, any(old for _, old in own)

    end = len(rows) - 1
    while end > 0 and (found := list(filter(None, map(SUMMARY.fullmatch, names_of(end)[0])))):
        # Initials and short class names, such as SD, count only under another summary.
        if not found[0][2] and not any(map(SUMMARY.fullmatch, names_of(end - 1)[0])):
            break
        is_total[end], end = True, end - 1
    if end >= 3 and not (last := names_of(end))[1]:
        is_average = "average" in map(str.lower, last[0])
        is_total[end] |= _sums_up(
            rows.values.taken(~is_total | (np.arange(len(rows)) == end)), is_average
        )
    return is_total


@np.errstate(over="ignore", invalid="ignore")
def _sums_up(X: Blocks, is_average: bool) -> bool:
    """Whether the last row is the sum, or the average, of those above."""
    row = X[-1:][0]
    known, row = np.flatnonzero(~np.isnan(row)), row[~np.isnan(row)]
    for some in (slice(2), slice(None)):  # a few columns rule out nearly every last row
        parts = (
            (np.nansum(x, axis=0), (~np.isnan(x)).sum(axis=0), np.count_nonzero(x, axis=0))
            for _, x in X.columns(known[some])
        )
        totals, n_known, n_nonzero = np.sum(list(parts), axis=0) - [
            row[some],
            row[some] * 0 + 1,
            row[some] != 0,
        ]
        expected = totals / np.maximum(n_known, 1) if is_average else totals
        if not np.allclose(row[some], expected, *((0.01, 0.005) if is_average else (1e-6, 0))):
            return False
    # Small counts add up by chance, as in rows of zeros and ones.
    return bool(len(known)) and (is_average or np.count_nonzero(n_nonzero > 2) > 1)
