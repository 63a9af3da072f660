import numpy as np
import pytest


@pytest.fixture(scope="session")
def planted():
    """Makes normal bags, their classes, and the place of the one moved instance of each bag.

    Class 0 has none, and class k has one that is moved along axis k.
    """

    def make(n_bags, seed, *, size=(4, 12), n_features=6, n_classes=2, shift=6.0):
        random = np.random.default_rng(seed)
        bags = [random.normal(size=(n, n_features)) for n in random.integers(*size, n_bags)]
        y, places = np.arange(n_bags) % n_classes, random.integers([len(bag) for bag in bags])
        for bag, label, place in zip(bags, y, places, strict=True):
            bag[place, label] += shift * (label > 0)
        return bags, y, places

    return make
