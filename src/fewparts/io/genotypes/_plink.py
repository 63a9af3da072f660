"""PLINK 1 binary files. The calls are mapped as they are, as maps compute on the packed form."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fewparts.core.genotypes import Genotypes, Variants
from fewparts.core.text import count, quoted
from fewparts.io._source import Source
from fewparts.io.tables._decode import read_lines

_SIGNATURE, _BY_VARIANT = b"\x6c\x1b", b"\x01"  # the first three bytes of a .bed
_UNKNOWN_ALLELES = ("0", ".")  # as PLINK 1 and VCF write them
_MOST_INSPECTED = 1000  # variants


def read_plink(source: Source) -> tuple[Genotypes, list[str]]:
    stem = re.sub(r"(?i)\.(bed|bim|fam)$", "", source.given)
    suffixes = ".BED .BIM .FAM" if source.given[len(stem) :].isupper() else ".bed .bim .fam"
    bed, bim, fam = files = [replace(source, given=stem + each) for each in suffixes.split()]
    for file in files:
        if not file.path.is_file():
            raise file.error("it is missing; keep the .bed, .bim and .fam together, under one name")
    with bed.path.open("rb") as stream:
        start = stream.read(3)
    if start[:2] != _SIGNATURE:
        raise bed.error("it is no PLINK .bed file of genotypes; write one with plink2 --make-bed")
    if start[2:] == b"\0":
        raise bed.error("it is in PLINK's old order, by sample; convert it with plink --make-bed")
    variants, (families, ids) = _read_variants(bim), _read_samples(fam)
    shape, size = (len(variants), -(-len(ids) // 4)), bed.path.stat().st_size
    if size != (expected := 3 + shape[0] * shape[1]) or start[2:] != _BY_VARIANT:
        cause = "it is truncated, or " if size < expected else ""
        raise bed.error(
            f"it has {size:,} bytes, but {count(len(ids), 'sample')} and "
            f"{count(len(variants), 'variant')} take {expected:,}; {cause}the .bim or .fam belongs "
            "to another .bed"
        )
    calls = np.asarray(np.memmap(bed.path, np.uint8, "r", offset=3, shape=shape))
    if _has_another_sample(calls, len(ids)):
        raise fam.error(
            f"it lists {count(len(ids), 'sample')}, but the .bed has calls for more; restore the "
            "lost lines, and leave samples out with plink2 --remove"
        )
    rows = np.flatnonzero(variants.positions >= 0)  # PLINK's way to mark a variant as unwanted
    if not len(rows):
        raise bim.error("every position is negative, which marks a variant as unwanted; mend them")
    n_unwanted = len(variants) - len(rows)
    notes = [f"left out {count(n_unwanted, 'variant')} with a negative position"] * bool(n_unwanted)
    return Genotypes(calls, rows, variants[rows], ids, families), notes


def _has_another_sample(calls: np.ndarray, n_samples: int) -> bool:
    """Up to three lost lines leave the size right, but the padding then varies as calls do."""
    spare = calls[:_MOST_INSPECTED, -1] >> 2 * (n_samples % 4) & 3
    return n_samples % 4 > 0 and len(np.unique(spare)) > 1


def _read_variants(bim: Source) -> Variants:
    columns: list[list[str]] = [[], [], [], []]
    ids, chromosomes, counted, other = columns
    positions = []
    for number, cells in _rows(bim):
        if len(cells) not in (5, 6):  # PLINK lets the genetic distance be left out
            raise bim.error(
                f"line {number} has {count(len(cells), 'field')}, not 6; write it again"
            )
        try:
            positions.append(min(max(int(float(cells[-3])), -1), 2**62))  # R writes 1e+05
        except (ValueError, OverflowError):
            raise bim.error(f"line {number} has {quoted(cells[-3])} for a position") from None
        chromosomes.append(cells[0])
        ids.append("" if cells[1] == "." else cells[1])
        counted.append("" if cells[-2] in _UNKNOWN_ALLELES else cells[-2].upper())
        other.append("" if cells[-1] in _UNKNOWN_ALLELES else cells[-1].upper())
    names, places, first, second = (np.array(column, object) for column in columns)
    return Variants(names, places, np.array(positions), first, second)


def _read_samples(fam: Source) -> tuple[np.ndarray, np.ndarray]:
    rows = list(_rows(fam))
    for number, cells in rows:
        if len(cells) < 2:
            raise fam.error(f"line {number} lacks a family or an id; write it again")
        if len(cells) != len(rows[0][1]):  # a stray line would shift every later id
            raise fam.error(
                f"line {number} has {count(len(cells), 'field')}, but line {rows[0][0]} has "
                f"{len(rows[0][1])}; give each sample one line, with no spaces in its id"
            )
    families, ids = np.array([cells[:2] for _, cells in rows]).T
    return families, ids


def _rows(file: Source) -> Iterator[tuple[int, list[str]]]:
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
