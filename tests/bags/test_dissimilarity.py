"""Bags as vectors, against SciPy's distances."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

from fewparts import BagDissimilarity, InputError
from fewparts.bags import BagSpace, InstanceScaling, _packed
from fewparts.bags._packed import PackedBags

METRICS = ["euclidean", "cosine", "inner"]


def directly(bags, prototypes, metric):
    if metric == "inner":
        return np.array([(-bag @ prototypes.T).min(axis=0) for bag in bags])
    return np.array([cdist(bag, prototypes, metric).min(axis=0) for bag in bags])


@given(
    sizes=st.lists(st.integers(1, 90), min_size=1, max_size=6),
    metric=st.sampled_from(METRICS),
    unit=st.sampled_from([1e-100, 1.0, 255.0, 1e100]),
    is_sparse=st.booleans(),
)
def test_it_is_the_least_over_each_bag_wherever_blocks_cut_it(sizes, metric, unit, is_sparse):
    random = np.random.default_rng(sum(sizes))
    bags = [random.normal(size=(size, 4)) for size in sizes]
    given_bags = [(sparse.csr_array if is_sparse else np.array)(bag * unit) for bag in bags]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_packed, "_BLOCK_CELLS", 1)
        model = BagDissimilarity(n_prototypes=7, metric=metric).fit(given_bags)
        found = model.transform(given_bags)
    prototypes = sparse.csr_array(model.prototypes_).toarray() / unit
    power = {"euclidean": 1, "cosine": 0, "inner": 2}[metric]
    np.testing.assert_allclose(found / unit**power, directly(bags, prototypes, metric), atol=1e-10)


def test_prototypes_are_different_instances_of_the_bags_they_name(planted):
    bags = planted(30, 0)[0]
    model = BagDissimilarity(n_prototypes=100)
    own = model.fit_transform(bags)[model.prototype_bags_, np.arange(100)]
    assert len(np.unique(model.prototypes_, axis=0)) == 100
    assert not own.any()
    assert BagDissimilarity().fit_transform(bags).shape == (30, sum(map(len, bags)))


def test_one_huge_bag_does_not_crowd_out_the_others():
    random = np.random.default_rng(0)
    bags = [random.normal(size=(size, 2)) for size in [10_000] + [10] * 50]
    assert np.mean(BagDissimilarity(n_prototypes=100).fit(bags).prototype_bags_ == 0) < 0.1


def test_single_precision_keeps_small_distances_far_from_the_origin(planted):
    bags = [(bag + 1e4).astype(np.float32) for bag in planted(10, 0)[0]]
    model = BagDissimilarity().fit(bags[:5])
    found = model.transform(bags[5:])
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, directly(bags[5:], model.prototypes_, "euclidean"), rtol=1e-4)


def test_standardising_uses_the_observed_training_values_alone(planted, monkeypatch):
    monkeypatch.setattr(_packed, "_BLOCK_CELLS", 1)
    bags = [np.column_stack([bag * 40 + 1e6, np.full(len(bag), 0.1)]) for bag in planted(30, 0)[0]]
    for bag in bags[:9]:
        bag[:, 1] = np.nan
    rows = np.vstack(bags[:20])[:, :-1]
    new = [(bag[:, :-1] - np.nanmean(rows, axis=0)) / np.nanstd(rows, axis=0) for bag in bags[20:]]
    model = BagDissimilarity(scaling="standard").fit(bags[:20])
    assert not model.prototypes_[:, -1].any()
    expected = directly(new, model.prototypes_[:, :-1], "euclidean")
    np.testing.assert_allclose(model.transform(bags[20:]), expected, rtol=1e-8)


def test_a_vector_of_zeros_is_at_a_right_angle_to_all():
    model = BagDissimilarity(metric="cosine").fit([[[0, 0], [1, 0]]])
    assert sorted(model.transform([[[0, 0]], [[2, 0]]]).ravel()) == [0, 1, 1, 1]


def test_a_summary_is_the_minimum_maximum_and_mean(planted, monkeypatch):
    monkeypatch.setattr(_packed, "_BLOCK_CELLS", 1)
    bags = PackedBags.checked(planted(8, 0, size=(1, 100))[0])
    scaling = InstanceScaling.of_bags("none", bags, 1)
    space, _ = BagSpace.learn(bags, scaling, 3, np.random.RandomState(0))
    expected = [np.concatenate([bag.min(0), bag.max(0), bag.mean(0)]) for bag in bags.parts]
    np.testing.assert_allclose(space.describe(bags, ["summary"], 2)["summary"], expected)


def test_a_length_beside_word_counts_does_not_drown_them():
    random = np.random.default_rng(0)
    counts = random.poisson(0.1, size=(40, 10, 30)).astype(float)
    counts[..., 0] = random.uniform(1e4, 1e5, size=(40, 10))
    level = abs(BagDissimilarity(scaling="auto").fit(counts).prototypes_).power(2).mean(axis=0)
    assert level[0] == pytest.approx(level[1:].max())


def test_memory_follows_neither_a_bag_nor_the_width_of_sparse_ones():
    random = np.random.default_rng(0)
    wide = [sparse.random_array((20, 10**5), density=1e-4, rng=random) for _ in range(40)]
    for bags in ([random.normal(size=(60_000, 3))], wide):  # 480 MB of products; 640 MB if dense
        model = BagDissimilarity(n_jobs=1).fit(bags)
        tracemalloc.start()
        model.transform(bags)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 60e6
    with pytest.raises(InputError, match="would fill in"):
        BagDissimilarity(scaling="standard").fit(wide)
