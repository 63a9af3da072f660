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
from fewparts.core.options import option
from fewparts.maps._matching import Matching, check_enough, is_ambiguous, match_variants

ABSENT = ("ref", "missing")
_MANY = 0.01  # of the map's variants; to lack more for being 0/0 moves a sample visibly
_NEXT_TO_NONE = 0.02  # of some calls or sites; callers write a few 0/0, and builds swap a few REF
_FAR_FEWER = 0.7  # of the predicted 0/0 calls; each of the 1000 Genomes has over 0.8
_COHORT = 10  # samples; so many leave too few sites unlisted to be moved much
_TELLING = 20  # calls or sites
_LEAST_FOUND = 0.2  # of the ALT sites that the map's frequencies predict for one sample
_LEAST_INSPECTED = 1000  # variants
_INSPECTED_CALLS = 10**7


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
    lacks_ref, is_alt_only = _lacks_ref(found, matching, means)
    is_biased = is_alt_only and bool(is_covered.sum() <= _NEXT_TO_NONE * len(wanted))
    if is_biased and absent is None:
        raise InputError(
            f"It seems to leave out sites for being 0/0 ({matching}), which would bias its place; "
            f"give {option('absent', 'ref')} if the whole genome was called, or else "
            "call the samples at all of the map's sites."
        )
    matching = replace(matching, is_biased=is_biased and absent == "missing")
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


def _lacks_ref(found: Genotypes, matching: Matching, means: np.ndarray) -> tuple[np.ndarray, bool]:
    """Which samples have too few 0/0 calls, and whether many sites seem left out for being 0/0.

    A sample from far away can have few too, but the sites that it lacks are not those at which
    0/0 is likeliest. A few samples that were called together count as one more, which is 0/0
    where all are.
    """
    n_samples, flipped = found.shape[0], matching.flipped
    every = int(matching.used.sum()) // max(_LEAST_INSPECTED, _INSPECTED_CALLS // n_samples) + 1
    some = np.flatnonzero(matching.used[::every]) * every
    copies = found.select(variants=some).to_array()
    is_called, is_ref = ~np.isnan(copies), copies == 0
    chances = np.square(np.where(flipped, means / 2, 1 - means / 2)[some])
    n_ref, n_due = is_ref.sum(axis=1), is_called @ chances
    if n_samples < _COHORT:
        n_ref = np.append(n_ref, np.sum(is_ref.any(axis=0) & (is_ref == is_called).all(axis=0)))
        n_due = np.append(n_due, np.sum(chances ** is_called.sum(axis=0), where=is_called.any(0)))
        is_called = np.vstack([is_called, is_called.any(axis=0)])
    n_called = is_called.sum(axis=1)
    # An unlisted site does not show its REF, so all are read the way that most listed ones are.
    likely = np.square(means / 2 if 2 * flipped.sum() > matching.used.sum() else 1 - means / 2)
    lean = is_called @ (np.nanmean(likely[::every]) - likely[some])
    lacking = 1 - n_called / len(likely[::every])
    leans = lean > 3 * np.nanstd(likely) * np.sqrt(n_called * lacking)
    lacks_ref = (n_due >= _TELLING / 2) & (
        n_ref <= np.where(leans, _FAR_FEWER, 2 * _NEXT_TO_NONE) * n_due
    )
    return lacks_ref[:n_samples], bool((lacks_ref & (lacking > _MANY)).any())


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
