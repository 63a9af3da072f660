"""Find samples by an id as it is typed, or else as tables tend to alter it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

_EXTENSION = re.compile(r"\.[a-zA-Z][a-zA-Z0-9]{1,4}(\.gz)?$|\.parquet$")


#: What MZmine and MaxQuant add to a sample's name.
_MEASURE = re.compile(r"(?i) peak (area|height)$|^(lfq )?intensity |^ibaq ")


def without_extension(name: str) -> str:
    return _EXTENSION.sub("", name)


@dataclass
class Ids:
    names: list[str]
    families: Sequence[str] | None = None
    are_files: bool = False  # whose names a table may give with another folder and extension
    are_numbers: bool = False  # only the rows' numbers, for want of ids
    are_rows: bool = False  # of a table, whose columns might be the samples instead
    title: str = ""  # of their column

    def __post_init__(self) -> None:
        self.exact, self._loose = defaultdict(list), defaultdict(list)
        for i, name in enumerate(self.names):
            self.exact[name].append(i)
            for key in set(map(_loosely, self._spellings(i, name))):
                self._loose[key].append(i)

    def find(self, cell: str, family: str = "") -> list[int]:
        found = self.exact.get(f"{family}:{cell}") or self.exact.get(cell)
        keys = [cell.replace("\\", "/")]
        if self.are_files:
            parts = keys[0].split("/")
            tails = ["/".join(parts[at:]) for at in range(len(parts))]
            keys = [key for tail in tails for key in (tail, without_extension(tail))]
        loose = filter(None, map(self._loose.get, map(_loosely, keys)))
        return (found or next(loose, [])) if cell else []

    def holding(self, cells: Sequence[str]) -> list[list[int]]:
        """For each cell, the files whose names hold it as whole words, and no other cell.

        A cell that only lies within a longer one, as s1 does in s1_b, gives way to that.
        """
        rows, found = defaultdict(list), [list[int]() for _ in cells]
        for row, cell in enumerate(cells):
            rows[_words(without_extension(cell))].append(row)
        for i, name in enumerate(self.names):
            words = _words(without_extension(name.rpartition("/")[2]))
            spans = [x for x in combinations(range(len(words) + 1), 2) if words[slice(*x)] in rows]
            widest = {
                words[a:b]
                for a, b in spans
                if not any(c <= a and b <= d and d - c > b - a for c, d in spans)
            }
            for row in rows[widest.pop()] if len(widest) == 1 else ():
                found[row].append(i)
        return found

    def n_found(self, cells: Iterable[str]) -> int:
        return len({i for cell in cells for i in self.find(cell)})

    def _spellings(self, i: int, name: str) -> list[str]:
        if self.families is not None:
            own = name.removeprefix(f"{self.families[i]}:")
            return [name, f"{self.families[i]}:{own}", f"{self.families[i]}_{own}"]
        file = _MEASURE.sub("", name).replace("\\", "/").rpartition("/")[2]
        stem = file.partition(".")[0] if file.lower().endswith((".bam", ".gz")) else file
        return [name, without_extension(name), file, without_extension(file), stem]


def _words(text: str) -> tuple[str, ...]:
    return tuple(map(_loosely, re.findall(r"[^\W_]+", text)[:30]))


def _loosely(text: str) -> str:
    """Without case and leading zeros, and as R's make.names leaves it."""
    text = re.sub(r"^x(?=\d)", "", unicodedata.normalize("NFKC", text).casefold())
    text = re.sub(r"[-\s]", ".", re.sub(r"^(\d+)\.0$", r"\1", text))
    return re.sub(r"(?<!\d)(?<!\d\.)0+(?=\d)", "", text)
