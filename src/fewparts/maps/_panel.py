"""The samples that a map is fitted on, and any few of them that hold one of its axes."""

from typing import Any

import numpy as np

from fewparts.core.errors import InputError

_HELD = 2 / 3  # of an axis
_OVER_MEDIAN = 4  # a sample's share of all axes, against other samples'
_MOST_TOGETHER, _FEW, _HANDFUL = 3, 0.05, 0.1  # samples, then shares of all


def as_panel(mask: Any, n_samples: int, name: str = "fit_on") -> np.ndarray:
    if mask is None:
        return np.ones(n_samples, bool)
    if (mask := np.array(mask)).dtype != bool or mask.shape != (n_samples,) or mask.sum() < 2:
        raise InputError(
            f"{name} must be a mask of the {n_samples:,} samples with two or more set."
        )
    return mask


def holders(vectors: np.ndarray, is_fitted: np.ndarray) -> np.ndarray:
    """Samples that lie far out, in a direction that three at most share. More are a population.

    `vectors` are scores whose squares sum to one over the fitted samples. Any mix of them counts as
    an axis, since components of equal variance mix.
    """
    vectors, n_fitted = np.nan_to_num(vectors), is_fitted.sum()
    shares = np.square(vectors).sum(axis=1)
    least = max(_HELD / _MOST_TOGETHER, _OVER_MEDIAN * np.median(shares[is_fitted]))
    far = np.flatnonzero(is_fitted & (shares > least))
    axes = vectors[far] @ vectors.T / np.sqrt(shares[far, None])
    together = axes > np.sqrt(shares[far, None]) / 4
    is_held = np.square(axes * together)[:, is_fitted].sum(axis=1) > _HELD
    far = far[is_held & (together.sum(axis=1) <= min(_MOST_TOGETHER, _FEW * n_fitted))]
    return far if len(far) <= _HANDFUL * n_fitted else far[:0]
