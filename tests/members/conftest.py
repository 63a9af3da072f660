import numpy as np
import pytest


@pytest.fixture
def mixtures():
    """Spectra of six bands under a baseline and a gain that vary more, and the bands' heights."""

    def make(n_samples, seed=0, shift=0):
        random, channels = np.random.default_rng(seed), np.arange(120)
        bands = np.exp(-0.5 * ((channels - np.linspace(10, 110, 6)[:, None]) / 4) ** 2)
        heights = 1 + 0.05 * random.normal(size=(n_samples, 6)) + shift
        baselines = random.normal(size=(n_samples, 2)) @ [np.ones(120), channels / 120]
        X = random.uniform(0.7, 1.3, (n_samples, 1)) * (heights @ bands) + baselines
        return X + 0.002 * random.normal(size=X.shape), heights

    return make
