"""Which chromosomes are no autosomes, by their names, their lengths and their calls.

PLINK numbers X, Y, XY and MT on from the last autosome, so X is one of the last four numbers.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from fewparts.core.genotypes import Genotypes

_NOT_AUTOSOMES = frozenset(["x", "y", "xy", "z", "w", "m", "mt", "par1", "par2"])
_HUMAN_X, _HUMAN_MT = 23, 26  # PLINK's numbers for them
_LONGEST_MITOCHONDRION, _SHORTEST_X, _LONGEST_X = 20_000, 10**8, 2 * 10**8  # in mammals
_MOST_VARIANTS, _MOST_BYTES = 1000, 64  # inspected on each chromosome; four samples a byte
_FEW = 0.2  # of the expected heterozygous calls: errors and pseudoautosomal regions leave some
_TELLING, _TELLING_IN_ALL = 3, 20  # expected heterozygous calls, of one sample and of all


def not_autosomes(genotypes: Genotypes, keys: dict[str, str], *, is_plink: bool) -> set[str]:
    """Of `keys`, which holds `chromosome_key` for each name."""
    names = set(keys.values())
    named = names & _NOT_AUTOSOMES
    number_of = {name: int(name) if name.isdecimal() and len(name) < 4 else 0 for name in names}
    numbers = np.setdiff1d(list(number_of.values()), [0])
    # With a named X the numbers are autosomes, and over 99 of them are loci or scaffolds.
    if not names.isdisjoint("xz") or not 0 < numbers.max(initial=0) < 100:
        return named
    on = np.array([number_of[keys[name]] for name in genotypes.variants.chromosomes.tolist()])
    ends = {n: genotypes.variants.positions[on == n].max() for n in numbers.tolist()}
    seen, by_frequency = _heterozygosity(genotypes, on, numbers)
    seen_elsewhere, elsewhere = (each.sum(axis=0) - each for each in (seen, by_frequency))
    expected = by_frequency * seen_elsewhere / np.maximum(elsewhere, 1)
    is_telling = expected.sum(axis=1) >= _TELLING_IN_ALL
    diploid = numbers[is_telling & (seen.sum(axis=1) > _FEW * expected.sum(axis=1))]
    is_inbred = seen.sum() < _FEW * (by_frequency.sum() - _TELLING_IN_ALL)
    # Unless the file shows another species, a .bim means by 23 to 26 what PLINK does.
    has_human_codes = (
        is_plink
        and not (named or is_inbred or _HUMAN_X + 1 in diploid)
        and all(name.isdecimal() for name in keys if number_of[keys[name]])
        and numbers[-1] <= _HUMAN_MT
        and ends.get(_HUMAN_MT, 0) <= _LONGEST_MITOCHONDRION
    )
    found = set(numbers[numbers >= _HUMAN_X]) if has_human_codes else set()
    for k in np.flatnonzero(numbers + 3 >= numbers[-1]):
        x = numbers[k]
        if max(_SHORTEST_X, 2 * int(ends.get(x - 1, _LONGEST_X))) < ends[x] < _LONGEST_X:
            found.update(numbers[k:])
        elif _last_is_haploid(seen[: k + 1], expected[: k + 1]):
            found.update([x] if x + 1 in diploid else numbers[k:])
    return named | {name for name in names if number_of[name] in found}


def _last_is_haploid(seen: np.ndarray, expected: np.ndarray) -> bool:
    """Whether far more samples lack heterozygous calls on it than on any chromosome before it.

    Inbreeding and crosses leave whole autosomes without them too, but each in other samples, and
    about as many samples with a part of them. So a sample has one vote, which it shares among all
    such chromosomes, and few samples may lie halfway.
    """
    from scipy.special import pdtr

    tells = expected >= _TELLING
    once = tells & (seen <= _FEW * expected)
    by_chance = pdtr(np.floor(_FEW * expected[-1]), expected[-1])[tells[-1]].sum()
    halfway = np.sum(tells[-1] & ~once[-1] & (seen[-1] <= 3 * _FEW * expected[-1]))
    if len(once) < 2 or once[-1].sum() < 2 + max(4 * halfway, 2 * (by_chance + by_chance**0.5)):
        return False
    *others, last = (votes := once / np.maximum(once.sum(axis=0), 1)).sum(axis=1)
    error = np.sqrt(np.square(votes[:-1]).sum() / len(others))
    return bool(last > max(1.5 * max(others), np.mean(others) + 4 * error))


def _heterozygosity(
    genotypes: Genotypes, on: np.ndarray, numbers: Iterable[int]
) -> tuple[np.ndarray, np.ndarray]:
    """Chromosomes by samples: heterozygous calls, and those that allele frequencies predict."""
    stride = -(-genotypes.calls.shape[1] // _MOST_BYTES)
    kept = np.arange(genotypes.shape[0]) // 4 % stride == 0
    ids = genotypes.ids[kept]
    some = replace(genotypes, calls=genotypes.calls[:, ::stride], ids=ids, families=ids)
    seen, expected = [], []
    for number in numbers:
        places = np.flatnonzero(on == number)
        copies = some.select(variants=places[:: -(-len(places) // _MOST_VARIANTS)]).to_array()
        is_called = ~np.isnan(copies)
        mean = np.nansum(copies, axis=0) / np.maximum(is_called.sum(axis=0), 1)
        seen.append((copies == 1).sum(axis=1))
        expected.append(is_called @ (mean * (1 - mean / 2)))
    return np.array(seen), np.array(expected)
