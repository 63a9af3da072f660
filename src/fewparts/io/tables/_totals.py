"""Find the rows of a table that sum up other rows."""

import re

import numpy as np

from fewparts.io._blocks import Blocks
from fewparts.io._rows import Rows

SUMMARY = re.compile(
    r"(?i)(((grand |sub)?totals?|sum|mean|avg)|median|sd|std|stdev|std\.? dev\.?) ?:?"
)


def find_totals(rows: Rows) -> np.ndarray:
    """A mask. A name that other rows share is a class, except Subtotal and Grand total."""
    is_total, everything = np.zeros(len(rows), bool), np.arange(len(rows))
    columns = [(everything, cells) for cells in rows.texts.values()]
    for places, cells in [*columns, (rows.words.rows, rows.words.texts)]:
        close = np.isin(_initials(cells), _initials(np.array(["total", "subtotal", "grand"])))
        places, names = places[close], np.strings.lower(cells[close])
        is_total[places[np.isin(names, ["subtotal", "grand total"])]] = True
        called_total = places[np.isin(names, ["total", "totals"])]
        is_total[called_total] |= len(called_total) == 1
    end = len(rows) - 1
    while end > 0 and (found := _summaries(rows, end)):
        # Initials and short class names, such as SD, count only under another summary.
        if not found[0][2] and not _summaries(rows, end - 1):
            break
        is_total[end], end = True, end - 1
    new, has_old = _texts_of(rows, end)
    if end >= 3 and not has_old:
        X = rows.values.taken(~is_total | (everything == end))
        is_total[end] |= _sums_up(X, is_average="average" in map(str.lower, new))
    return is_total


def _initials(cells: np.ndarray) -> np.ndarray:
    """The first two letters in lower case, as a number, which is quick to compare."""
    return cells.astype("U2").view(np.uint64) | np.uint64(0x20_0000_0020)


def _texts_of(rows: Rows, row: int) -> tuple[list[str], bool]:
    """Those that no row above has, and whether it has others too."""
    own = [(str(x[row]), x[row] in x[:row]) for x in rows.texts.values() if x[row]]
    new = [text for text, is_old in own if not is_old]
    return new + rows.words.texts[rows.words.rows == row].tolist(), len(new) < len(own)


def _summaries(rows: Rows, row: int) -> list[re.Match[str]]:
    return list(filter(None, map(SUMMARY.fullmatch, _texts_of(rows, row)[0])))


@np.errstate(over="ignore", invalid="ignore")
def _sums_up(X: Blocks, is_average: bool) -> bool:
    """Whether the last row is the sum, or the average, of those above."""
    last, above = X[-1:][0], X.taken(np.arange(X.shape[0]) < X.shape[0] - 1)
    known = np.flatnonzero(~np.isnan(last))
    for some in (known[:2], known):  # a few columns rule out nearly every last row
        blocks = (block for _, block in above.columns(some))
        tallies = [(np.nansum(x, 0), np.isfinite(x).sum(0), (x != 0).sum(0)) for x in blocks]
        totals, n_known, n_nonzero = (
            np.sum(tallies, axis=0) if tallies else np.zeros((3, len(some)))
        )
        expected = totals / np.maximum(n_known, 1) if is_average else totals
        if not np.allclose(last[some], expected, *((0.01, 0.005) if is_average else (1e-6, 0))):
            return False
    # Small counts add up by chance, as in rows of zeros and ones.
    return bool(len(known) and (is_average or np.count_nonzero(n_nonzero > 2) > 1))
