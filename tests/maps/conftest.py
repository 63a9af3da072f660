import numpy as np
import pytest
from bed_reader import to_bed

from fewparts.io import read_genotypes


@pytest.fixture(scope="session")
def populations():
    """Makes copies of an allele, a row a sample, and each sample's population."""

    def make(n_samples, n_variants, *, n_populations=3, drift=0.05, missing=0.0, seed=0):
        random = np.random.default_rng(seed)
        common = random.uniform(0.15, 0.85, n_variants)
        spread = (1 - drift) / drift
        own = random.beta(common * spread, (1 - common) * spread, (n_populations, n_variants))
        groups = np.arange(n_samples) % n_populations
        copies = random.binomial(2, own[groups]).astype(float)
        copies[random.random(copies.shape) < missing] = np.nan
        return copies, groups

    return make


@pytest.fixture
def write_bed(tmp_path):
    """Writes a PLINK set with bed-reader, and returns the .bed's path."""

    def write(copies, name="set", **properties):
        n = copies.shape[1]
        usual = {
            "sid": [f"v{j}" for j in range(n)],
            "chromosome": ["1"] * n,
            "bp_position": np.arange(1, n + 1),
            "allele_1": ["A"] * n,
            "allele_2": ["G"] * n,
        }
        to_bed(
            tmp_path / f"{name}.bed", copies.copy(), properties=usual | properties, num_threads=1
        )
        return tmp_path / f"{name}.bed"

    return write


@pytest.fixture
def as_genotypes(write_bed):
    names = map(str, range(100))
    return lambda copies, **more: read_genotypes(write_bed(copies, next(names), **more))
