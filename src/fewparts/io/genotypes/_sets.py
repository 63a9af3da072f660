"""What the formats of three files share: calls, variants and samples under one name."""

import re
from collections.abc import Iterator
from dataclasses import replace

from fewparts.core.text import quoted
from fewparts.io._source import Source
from fewparts.io.tables._decode import read_lines

_UNKNOWN_ALLELES = ("0", ".", "X")  # as PLINK 1, VCF and EIGENSTRAT write them


def companions(source: Source, *suffixes: str) -> list[Source]:
    """From any of the files, or their stem. Each of `suffixes` lists those that one may have."""
    endings = "|".join(map(re.escape, " ".join(suffixes).split()))
    stem = re.sub(rf"(?i)({endings})$", "", source.given)
    found, is_upper = [], source.given[len(stem) :].isupper()
    for own in suffixes:
        files = [
            replace(source, given=stem + x) for x in (own.upper() if is_upper else own).split()
        ]
        if not (there := [file for file in files if file.path.is_file()]):
            names = "{}, {} and {}".format(*(each.split()[0] for each in suffixes))
            raise files[0].error(f"it is missing; keep the {names} together, under one name")
        found.append(next((file for file in there if file.given == source.given), there[0]))
    return found


def rows_of(file: Source) -> Iterator[tuple[int, list[str]]]:
    """Each line's number and fields."""
    is_empty = True
    for number, line in enumerate(read_lines(file)[0], 1):
        cells = line.split()
        if len(cells) > 6 and line.count("\t") == 5:  # an id with a space in it
            cells = [cell.strip() for cell in line.split("\t")]
        if cells and not (is_empty and cells[0].upper() in ("FID", "#FID", "CHR", "#CHROM")):
            is_empty = False
            yield number, cells
    if is_empty:
        raise file.error("it is empty; write it again")


def as_allele(text: str) -> str:
    return "" if text in _UNKNOWN_ALLELES else text.upper()


def as_position(text: str, file: Source, line: int) -> int:
    try:
        return min(max(int(float(text)), -1), 2**62)  # R writes 1e+05
    except (ValueError, OverflowError):
        raise file.error(f"line {line} has {quoted(text)} for a position") from None
