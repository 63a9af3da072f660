"""Cut a long text table into batches, where these add up to what the whole table gives."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from fewparts.io._long_text import Piece, in_pieces
from fewparts.io._rows import Rows
from fewparts.io._samples import Request
from fewparts.io._table import ends_settle_columns, parse_long_table, row_notes
from fewparts.io._table_rows import plain_table
from fewparts.io._totals import Sums


def table_batches(
    request: Request, n_bytes: int, see: Callable[[Rows], None]
) -> Iterator[Rows] | None:
    """A first pass, whose rows go to `see`, settles what no piece can tell by itself."""
    abridged = plain_table(request, n_bytes // 2)
    pieces = abridged and ends_settle_columns(abridged, request) and in_pieces(abridged, n_bytes)
    if not pieces:
        return None
    sums, verdicts, classes = Sums(), set(), set[str]()
    skipped, n_rows, first = set[int](), 0, 0
    for piece in pieces:
        found = parse_long_table(piece.abridged, piece.whole, request)
        last = int(found.numbers[-1])
        # A word such as Total, or a caption, may be a class in another piece. Every piece has the
        # table's last rows, so that only there can all of them be asked.
        verdicts.add((found.layout, found.notes[0], last, *found.set_aside))
        if len(verdicts) > 1 or any(number < last for number in found.set_aside):
            return None
        rows = _own(found, piece, last - 1)
        if len(rows.X):
            see(rows)
            sums.add(rows.X)
            classes.update(np.unique(rows.texts.get("label", ())).tolist())
            n_rows, first = n_rows + len(rows.X), first or int(rows.numbers[0])
            before_last = int(rows.numbers[-1])
        skipped.update(found.skipped)
    end = _taken(found, slice(-1, None))
    words = {role: cells[0] for role, cells in end.texts.items()}
    is_class = words.get("label") and words["label"] in classes
    if not found.set_aside and not is_class and sums.make(end.X[0], words.values()):
        skipped.add(last)
        last = before_last
    else:
        see(end)
        n_rows += 1
    of_piece = row_notes(found.numbers[0], found.numbers[-1], len(found.X), found.skipped)
    notes = [note for note in found.notes if note not in of_piece]
    notes += row_notes(first, last, n_rows, sorted(skipped))
    parsed = (
        _own(parse_long_table(piece.abridged, piece.whole, request), piece, last)
        for piece in pieces
    )
    return (replace(rows, notes=notes) for rows in parsed if len(rows.X))


def _own(rows: Rows, piece: Piece, last: int) -> Rows:
    """Without the table's ends, unless they are this piece's, and only up to row `last`."""
    start, stop = np.searchsorted(rows.numbers, [piece.first, min(piece.last, last) + 1])
    return _taken(rows, slice(start, stop))


def _taken(rows: Rows, which: slice) -> Rows:
    return replace(
        rows,
        X=rows.X[which],
        numbers=rows.numbers[which],
        texts={role: cells[which] for role, cells in rows.texts.items()},
        aside={name: cells[which] for name, cells in rows.aside.items()},
        keys={name: cells[which] for name, cells in rows.keys.items()},
    )
