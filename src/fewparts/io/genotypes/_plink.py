"""PLINK 1 binary files. The calls are mapped as they are, as maps compute on the packed form."""

import numpy as np

from fewparts.core.genotypes import Genotypes, Variants
from fewparts.core.text import count
from fewparts.io._source import Source
from fewparts.io.genotypes._sets import as_allele, as_position, companions, rows_of

_SIGNATURE, _BY_VARIANT = b"\x6c\x1b", b"\x01"  # the first three bytes of a .bed
_MOST_INSPECTED = 1000  # variants


def read_plink(source: Source) -> tuple[Genotypes, list[str]]:
    bed, bim, fam = companions(source, ".bed", ".bim", ".fam")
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
    for number, cells in rows_of(bim):
        if len(cells) not in (5, 6):  # PLINK lets the genetic distance be left out
            raise bim.error(
                f"line {number} has {count(len(cells), 'field')}, not 6; write it again"
            )
        positions.append(as_position(cells[-3], bim, number))
        chromosomes.append(cells[0])
        ids.append("" if cells[1] == "." else cells[1])
        counted.append(as_allele(cells[-2]))
        other.append(as_allele(cells[-1]))
    names, places, first, second = (np.array(column, object) for column in columns)
    return Variants(names, places, np.array(positions), first, second)


def _read_samples(fam: Source) -> tuple[np.ndarray, np.ndarray]:
    rows = list(rows_of(fam))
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
