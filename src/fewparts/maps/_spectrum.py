"""All eigenvalues of the data, or a summary of them, and what they say about new samples."""

from dataclasses import dataclass

import numpy as np

_TRACY_WIDOM = 2.02  # the 99th percentile of that law for real matrices: a test at the 1% level
_TALL = 100  # samples a feature; shrinkage goes as features over samples, so is then slight


@dataclass(frozen=True)
class Spectrum:
    """Falling eigenvalues of Z Zᵀ.

    The first `n_exact` are themselves. Each later one stands for `counts` that lie near it.
    """

    values: np.ndarray
    counts: np.ndarray
    n_exact: int

    @classmethod
    def whole(cls, values: np.ndarray, n_samples: int) -> "Spectrum":
        values = np.maximum(values[: n_samples - 1], 0)  # centring leaves no more than these
        return cls(values, np.ones(len(values)), len(values))

    def largest(self, n: int) -> "Spectrum":
        """Without the zeros that a rank of `n` adds, and which are no noise."""
        counts = np.diff(np.minimum(np.cumsum(self.counts), n), prepend=0)
        return Spectrum(self.values[counts > 0], counts[counts > 0], min(self.n_exact, n))

    def n_clear(self, longer_side: int, rounding: float = 1e-12) -> int:
        """How many eigenvalues stand clear of the bulk of noise.

        The mean and variance of those below a candidate fix a Marchenko-Pastur law, which allows
        for correlated features (Patterson, Price and Reich 2006). The last candidate above that
        law's edge counts, since equal ones would hide each other. Noise is at least
        `rounding` times the first.
        """
        shares = self.values / self.values[0]
        n, first, second = (np.cumsum((self.counts * shares**k)[::-1])[::-1][1:] for k in range(3))
        n_tried = min(self.n_exact, round(self.counts.sum()) // 2, len(n))
        n, first, second = n[:n_tried], first[:n_tried], second[:n_tried]
        mean = np.maximum(first / n, rounding)
        root = np.sqrt(np.maximum(second / n / mean**2 - 1, n / longer_side))
        edge = (1 + root) ** 2 + _TRACY_WIDOM * (1 + root) ** (4 / 3) * root / n ** (2 / 3)
        return int(np.flatnonzero(shares[:n_tried] > edge * mean).max(initial=-1)) + 1

    def shrinkage(self, n_components: int, n_clear: int, shape: tuple[int, float]) -> np.ndarray:
        """A new sample's score over a like training sample's (Dey and Lee 2019):

            1 / (1 + sum over the noise of l_j / (l_k - l_j) / (n - 1)).

        Clear components far below k count as its noise too, for a spectrum that only tails off.
        The formula does not hold inside the bulk, where the factor is left at one.
        """
        (n_samples, n_features), factors = shape, np.ones(n_components)
        if n_samples < _TALL * n_features:
            is_bulk = np.arange(len(self.values)) >= n_clear
            for k, own in enumerate(self.values[: min(n_clear, n_components)]):
                noise = (is_bulk & (self.values < own)) | (self.values < own / 2)
                pull = self.counts[noise] @ (self.values[noise] / (own - self.values[noise]))
                factors[k] = 1 / (1 + pull / (n_samples - 1))
        return factors

    def n_wanted(self, n_components: float | None, total: float, floor: float) -> int:
        """For a count, a share of `total`, or all; none lies under `floor` times the first."""
        values = self.values[: self.n_exact]
        rank = int(np.count_nonzero(values > floor * values[0]))
        if n_components is not None and n_components < 1:
            reached = np.cumsum(values) >= n_components * total * (1 - 1e-12)
            n_components = int(np.count_nonzero(~reached)) + 1
        return int(min(n_components or rank, rank))
