"""The atom update that both methods share.

Let E be what the samples that use an atom d, with weights w, would have left without it. Then

    d ← w·E + m d, scaled to length one;    w ← E d.

With m = 0 this is the power method on E, whose limit is K-SVD's leading singular pair (Aharon, Elad
and Bruckstein 2006). With m the squared weights of earlier batches, the first line minimises
|E - w d|² + m |d - d_before|², so that each batch moves an atom by its share of the evidence.
"""

import numpy as np
from scipy import sparse

from fewparts.sparse._compiled.learning import update_each_atom


def update_atoms(
    atoms: np.ndarray,
    residuals: np.ndarray,
    codes: sparse.csc_array,
    inertia: np.ndarray,
    *,
    n_rounds: int,
    refit: bool,
    positive: bool,
) -> np.ndarray:
    """Update each atom in turn, with `residuals` and `codes`, in place.

    Without `refit` the weights stay. Returns each atom's sum of squared weights.
    """
    energies, scratch = np.zeros(len(atoms)), np.empty(atoms.shape[1])
    starts, rows = codes.indptr.astype(np.int64), codes.indices.astype(np.int64)
    least = 0.0 if positive else -np.inf
    update_each_atom(
        atoms,
        residuals,
        starts,
        rows,
        codes.data,
        inertia,
        n_rounds,
        refit,
        least,
        energies,
        scratch,
    )
    return energies
