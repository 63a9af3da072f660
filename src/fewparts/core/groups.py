"""Joining groups of samples that have something in common."""

import numpy as np


def joined(groups: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Groups that share one of the `others` become one, under the first of their names."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    names, codes = np.unique(groups, return_inverse=True)
    _, first, shared = np.unique(others, return_index=True, return_inverse=True)
    links = coo_array((np.ones(len(codes)), (codes, codes[first][shared])), [len(names)] * 2)
    parts = connected_components(links, directed=False)[1]
    return names[np.unique(parts, return_index=True)[1]][parts][codes]
