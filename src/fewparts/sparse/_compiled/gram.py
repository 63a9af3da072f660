"""Reading single entries of the Gram matrix, whatever its form."""

import numpy as np

from fewparts.core.jit import inlined, kernel
from fewparts.sparse._compiled.state import FEATURES, Gram


@inlined
def inner(gram: Gram, query: int, earlier: int, later: int) -> float:
    """The inner product of two atoms, of which `earlier` has been in the query's code."""
    if gram.form != FEATURES:
        return gram.rows[gram.slots[earlier] + query * gram.stride, later]
    left, right = gram.features[earlier], gram.features[later]
    total = 0.0
    if len(gram.observed) == 0:
        for i in range(len(left)):
            total += left[i] * right[i]
        return total
    observed = gram.observed[query]
    for i in range(len(left)):
        total += left[i] * right[i] * observed[i]
    return total * gram.scales[query, earlier] * gram.scales[query, later]


@kernel
def group_gains(
    gram: Gram,
    sizes: np.ndarray,
    chosen: np.ndarray,
    weights: np.ndarray,
    targets: np.ndarray,
    groups: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Add to ``gains[query, group]`` the squared length that the group's atoms alone explain.

    With w its coefficients and c their correlations, that is 2 w·c - w·G w. `groups` are those of
    the `chosen`.
    """
    for query in range(len(sizes)):
        atoms, code, own = chosen[query], weights[query], groups[query]
        for i in range(sizes[query]):
            overlap = 0.0
            for j in range(i):
                if own[j] == own[i]:
                    overlap += code[j] * inner(gram, query, atoms[j], atoms[i])
            gains[query, own[i]] += code[i] * (2 * (targets[query, i] - overlap) - code[i])
