"""The map's variants that new genotypes do not list, which may be 0/0 rather than unknown.

A caller lists only the sites at which a sample has an ALT allele, or covers the others by a gVCF's
blocks. Placing the sample on the listed sites alone would put it far from its people.
"""

from dataclasses import replace

import numpy as np

from fewparts.core.checks import check_choice
from fewparts.core.errors import InputError
from fewparts.core.genotypes import (
    MISSING_CODE,
    REF_CODE,
    Genotypes,
    Variants,
    chromosome_key,
    pack,
    unpack,
)
from fewparts.maps._matching import Matching, check_enough, is_ambiguous, match_variants

ABSENT = ("ref", "missing")
_MANY = 0.03  # of the map's variants; to lack more for being 0/0 moves a sample visibly
_NEXT_TO_NONE = 0.02  # of some calls or sites; callers write a few 0/0, and builds swap a few REF
_TELLING = 20  # calls or sites
_LEAST_FOUND = 0.2  # of the ALT sites that the map's frequencies predict for one sample
_MOST_INSPECTED = 1000  # variants


def on_variants(
    wanted: Variants, means: np.ndarray, given: Genotypes, absent: str | None
) -> tuple[Genotypes, Matching]:
    """`given` with a call for each of `wanted`, in `rows`; `means` are the map's mean copies.

    The calls are as `Matching.flipped` says, and mean nothing where `Matching.used` is false.
    """
    if absent is not None:
        check_choice(absent, "absent", ABSENT)
    matching = match_variants(wanted, given.variants)
    is_listed = matching.places >= 0
    found = replace(given, rows=given.rows[matching.places], variants=wanted, blocks=None)
    blocks = np.where(matching.unlisted, _covering(wanted, given), -1)
    is_covered = blocks >= 0
    if is_covered.any():
        assert given.blocks is not None
        parts = unpack(given.blocks.calls, blocks[is_covered])
        is_covered[blocks >= 0] = np.concatenate([(c == REF_CODE).any(axis=1) for c in parts])
    ref_shares = np.where(matching.flipped, means / 2, 1 - means / 2)[is_listed]
    lacks_ref, is_alt_only = _lacks_ref(found.select(variants=is_listed), ref_shares, len(wanted))
    has_blocks = is_covered.sum() > _NEXT_TO_NONE * len(wanted)
    if absent is None and is_alt_only and not has_blocks:
        raise InputError(
            f"It seems to list only sites with an ALT allele ({matching}), and so does not say "
            "whether the others are 0/0; give --absent ref if the whole genome was called, or "
            "else --absent missing (absent= in Python's project)."
        )
    is_assumed = matching.unlisted & (blocks < 0) & (absent == "ref")
    is_filled = is_covered | is_assumed
    if (absent != "ref" or not lacks_ref.any()) and not is_filled.any():
        check_enough(matching)
        return found, matching

    ref_is_counted = is_filled.any() and _ref_is_counted(matching)
    alt_chances = 1 - np.square(means / 2 if ref_is_counted else 1 - means / 2)
    is_assumed &= ~_on_unlisted_chromosome(wanted, given, alt_chances)
    if matching.is_recoded:  # those that are listed were left out, so the rest would lean to REF
        is_covered, is_assumed = (own & ~is_ambiguous(wanted) for own in (is_covered, is_assumed))
    is_filled = is_covered | is_assumed
    if is_listed.sum() < _LEAST_FOUND * (expected := alt_chances[is_filled | is_listed].sum()):
        raise InputError(
            f"Too few variants are shared to take the others for 0/0: {matching}, where a whole "
            f"genome has an ALT allele at about {expected:,.0f}. Give both files the same ids, or "
            "positions on the same genome build."
        )
    calls = _listed_calls(found, is_listed, lacks_ref & (absent == "ref"))
    calls[is_assumed] = pack(np.where(_has_calls(calls, found), REF_CODE, MISSING_CODE)[None])
    if given.blocks is not None:
        calls[is_covered] = given.blocks.calls[blocks[is_covered]]
    counts = {"in_blocks": int(is_covered.sum()), "as_ref": int(is_assumed.sum())}
    counts["absent"] = matching.counts["absent"] - sum(counts.values())
    used, flipped = is_listed | is_filled, matching.flipped | (is_filled & ref_is_counted)
    matching = replace(matching, used=used, flipped=flipped, counts=matching.counts | counts)
    check_enough(matching)
    return replace(found, calls=calls, rows=np.arange(len(wanted))), matching


