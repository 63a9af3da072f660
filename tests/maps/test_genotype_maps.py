"""Maps of packed genotypes, their filters, and the matching of variants."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fewparts import InputError, PCAMap, filter_variants
from fewparts.maps import _filters, _solvers
from fewparts.maps._scaled_genotypes import ScaledGenotypes, code_counts
from fewparts.preprocessing import Scaling


@pytest.mark.parametrize("shape", [(2, 3), (5, 17), (63, 4100), (64, 16)])
def test_packed_products_are_those_of_the_scaled_matrix(shape, populations, as_genotypes):
    copies, random = populations(*shape, missing=0.1, seed=3)[0], np.random.default_rng(0)
    genotypes, flipped = as_genotypes(copies), random.random(shape[1]) < 0.3
    counts = [
        (copies == 2).sum(0),
        np.isnan(copies).sum(0),
        (copies == 1).sum(0),
        (copies == 0).sum(0),
    ]
    assert_array_equal(code_counts(genotypes, 2).T, counts)
    scaling = Scaling("standard", random.uniform(0, 2, shape[1]), random.uniform(1, 2, shape[1]))
    packed = ScaledGenotypes(genotypes, scaling, genotypes.rows, flipped, 2)
    Z = np.nan_to_num(scaling.apply(np.where(flipped, 2 - copies, copies)))
    left, right = random.normal(size=(shape[0], 19)), random.normal(size=(shape[1], 19))
    for found, expected in (
        (packed.times(right), Z @ right),
        (packed.transposed_times(left), Z.T @ left),
        (packed.gram_times(left[:, :5]), Z @ Z.T @ left[:, :5]),
        (packed.gram(), Z @ Z.T),
    ):
        assert_allclose(found, expected, atol=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize("scaling", ["genotype", "standard", "none"])
def test_a_file_gives_the_map_of_its_array(scaling, populations, as_genotypes):
    copies, _ = populations(41, 600, missing=0.05 * (scaling == "genotype"))
    copies[:, 7], copies[:, 8], copies[:, 9] = 2, 1, np.nan
    packed, plain = (PCAMap(4, scaling=scaling).fit(X) for X in (as_genotypes(copies), copies))
    assert packed.constant_features_.tolist() == [7, 8, 9]
    for name in ("scores_", "explained_variance_ratio_", "shrinkage_"):
        assert_allclose(getattr(packed, name), getattr(plain, name), atol=1e-3)


def test_eigenvalues_are_those_of_the_definition(populations, as_genotypes):
    copies, _ = populations(30, 500)
    f = copies.mean(axis=0) / 2
    Z = (copies - 2 * f) / np.sqrt(2 * f * (1 - f))
    model = PCAMap(5, scaling="genotype").fit(as_genotypes(copies))
    assert_allclose(29 * model.explained_variance_, np.linalg.eigvalsh(Z @ Z.T)[:-6:-1], rtol=1e-5)


@pytest.mark.parametrize("n_variants", [12, 200, 5000])
def test_iterating_finds_the_same_map_on_any_threads(
    n_variants, populations, as_genotypes, monkeypatch
):
    genotypes = as_genotypes(populations(601, n_variants, drift=0.02, missing=0.01)[0])
    exact = PCAMap(scaling="genotype").fit(genotypes)
    monkeypatch.setitem(_solvers._ITERATE_FROM, np.float32, 300)
    one, two = (PCAMap(scaling="genotype", n_jobs=n).fit(genotypes) for n in (1, 2))
    assert_array_equal(one.scores_, two.scores_)
    assert_allclose(one.explained_variance_, exact.explained_variance_, rtol=1e-4)
    assert_allclose(one.components_[:2], exact.components_[:2], atol=1e-4)
    assert_allclose(one.shrinkage_, exact.shrinkage_, rtol=0.01)


def test_filters_count_what_they_leave_out(populations, as_genotypes):
    copies = np.random.default_rng(0).binomial(2, 0.5, (203, 9)).astype(float)
    copies[:60, 0], copies[10:, 1], copies[:, 2] = np.nan, 2, 0
    copies[:, 4], copies[:, 5], copies[:, 8] = copies[:, 3], 2 - copies[:, 3], copies[:, 3]
    copies[:20, 4] = np.nan
    genotypes = as_genotypes(copies, chromosome=["1"] * 8 + ["2"])
    kept, counts = filter_variants(genotypes)
    assert counts == {"missing": 1, "rare": 2, "linked": 2}
    assert kept.variants.ids.tolist() == ["v3", "v6", "v7", "v8"]


@pytest.mark.parametrize("n_samples", [37, 130])
def test_pruning_is_the_greedy_rule(n_samples, as_genotypes, monkeypatch):
    random = np.random.default_rng(0)
    liability = random.normal(size=(2, n_samples, 400))
    for j in range(1, 400):
        liability[..., j] = 0.9 * liability[..., j - 1] + 0.44 * liability[..., j]
    copies = (liability > random.uniform(-0.8, 0.8, 400)).sum(axis=0).astype(float)
    copies[random.random(copies.shape) < 0.03] = np.nan
    filled = np.where(np.isnan(copies), np.round(np.nanmean(copies, axis=0)), copies)
    r2, expected = np.corrcoef(filled.T) ** 2, []
    for j in range(400):
        if not (r2[j, expected[-5:]] > 0.3).any():
            expected.append(j)
    order = random.permutation(400)  # the file need not be sorted
    genotypes = as_genotypes(copies[:, order], bp_position=order + 1)
    monkeypatch.setattr(_filters, "_BLOCK_BYTES", 1000)
    kept, _ = filter_variants(genotypes, min_frequency=0, max_r2=0.3, window=5)
    assert sorted(kept.variants.positions - 1) == expected


@pytest.fixture
def reference(populations, as_genotypes):
    """A map, new genotypes in its coding, and their scores. Every tenth variant is A/T."""
    copies, _ = populations(90, 3000)
    others = np.where(np.arange(3000) % 10, "G", "T")
    model = PCAMap(2, scaling="genotype").fit(as_genotypes(copies[:60], allele_2=others))
    new = as_genotypes(copies[60:], allele_2=others)
    return model, new, model.project(new)


def altered(genotypes, **columns):
    return replace(genotypes, variants=replace(genotypes.variants, **columns))


def test_variants_match_by_id_in_any_order_or_else_by_position(reference):
    model, new, scores = reference
    moved = altered(new, positions=new.variants.positions + 7).select(
        variants=slice(None, None, -1)
    )
    unnamed = altered(new, ids=np.full(3000, ""), chromosomes=np.full(3000, "chr1"))
    for genotypes, how in ((moved, "by_id"), (unnamed, "by_position")):
        assert model.match(genotypes).counts[how] == 3000
        assert_allclose(model.project(genotypes), scores, atol=1e-4)


@pytest.mark.parametrize("change", ["swapped", "other_strand", "both", "only_ambiguous"])
def test_alleles_are_recoded_and_ambiguous_ones_never_miscoded(change, reference, as_genotypes):
    model, new, _ = reference
    copies, is_ambiguous = new.to_array(), np.arange(3000) % 10 == 0
    alleles = np.array([new.variants.counted_alleles, new.variants.other_alleles], str)
    changed = is_ambiguous if change == "only_ambiguous" else np.arange(3000) % 3 == 0
    expected = model.project(np.where(is_ambiguous, np.nan, copies))
    if change in ("swapped", "both"):
        copies, alleles = (
            np.where(changed, 2 - copies, copies),
            np.where(changed, alleles[::-1], alleles),
        )
    if change != "swapped":
        alleles = np.where(
            changed, np.strings.translate(alleles, str.maketrans("ACGT", "TGCA")), alleles
        )
    recoded = as_genotypes(copies, allele_1=alleles[0], allele_2=alleles[1])
    assert model.match(recoded).counts["strand_ambiguous"] == 300
    assert_allclose(model.project(recoded), expected, atol=1e-3)


def test_a_third_allele_is_left_out_and_an_unseen_one_is_not(reference, as_genotypes):
    model, new, _ = reference
    copies = new.select(samples=[0]).to_array()
    first, second = (
        np.array(each, str) for each in (new.variants.counted_alleles, new.variants.other_alleles)
    )
    # PLINK lists the one allele that it saw last.
    second, first = np.where(copies[0] == 2, first, second), np.where(copies[0] == 1, first, "0")
    first[1], second[1] = "C", "G"
    alone = as_genotypes(np.where(copies == 1, 1.0, 0.0), allele_1=first, allele_2=second)
    assert model.match(alone).counts["other_alleles"] == 1
    copies[:, ::10] = copies[:, 1] = np.nan
    assert_allclose(model.project(alone), model.project(copies), atol=1e-3)


def test_too_few_shared_variants_are_refused(reference):
    model, new, _ = reference
    with pytest.raises(InputError, match="Too few variants are shared: 40 of the map's 3,000"):
        model.project(new.select(variants=slice(40)))


def test_a_kernel_map_of_genotypes_matches_variants_too(populations, as_genotypes):
    copies, _ = populations(30, 200)
    model = PCAMap(2, scaling="genotype", kernel="rbf").fit(as_genotypes(copies))
    swapped = as_genotypes(2 - copies, allele_1=["G"] * 200, allele_2=["A"] * 200)
    assert_allclose(model.project(swapped), model.scores_, atol=1e-9)


@pytest.mark.parametrize(
    "change",
    [
        lambda g: replace(g, calls=g.calls[:, :1]),
        lambda g: replace(g, calls=g.calls[:-1]),
        lambda g: replace(g, calls=g.calls.astype(int)),
        lambda g: replace(g, rows=g.rows - 1),
        lambda g: replace(g, rows=g.rows[1:]),
        lambda g: replace(g, ids=np.tile(g.ids, 9), families=np.tile(g.ids, 9)),
        lambda g: altered(g, positions=g.variants.positions[1:]),
        lambda g: g.select(samples=[]),
        lambda g: g.select(samples=["a"]),
        lambda g: g.select(variants=[20]),
    ],
)
def test_genotypes_of_wrong_shapes_cannot_be_made(change, populations, as_genotypes):
    with pytest.raises(InputError):
        change(as_genotypes(populations(9, 20)[0]))


def test_rows_changed_in_place_reach_no_kernel(reference):
    model, new, _ = reference
    new.rows[0] = 10**9
    for use in (model.project, PCAMap().fit, filter_variants):
        with pytest.raises(InputError, match="a row of calls"):
            use(new)


def test_one_index_selects_one_and_an_array_is_no_genotypes(reference):
    model, new, _ = reference
    assert new.select(samples=3, variants=5).to_array().tolist() == [[new.to_array()[3, 5]]]
    for use in (model.match, filter_variants):
        with pytest.raises(InputError, match="read_genotypes"):
            use(new.to_array())


@pytest.mark.parametrize("iterate_from", [300, 1500])
def test_repeating_every_sample_changes_no_correction(
    iterate_from, populations, as_genotypes, monkeypatch
):
    copies, _ = populations(60, 2000)
    monkeypatch.setitem(_solvers._ITERATE_FROM, np.float32, iterate_from)
    once, often = (PCAMap().fit(as_genotypes(np.tile(copies, (n, 1)))) for n in (1, 6))
    assert once.n_clear_ == often.n_clear_ == 2
    assert_allclose(often.shrinkage_, once.shrinkage_, rtol=0.01)
