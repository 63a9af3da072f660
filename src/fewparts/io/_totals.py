"""Find the rows of a table that sum up other rows."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewparts.io._text import Row, Text

_SUMMARY_WORD = re.compile(
    r"(?i)((grand |sub)?totals?|sum|mean|avg|median|sd|std|stdev|std\.? dev\.?) ?:?"
)


@dataclass
class Sums:
    """What it takes to tell whether a further row sums up those that were added."""

    totals: Any = 0
    n_known: Any = 0
    n_nonzero: Any = 0

    @np.errstate(over="ignore", invalid="ignore")
    def add(self, X: np.ndarray) -> None:
        self.totals += np.nansum(X, axis=0)
        self.n_known += (~np.isnan(X)).sum(axis=0)
        self.n_nonzero += np.count_nonzero(X, axis=0)

    @np.errstate(over="ignore", invalid="ignore")
    def make(self, row: np.ndarray, words: Iterable[str]) -> bool:
        """Whether `row` is their sum or, if one of its `words` says so, their average."""
        known = ~np.isnan(row)
        if _says_average(words):
            means = self.totals / np.maximum(self.n_known, 1)
            return bool(np.allclose(row[known], means[known], rtol=0.01, atol=0.005))
        # Small counts add up by chance, as in rows of zeros and ones.
        is_telling = np.count_nonzero(self.n_nonzero[known] > 2) > 1
        return bool(is_telling and np.allclose(row[known], self.totals[known], rtol=1e-6, atol=0))


def without_footer(text: Text, rows: list[Row]) -> list[Row]:
    """Drop named summaries from the end before parsing, as the name may sit among the numbers."""
    while len(rows) > 1 and _is_named_summary(text, rows):
        rows = rows[:-1]
    return rows


def find_totals(X: np.ndarray, texts: dict[str, np.ndarray]) -> np.ndarray:
    """A mask of the parsed rows that are totals, wherever they stand."""
    is_total = np.zeros(len(X), dtype=bool)
    for cells in texts.values():
        rows = _ending_like_total(cells)
        names = np.strings.lower(cells[rows])
        is_total[rows[np.isin(names, ["subtotal", "grand total"])]] = True
        called_total = rows[np.isin(names, ["total", "totals"])]
        if len(called_total) == 1:  # more often, it is a class
            is_total[called_total] = True
    is_total[-1] |= _ends_in_totals(X, texts)
    return is_total


def is_summary_word(cell: str) -> bool:
    return _SUMMARY_WORD.fullmatch(cell) is not None


def _ending_like_total(cells: np.ndarray) -> np.ndarray:
    """The few rows whose case is worth folding, which is slow."""
    letters = np.ascontiguousarray(cells).view(np.uint32).reshape(len(cells), -1)
    is_close = np.zeros(len(cells), dtype=bool)
    for j in (4, 7, 10):  # where "total", "subtotal" and "grand total" end
        if j < letters.shape[1]:
            rows = np.flatnonzero((letters[:, j] | 0x20) == ord("l"))
            is_close[rows[(letters[rows, j - 1] | 0x20) == ord("a")]] = True
    return np.flatnonzero(is_close)


def _has_summary_word(text: Text, row: Row) -> bool:
    return any(map(_SUMMARY_WORD.fullmatch, text.cells(row)))


def _is_named_summary(text: Text, rows: list[Row]) -> bool:
    """Whether the last row calls itself a total or the like, and that is no class of the table."""
    for j, cell in enumerate(text.cells(rows[-1])):
        if _SUMMARY_WORD.fullmatch(cell):
            above = (text.cells(row)[j : j + 1] for row in rows[:-1] if cell in row.text)
            # Initials and short class names, such as SD, count only under another summary.
            is_sure = "total" in cell.lower() or cell.lower().startswith(("sum", "mean", "avg"))
            follows_summary = not is_sure and _has_summary_word(text, rows[-2])
            return [cell] not in above and (is_sure or follows_summary)
    return False


@np.errstate(over="ignore", invalid="ignore")
def _ends_in_totals(X: np.ndarray, texts: dict[str, np.ndarray]) -> bool:
    """Whether the last row, under any name or none, is the sum or average of those above."""
    labels = texts.get("label")
    if len(X) < 4 or (labels is not None and labels[-1] and labels[-1] in labels[:-1]):
        return False
    words = [cells[-1] for cells in texts.values()]
    # A few columns rule out nearly every last row, which spares a pass over a long table.
    few = np.flatnonzero(~np.isnan(X[-1]))[:2]
    may_be_sum = np.allclose(X[-1, few], np.nansum(X[:-1, few], axis=0), 1e-6, 0)
    if not may_be_sum and not _says_average(words):
        return False
    sums = Sums()
    sums.add(X[:-1])
    return sums.make(X[-1], words)


def _says_average(words: Iterable[str]) -> bool:
    return any(word.lower() == "average" for word in words)
