"""Which chromosomes are no autosomes, by their names and by their calls."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from fewparts.core.genotypes import Genotypes, Variants

_NOT_AUTOSOMES = frozenset(["x", "y", "xy", "z", "w", "m", "mt", "par1", "par2"])
_HUMAN_CODES = frozenset(["23", "24", "25", "26"])
_LONGEST_MITOCHONDRION = 20_000
_MOST_VARIANTS, _MOST_BYTES = 1000, 64  # inspected on each chromosome; four samples a byte
_FEW = 0.2  # of the expected heterozygous calls: errors and pseudoautosomal regions leave some
_TELLING = 3  # expected heterozygous calls


def not_autosomes(genotypes: Genotypes, keys: dict[str, str]) -> set[str]:
    """Of `keys`, which holds `chromosome_key` for each name."""
    names = set(keys.values())
    numbers = {name for name in names if name.isdecimal() and len(name) < 4 and int(name)}
    # With a named X the numbers are autosomes, and over 99 of them are loci or scaffolds.
    if not names.isdisjoint("xz") or not 0 < max(map(int, numbers), default=0) < 100:
        return names & _NOT_AUTOSOMES
    haploid, diploid = _by_ploidy(genotypes, keys, numbers)
    found = haploid | (names & _NOT_AUTOSOMES)
    # PLINK numbers X, Y, XY and MT on from the last autosome. Few calls may be on the last three.
    for x in map(int, haploid):
        if max(map(int, numbers)) <= x + 3 and str(x + 1) not in diploid:
            found |= {name for name in numbers if int(name) > x}
    if _has_human_codes(genotypes.variants, keys):
        found |= (names & _HUMAN_CODES) - diploid
    return found


def _by_ploidy(
    genotypes: Genotypes, keys: dict[str, str], numbers: set[str]
) -> tuple[set[str], set[str]]:
    """The chromosomes that some samples have once, and those that all have twice.

    A sample with one copy has next to no heterozygous calls there, though it has elsewhere. So has
    an inbred one on some chromosomes, so only the less inbred half of the samples counts. A
    chromosome with too few calls to tell is in neither set.
    """
    from scipy.special import pdtr

    names = np.array(sorted(numbers))
    seen, by_frequency = _heterozygosity(genotypes, keys, names)
    seen_elsewhere, elsewhere = (each.sum(axis=0) - each for each in (seen, by_frequency))
    expected = by_frequency * seen_elsewhere / np.maximum(elsewhere, 1)
    tells = expected >= _TELLING
    once = tells & (seen <= _FEW * expected)
    chances = pdtr(np.floor(_FEW * expected), expected)
    shares = once.sum(axis=1) / np.maximum(tells.sum(axis=1), 1)
    is_haploid, last = np.zeros(len(names), bool), max(map(int, numbers))
    for c in np.flatnonzero(shares):
        others = (shares < 0.9) & (names != names[c])  # nobody has Y or MT twice
        inbreeding = once[others].sum(axis=0) / np.maximum(tells[others].sum(axis=0), 1)
        outbred = tells[c] & (inbreeding <= (usual := np.median(inbreeding[tells[c]])))
        by_chance = np.maximum(chances[c], usual)[outbred].sum()
        # X is mostly among the last, so that fewer samples will do there.
        least = max(1.5 if int(names[c]) + 3 >= last else 3.5, 0.04 * outbred.sum())
        is_haploid[c] = once[c, outbred].sum() >= least + 2 * (by_chance + by_chance**0.5)
    n_enough = max(tells.shape[1] / 2, 4)
    is_diploid = ~is_haploid & (tells.sum(axis=1) >= n_enough) & (shares < 0.2)
    return set(names[is_haploid].tolist()), set(names[is_diploid].tolist())


def _heterozygosity(
    genotypes: Genotypes, keys: dict[str, str], names: Iterable[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Chromosomes by samples: heterozygous calls, and those that allele frequencies predict."""
    stride = -(-genotypes.calls.shape[1] // _MOST_BYTES)
    kept = np.arange(genotypes.shape[0]) // 4 % stride == 0
    ids = genotypes.ids[kept]
    some = replace(genotypes, calls=genotypes.calls[:, ::stride], ids=ids, families=ids)
    on = np.array([keys[name] for name in genotypes.variants.chromosomes.tolist()], "U4")
    seen, expected = [], []
    for name in names:
        places = np.flatnonzero(on == name)
        copies = some.select(variants=places[:: -(-len(places) // _MOST_VARIANTS)]).to_array()
        is_called = ~np.isnan(copies)
        mean = np.nansum(copies, axis=0) / np.maximum(is_called.sum(axis=0), 1)
        seen.append((copies == 1).sum(axis=1))
        expected.append(is_called @ (mean * (1 - mean / 2)))
    return np.array(seen), np.array(expected)


def _has_human_codes(variants: Variants, keys: dict[str, str]) -> bool:
    """Whether 23 to 26 may stand for X, Y, XY and MT.

    Where the calls do not tell, they do: a map loses little with a few autosomes, but gains an
    axis of sex with X.
    """
    names = set(keys.values())
    if names.isdisjoint(_HUMAN_CODES) or not names.isdisjoint(_NOT_AUTOSOMES):
        return False
    if any(name.isdecimal() and len(name) < 4 and int(name) > 26 for name in names):
        return False
    if any(keys[name] in _HUMAN_CODES and not name.isdecimal() for name in keys):  # "chr23"
        return not names & {"24", "25", "26"}
    on_last = variants.positions[variants.chromosomes == "26"]
    is_dbsnp = np.mean([name.startswith("rs") for name in variants.ids.tolist()]) > 0.5
    return bool(is_dbsnp or on_last.max(initial=0) <= _LONGEST_MITOCHONDRION)
