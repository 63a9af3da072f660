"""Files that leave out the sites at which their samples are 0/0."""

import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from fewparts import InputError, PCAMap, save
from fewparts.io import read_genotypes

N_VARIANTS = 1500
POSITIONS = 10 * np.arange(1, N_VARIANTS + 1)
CHROMOSOMES = (np.arange(N_VARIANTS) // 500 + 1).astype(str)
PLACES = {"bp_position": POSITIONS, "chromosome": CHROMOSOMES}


@pytest.fixture
def people(populations, as_genotypes):
    """Makes a map, in which ALT is A and is counted unless `swapped`; and three new people."""
    copies, _ = populations(63, N_VARIANTS)

    def make(swapped=False, **settings):
        swapped = np.broadcast_to(swapped, N_VARIANTS)
        alleles = {"allele_1": np.where(swapped, "G", "A"), "allele_2": np.where(swapped, "A", "G")}
        old = as_genotypes(np.where(swapped, 2 - copies, copies)[:60], **PLACES, **alleles)
        return PCAMap(2, scaling="genotype", **settings).fit(old), copies[60:].copy()

    return make


@pytest.fixture
def listing(as_genotypes):
    """Makes genotypes that list only the chosen sites."""
    return lambda copies, sites: as_genotypes(copies, **PLACES).select(variants=sites)


def write_vcf(path, records):
    header = [
        "##fileformat=VCFv4.2",
        '##FORMAT=<ID=DP,Number=1,Type=Integer,Description="Depth">',
        "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT me".replace(" ", "\t"),
    ]
    path.write_text("\n".join([*header, *(each.replace(" ", "\t") for each in records), ""]))
    return path


def alt_record(j, n):
    return f"chr{CHROMOSOMES[j]} {POSITIONS[j]} . G A . . . GT {'0/1' if n == 1 else '1/1'}"


def test_one_persons_vcf_lands_on_their_place(people, run, tmp_path):
    model, (me, *_) = people()
    records = [alt_record(j, n) for j, n in enumerate(me) if n]
    no_call, three_alleles = np.flatnonzero(me == 0)[:2]
    records += [
        f"chr1 {POSITIONS[no_call]} . G A . . . GT ./.",
        f"chr1 {POSITIONS[three_alleles]} . G A,T . . . GT 1/2",
    ]
    me[[no_call, three_alleles]] = np.nan
    write_vcf(tmp_path / "me.vcf", records)
    save(model, "map.fewparts")
    refused = run("project map.fewparts me.vcf")
    assert refused.status
    assert "--absent ref" in refused.err
    placed = pd.read_csv(io.StringIO(run("project map.fewparts me.vcf --absent ref").out))
    assert_allclose(placed[["PC1", "PC2"]], model.project([me]), atol=1e-3)
    for absent in ("ref", "missing"):
        outcome = run(f"project map.fewparts me.vcf --absent {absent} --json")
        assert json.loads(outcome.out)["biased"] == ("biased" in outcome.err) == (absent != "ref")


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize("share", [0.03, 0.2, 0.35])
def test_some_0_0_records_do_not_hide_the_absent_ones(share, swapped, people, listing):
    model, new = people(swapped)
    genotypes = listing(
        new[:1], (new[0] > 0) | (np.random.default_rng(1).random(N_VARIANTS) < share)
    )
    with pytest.raises(InputError, match="absent='ref'"):
        model.project(genotypes)
    expected = model.project(2 - new[:1] if swapped else new[:1])
    assert_allclose(model.project(genotypes, absent="ref"), expected, atol=1e-3)


def test_five_samples_called_together_are_stopped_and_a_cohort_is_not(populations, listing):
    copies, _ = populations(90, N_VARIANTS)
    model = PCAMap(2, scaling="genotype").fit(listing(copies[:60], slice(None)))
    with pytest.raises(InputError, match="absent="):
        model.project(listing(copies[-5:], copies[-5:].any(axis=0)))
    for n in (12, 30):
        sites = copies[-n:].any(axis=0) & (np.arange(N_VARIANTS) % 5 < 3)
        assert np.isfinite(model.project(listing(copies[-n:], sites))).all()


def test_a_sample_far_from_the_reference_needs_no_declaration(people, listing):
    (model, new), sites = people(), np.arange(N_VARIANTS) % 5 < 3
    new[:, np.random.default_rng(1).random(N_VARIANTS) < 0.6] = 2
    assert not model.match(listing(new[:1], sites), absent="missing").is_biased
    assert np.isfinite(model.project(listing(new[:1], sites))).all()


@pytest.mark.parametrize("settings", [{}, {"swapped": True}, {"kernel": "rbf"}])
@pytest.mark.parametrize("files", ["alone", "called together", "merged"])
def test_absent_sites_must_be_declared(files, settings, people, listing):
    model, new = people(**settings)
    new = new[: {"alone": 1, "called together": 2, "merged": 3}[files]]
    written = np.where(new == 0, np.nan, new) if files == "merged" else new
    genotypes = listing(written, new.any(axis=0))
    with pytest.raises(InputError, match="absent="):
        model.project(genotypes)
    whole, listed = (2 - new, 2 - written) if "swapped" in settings else (new, written)
    assert_allclose(model.project(genotypes, absent="ref"), model.project(whole), atol=1e-3)
    listed = np.where(new.any(axis=0), listed, np.nan)
    assert_allclose(model.project(genotypes, absent="missing"), model.project(listed), atol=1e-3)


def test_an_array_of_some_of_the_sites_needs_no_declaration(people, listing):
    (model, new), sites = people(), np.arange(N_VARIANTS) % 5 < 3
    expected = model.project(np.where(sites, new[:1], np.nan))
    assert_allclose(model.project(listing(new[:1], sites)), expected, atol=1e-3)


def test_a_map_of_minor_alleles_does_not_know_what_is_absent(people, listing):
    model, new = people(swapped=np.arange(N_VARIANTS) % 4 == 0)
    with pytest.raises(InputError, match="does not know its REF alleles"):
        model.project(listing(new[:1], new[0] > 0), absent="ref")


def test_what_was_not_called_is_not_taken_for_the_reference(people, listing):
    model, new = people()
    new[1] = np.nan
    genotypes = listing(new[:2], (new[0] > 0) & (CHROMOSOMES != "3"))
    expected = model.project(np.where(CHROMOSOMES != "3", new[:2], np.nan))
    assert_allclose(model.project(genotypes, absent="ref"), expected, atol=1e-3)
    variants = genotypes.variants
    other_build = replace(variants, ids=variants.ids + "x", positions=variants.positions + 1)
    with pytest.raises(InputError, match="same genome build"):
        model.project(replace(genotypes, variants=other_build), absent="ref")


def test_the_blocks_of_a_gvcf_are_the_reference(people, tmp_path):
    (model, (me, *_)), records = people(), []
    for j, n in enumerate(me):
        start, depth = f"chr{CHROMOSOMES[j]} {POSITIONS[j] - 3}", 0 if j % 9 == 0 else 30
        block = f"{start} . T <NON_REF> . . END={POSITIONS[j] + j % 2} GT:DP 0/0:{depth}"
        records.append(alt_record(j, n) if n else block)
        me[j] = n if n or depth else np.nan
    genotypes = read_genotypes(write_vcf(tmp_path / "me.g.vcf", records))
    assert_allclose(model.project(genotypes), model.project([me]), atol=1e-3)
    assert_allclose(
        model.project(genotypes.select(samples=[0, 0])), model.project([me, me]), atol=1e-3
    )
    assert model.match(genotypes).counts["in_blocks"] == np.sum(me == 0)