def _covering(wanted: Variants, given: Genotypes) -> np.ndarray:
    """For each variant, the block that it lies in, or -1."""
    found, blocks = np.full(len(wanted), -1), given.blocks
    if blocks is None or not len(blocks.starts):
        return found
    ours, theirs = _numbered(wanted.chromosomes, blocks.chromosomes)
    for chromosome in np.intersect1d(ours, theirs):
        here, own = ours == chromosome, np.flatnonzero(theirs == chromosome)
        own, at = own[np.argsort(blocks.starts[own], kind="stable")], wanted.positions[here]
        last = own[np.maximum(np.searchsorted(blocks.starts[own], at, "right") - 1, 0)]
        found[here] = np.where((blocks.starts[last] <= at) & (at <= blocks.ends[last]), last, -1)
    return found


def _numbered(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, ...]:
    """Two arrays of chromosomes, with one number for all spellings of each."""
    keys: dict[str, int] = {}
    names = dict.fromkeys([*first.tolist(), *second.tolist()])
    numbers = {name: keys.setdefault(chromosome_key(name), len(keys)) for name in names}
    return tuple(np.array([numbers[name] for name in own.tolist()]) for own in (first, second))


def _lacks_ref(listed: Genotypes, ref_shares: np.ndarray, n_wanted: int) -> tuple[np.ndarray, bool]:
    """Which samples have no 0/0 call, and whether many sites seem left out for being 0/0.

    Samples that were called together do have 0/0 calls, but no site at which all are 0/0.
    """
    (n_samples, n_listed), every = listed.shape, listed.shape[1] // _MOST_INSPECTED + 1
    n_called, n_ref, n_all_ref = np.zeros(n_samples), np.zeros(n_samples), 0
    for codes in unpack(listed.calls, listed.rows[::every]):
        is_called, is_ref = codes[:, :n_samples] != MISSING_CODE, codes[:, :n_samples] == REF_CODE
        n_called += is_called.sum(axis=0)
        n_ref += is_ref.sum(axis=0)
        n_all_ref += int(np.sum(is_ref.any(axis=1) & (is_ref == is_called).all(axis=1)))
    lacks_ref = (n_called >= _TELLING) & (n_ref <= _NEXT_TO_NONE * n_called)
    chances = ref_shares[::every] ** (2 * n_samples)
    n_due = chances.sum()
    is_telling = n_due >= max(_TELLING, _MANY * len(chances))
    lacks_all_ref = is_telling and n_all_ref <= _NEXT_TO_NONE * n_due
    enough = (1 - _MANY) * n_wanted
    return lacks_ref, bool(
        (every * n_called[lacks_ref] < enough).any() or (lacks_all_ref and n_listed < enough)
    )


def _ref_is_counted(matching: Matching) -> bool:
    """The listed sites show which of the map's alleles is REF, if that is always the same one."""
    flipped = matching.flipped[matching.places >= 0]
    if matching.is_recoded and _NEXT_TO_NONE / 2 < flipped.mean() < 1 - _NEXT_TO_NONE / 2:
        raise InputError(
            "The map does not know its REF alleles, so it cannot tell what 0/0 is at a site "
            f"that is not listed ({matching}); make the map from a VCF on the same reference, or "
            "call the samples at all of the map's sites."
        )
    return bool(2 * flipped.sum() > len(flipped))


def _on_unlisted_chromosome(wanted: Variants, given: Genotypes, chances: np.ndarray) -> np.ndarray:
    """One with no record where many are due was not called, as in a file for each chromosome."""
    ours, theirs = _numbered(wanted.chromosomes, given.variants.chromosomes)
    if not (is_unlisted := ~np.isin(ours, theirs)).all():  # else the files name them differently
        return is_unlisted & (np.bincount(ours, chances)[ours] > _TELLING)
    return ~is_unlisted


def _listed_calls(found: Genotypes, is_listed: np.ndarray, is_merged: np.ndarray) -> np.ndarray:
    """A row for each variant. Merging files writes ./. for a site that only the others list."""
    calls, parts = np.full((len(is_listed), found.calls.shape[1]), 0x55, np.uint8), []
    for codes in unpack(found.calls, found.rows[is_listed]):
        codes = codes[:, : len(is_merged)]
        is_gap = codes == MISSING_CODE
        codes[is_gap & is_merged & ~is_gap.all(axis=1, keepdims=True)] = REF_CODE
        parts.append(pack(codes))
    calls[is_listed] = np.concatenate(parts)
    return calls


def _has_calls(calls: np.ndarray, found: Genotypes) -> np.ndarray:
    """A sample without a single call has failed, and is no copy of the reference."""
    parts = [(codes != MISSING_CODE).any(axis=0) for codes in unpack(calls, np.arange(len(calls)))]
    return np.any(parts, axis=0)[: found.shape[0]]
