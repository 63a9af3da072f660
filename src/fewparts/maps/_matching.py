"""Which variant of new genotypes is each variant of a map, and which allele it counts."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np

from fewparts.core.errors import InputError
from fewparts.core.genotypes import Variants, chromosome_key

_OTHER_STRAND = {"A": "T", "C": "G", "G": "C", "T": "A", "": ""}
_ENOUGH = 1000  # variants, or half of a smaller map's; fewer give a noisier place
_USED = {
    "by_id": "by id",
    "by_position": "by position",
    "swapped": "with swapped alleles",
    "other_strand": "on the other strand",
    "in_blocks": "in reference blocks",
    "as_ref": "absent and taken as 0/0",
}
_UNUSED = {
    "absent": "absent",
    "other_alleles": "with other alleles",
    "strand_ambiguous": "A/T or C/G whose strand cannot be told",
}


@dataclass(frozen=True)
class Matching:
    """For each variant of the map.

    Attributes
    ----------
    places
        Its place among the new variants, or -1.
    used
        Whether it counts: it has a place, or is 0/0 by a gVCF's block or by ``absent="ref"``.
    unlisted
        Whether no new variant has its id or its position.
    flipped
        Whether the new variant counts the other allele.
    counts
        How many were used (``by_id``, ``by_position``; of those, ``swapped`` and
        ``other_strand``; ``in_blocks``, ``as_ref``), and how many not (``absent``,
        ``other_alleles``, ``strand_ambiguous``).
    is_biased
        Whether ``absent="missing"`` left out sites that seem to be unlisted for being 0/0.
    """

    places: np.ndarray
    used: np.ndarray
    unlisted: np.ndarray
    flipped: np.ndarray
    counts: dict[str, int]
    is_biased: bool = False

    @property
    def is_recoded(self) -> bool:
        return bool(self.counts["swapped"] or self.counts["other_strand"])

    def __str__(self) -> str:
        used, unused = (
            ", ".join(f"{self.counts[k]:,} {v}" for k, v in words.items() if self.counts[k])
            for words in (_USED, _UNUSED)
        )
        line = f"{np.count_nonzero(self.used):,} of the map's {len(self.places):,} variants"
        return f"{line} matched" + f" ({used})" * bool(used) + f"; left out {unused}" * bool(unused)


def match_variants(wanted: Variants, given: Variants) -> Matching:
    """By id, else by position, and then by alleles.

    An A/T or C/G variant reads the same on both strands with its alleles swapped. It is used only
    if all shared variants list their alleles as the map does, which shows one way of coding.
    """
    by_id, by_position = _index(given.ids.tolist()), _index(_positions(given))
    ids, offered, outcomes = given.ids.tolist(), _alleles(given), list[tuple[str, ...]]()
    places, flipped = np.full(len(wanted), -1), np.zeros(len(wanted), bool)
    unlisted = np.zeros(len(wanted), bool)
    keys = zip(wanted.ids.tolist(), _positions(wanted), _alleles(wanted), strict=True)
    for j, (name, position, alleles) in enumerate(keys):
        how, found = "by_id", by_id.get(name)
        if not found:
            how, found = "by_position", by_position.get(position, [])
            unlisted[j] = not found
            found = [k for k in found if not (_is_rs(name) and _is_rs(ids[k]))]
        elif len(found) > 1:  # some files give one id to every variant of a locus
            found = [k for k in found if k in by_position.get(position, ())] or _if_distinct(
                found, offered
            )
        fits = [(way, k) for k in found if (way := _relation(alleles, offered[k]))]
        if not fits:
            outcomes.append(("other_alleles" if found else "absent",))
            continue
        (other_strand, flipped[j]), places[j] = min(fits)
        outcomes.append((how, *["swapped"] * int(flipped[j]), *["other_strand"] * other_strand))
    if any(len(outcome) > 1 for outcome in outcomes):
        for j in np.flatnonzero((places >= 0) & is_ambiguous(wanted)).tolist():
            places[j], flipped[j], outcomes[j] = -1, False, ("strand_ambiguous",)
    counts = Counter(word for outcome in outcomes for word in outcome)
    named = {name: counts[name] for name in (*_USED, *_UNUSED)}
    return Matching(places, places >= 0, unlisted, flipped, named)


def is_ambiguous(variants: Variants) -> np.ndarray:
    """A/T or C/G."""
    return np.array([_OTHER_STRAND.get(first) == second for first, second in _alleles(variants)])


def check_enough(matching: Matching) -> None:
    if np.count_nonzero(matching.used) < min(_ENOUGH, len(matching.used) / 2):
        raise InputError(
            f"Too few variants are shared: {matching}. Give both files the same ids, or positions "
            "on the same genome build, and the same letters for alleles."
        )


def _index(keys: Iterable[Hashable]) -> dict[Hashable, list[int]]:
    index = defaultdict(list)
    for place, key in enumerate(keys):
        if key:
            index[key].append(place)
    return index


def _positions(variants: Variants) -> list[tuple[str, int] | None]:
    pairs = zip(variants.chromosomes.tolist(), variants.positions.tolist(), strict=True)
    return [(chromosome_key(name), at) if at > 0 else None for name, at in pairs]


def _alleles(variants: Variants) -> list[tuple[str, str]]:
    return list(
        zip(variants.counted_alleles.tolist(), variants.other_alleles.tolist(), strict=True)
    )


def _is_rs(name: str) -> bool:
    """Two of dbSNP's ids at one position are two variants, or the genome builds differ."""
    return re.fullmatch(r"rs\d+", name) is not None


def _if_distinct(found: list[int], alleles: list[tuple[str, str]]) -> list[int]:
    """The rows into which a multi-allelic site was split can be told apart by their alleles."""
    return found if len({frozenset(alleles[k]) for k in found}) == len(found) else []


def _relation(wanted: tuple[str, str], given: tuple[str, str]) -> tuple[bool, bool] | None:
    """Whether `given` is on the other strand, and whether it is swapped; None if it differs."""
    if wanted == given:
        return False, False
    if any(given):
        for other_strand in (False, True):
            first, second = (_OTHER_STRAND.get(a, "?") for a in given) if other_strand else given
            for swapped, pair in ((False, wanted), (True, wanted[::-1])):
                if first in ("", pair[0]) and second in ("", pair[1]):
                    return other_strand, swapped
    return None
