"""Whether a table has any component at all, by a Monte Carlo test.

Marchenko and Pastur's law assumes many entries of one variance, and a gap at its column's mean has
none. So the table is compared with Gaussian noise that has the same gaps and scaling.
"""

import numpy as np
from scipy.sparse.linalg import svds
from scipy.special import stdtrit

from fewparts.maps._scaled import ScaledTable
from fewparts.maps._scaling import table_scaling

#: Values in a table, from which the law is good enough.
MANY_VALUES = 2500
_N_DRAWS = 99  # to beat all is a test at the 1% level
_BEYOND_DOUBT = 1 - 2e-4
_ITERATE_FROM = 300
_SEED = 0x5EED_F111  # not one that a user's simulated table is likely to share


def is_noise(Z: ScaledTable, scaling: str) -> bool:
    """The draws end as soon as one is as strong as Z, or all are far weaker."""
    gaps, observed = Z.missing[:, Z.values.any(axis=0)], _leading_share(Z.values)
    scaling = scaling if scaling == "standard" else "none"
    random, shares = np.random.default_rng(_SEED), []
    for n in range(1, _N_DRAWS + 1):
        noise = random.standard_normal(gaps.shape)
        noise[gaps] = np.nan
        noise = table_scaling(scaling, noise).apply(noise)
        shares.append(_leading_share(ScaledTable(noise).values))
        if shares[-1] >= observed * (1 - 1e-9):
            return True
        if n > 2:
            reach = stdtrit(n - 1, _BEYOND_DOUBT) * np.std(shares, ddof=1) * np.sqrt(1 + 1 / n)
            if observed > np.mean(shares) + reach:
                break
    return False


def _leading_share(Z: np.ndarray) -> float:
    """Of the variance, in the first component."""
    Z = Z if Z.shape[0] <= Z.shape[1] else Z.T
    if len(Z) < _ITERATE_FROM:
        first = np.linalg.eigvalsh(Z @ Z.T)[-1]
    else:
        start = np.random.default_rng(0).standard_normal(len(Z))
        first = svds(Z, 1, tol=1e-2, v0=start, return_singular_vectors=False)[0] ** 2
    return float(first / np.einsum("ij,ij->", Z, Z))
