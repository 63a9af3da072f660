import numpy as np
import pytest
from scipy.spatial import KDTree


@pytest.fixture(scope="session")
def fields():
    """Gives a noisy cube of fields in four classes, the truth, and a few labels."""

    def make(shape=(44, 52), seed=0, n_labels=90):
        random, places = np.random.default_rng(seed), np.indices(shape).reshape(2, -1).T
        centres = random.uniform(0, shape, (shape[0] * shape[1] // 110, 2))
        truth = (KDTree(centres).query(places)[1] % 4 + 1).reshape(shape)
        spectra = np.random.default_rng(99).normal(0, 0.5, (5, 24)).cumsum(axis=1) + 20
        cube = spectra[truth] + random.normal(0, 2.5, (*shape, 24))
        labels = truth * (random.permutation(truth.size) < n_labels).reshape(shape)
        return cube.astype(np.float32), truth, labels

    return make
