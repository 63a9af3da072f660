"""Find samples by an id as it is typed, or else as tables tend to alter it."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

_EXTENSION = re.compile(r"\.[a-zA-Z][a-zA-Z0-9]{1,4}(\.gz)?$|\.parquet$")


#: What MZmine and MaxQuant add to a sample's name.
_MEASURE = re.compile(r"(?i) peak (area|height)$|^(lfq )?intensity |^ibaq ")


Key = tuple[str, ...]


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
    joiners: Collection[str] = ()  # folded names of columns whose ids may each fit several files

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

        Numbers also count slides and blocks, so they are taken only from the place in the names
        that holds the most of them.
        """
        rows, found = defaultdict(list), [list[int]() for _ in cells]
        for row, cell in enumerate(cells):
            rows[_words(without_extension(cell))].append(row)
        names = [_words(without_extension(x.rpartition("/")[2])) for x in self.names]
        held = [_held(words, rows) for words in names]
        short = {(at, key) for own in held for at, key in own if _is_short(key)}
        places = Counter(at for at, _ in short).most_common(2)
        place = places[0][0] if places and places[0][1] > sum(n for _, n in places[1:]) else None
        for i, own in enumerate(held):
            keys = {key for at, key in own if at == place or not _is_short(key)}
            for row in rows[keys.pop()] if len(keys) == 1 else ():
                found[row].append(i)
        return found

    def n_found(self, cells: Iterable[str]) -> int:
        return len({i for cell in cells for i in self.find(cell)})

    def _spellings(self, i: int, name: str) -> list[str]:
        if self.families is not None:
            own = name.removeprefix(f"{self.families[i]}:")
            halved = re.sub(r"^(.+)_\1$|^0_(.+)$", r"\1\2", name)  # as PLINK writes a VCF
            return [name, f"{self.families[i]}:{own}", f"{self.families[i]}_{own}", halved]
        file = _MEASURE.sub("", name).replace("\\", "/").rpartition("/")[2]
        stem = file.partition(".")[0] if file.lower().endswith((".bam", ".gz")) else file
        return [name, without_extension(name), file, without_extension(file), stem]


def _held(words: Key, keys: Container[Key]) -> list[tuple[int, Key]]:
    """With their places. One that only lies within another, as s1 does in s1_b, gives way."""
    spans = [(a, b) for a, b in combinations(range(len(words) + 1), 2) if words[a:b] in keys]
    return [(a, words[a:b]) for a, b in spans if sum(c <= a and b <= d for c, d in spans) == 1]


def _is_short(key: Key) -> bool:
    return len(key) == 1 and (key[0].isdecimal() or len(key[0]) == 1)


def _words(text: str) -> Key:
    return tuple(map(_loosely, re.findall(r"[^\W_]+", text)[:30]))


def _loosely(text: str) -> str:
    """Without case and leading zeros, and as R's make.names leaves it."""
    text = re.sub(r"^x(?=\d)", "", unicodedata.normalize("NFKC", text).casefold())
    text = re.sub(r"[-\s]", ".", re.sub(r"^(\d+)\.0$", r"\1", text))
    return re.sub(r"(?<!\d)(?<!\d\.)0+(?=\d)", "", text)
