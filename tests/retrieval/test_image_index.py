"""`ImageIndex` against a brute-force search."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import NearestNeighbors

from fewparts import ImageIndex, InputError
from fewparts.io import read_samples
from fewparts.retrieval import BASES


@pytest.fixture
def images():
    return np.random.default_rng(0).uniform(0, 255, (30, 4, 5))


@pytest.mark.parametrize("basis", BASES)
@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_a_complete_basis_gives_the_neighbours_of_the_pixels(basis, scale, images):
    queries = np.random.default_rng(1).uniform(0, 255, (6, 4, 5))
    peer = NearestNeighbors(n_neighbors=4).fit(images.reshape(30, -1))
    distances, indices = ImageIndex(99, basis=basis).fit(images * scale).search(queries * scale, 4)
    expected = peer.kneighbors(queries.reshape(6, -1))
    assert_allclose(distances / scale, expected[0])
    assert_array_equal(indices, expected[1])


def test_the_svd_basis_is_the_leading_singular_vectors(images):
    vectors = np.linalg.svd(images.reshape(30, -1))[2][:3]
    components = ImageIndex(3, basis="svd").fit(images).components_
    assert_allclose(np.abs(components @ vectors.T), np.eye(3), atol=1e-12)


def test_every_form_of_a_query_finds_itself(images):
    index, image = ImageIndex(8).fit(images), images[7]
    holed = image.copy()
    holed[0, :2] = np.nan
    for query in image, image[None], image.reshape(1, -1), np.dstack([image] * 3):
        assert [each.tolist() for each in index.search(query, 1)] == [[[0]], [[7]]]
    assert index.search(image.ravel(), 1)[1] == index.search(image[..., None], 1)[1] == 7
    assert index.search(holed, 1)[1] == 7
    assert index.search(image, 99)[1].shape == (1, 30)


def test_added_images_follow_on_the_same_basis(images):
    index = ImageIndex(8).fit(images[:20])
    before = index.components_.copy()
    index.add(images[20:]).add(images[3], names="copy")
    assert_array_equal(index.components_, before)
    assert_array_equal(index.search(images, 1)[1].ravel(), np.arange(30))
    assert index.names_[index.search(images[3], 2)[1]].tolist() == [["3", "copy"]]
    assert len(index.thumbnails_) == 31


def test_precision_counts_the_matches_with_the_querys_label():
    index = ImageIndex().fit([[0], [1], [3], [10], [10], [10]], list("aabbbc"))
    assert index.precision_at_k([[0.1], [9]], ["a", "c"], k=3) == (2 + 1) / 6
    assert index.precision_at_k(k=1) == 4 / 6


@pytest.mark.parametrize("basis", BASES)
def test_blank_images_can_be_indexed(basis):
    index = ImageIndex(basis=basis).fit(np.zeros((3, 70, 131), np.uint8))
    assert index.search(np.zeros((70, 131)), 2)[1].tolist() == [[0, 1]]
    assert index.thumbnails_.shape == (3, 24, 44)


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda index, X: index.search(X[:, :3]), "resize"),
        (lambda index, X: index.search(X.mT), "resize"),
        (lambda index, X: index.search(X, 0), "k must"),
        (lambda index, X: index.search(X * np.nan), "nothing but NaN"),
        (lambda index, X: index.search(X * np.inf), "infinity"),
        (lambda index, X: index.add(X, range(30)), "or for none"),
        (lambda index, X: index.add(X, names=["one"]), "each of the 30"),
        (lambda index, X: index.precision_at_k(), "labels"),
        (lambda index, X: index.fit(X[0, 0]), "must be"),
        (lambda index, X: index.fit([X[0], X[1, :2]]), "regular"),
        (lambda index, X: index.set_params(basis="pca").fit(X), "basis must"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(act, message, images):
    index = ImageIndex().fit(images)
    with pytest.raises(InputError, match=message):
        act(index, images)
    assert len(index.names_) == len(index.features_) == 30
    with pytest.raises(NotFittedError):
        clone(index).search(images)


def test_faces_are_found(real_data):
    faces = read_samples(real_data / "faces/orl")
    index = ImageIndex().fit(faces.X[::2], faces.y[::2])
    assert index.precision_at_k(faces.X[1::2], faces.y[1::2]) > 0.88


def test_precision_refuses_labels_that_cannot_be_compared(images):
    y = np.arange(30) % 3
    for indexed, asked in (y, y.astype(str)), (y.astype(str), y):
        with pytest.raises(InputError, match="both as text"):
            ImageIndex().fit(images, indexed).precision_at_k(images, asked)
    for blank in [""] * 30, np.where(y, y, np.nan):
        with pytest.raises(InputError, match="all indexed images' labels"):
            ImageIndex().fit(images, blank).precision_at_k()
