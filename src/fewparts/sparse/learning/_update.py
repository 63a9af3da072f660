"""The atom update that both methods share.

Let E be what the samples that use an atom d, with weights w, would have left without it. Then

    d ← w·E + m d, scaled to length one;    w ← E d.

With m = 0 this is the power method on E, whose limit is K-SVD's leading singular pair (Aharon, Elad
and Bruckstein 2006). With m the squared weights of earlier batches, the first line minimises
|E - w d|² + m |d - d_before|², so that each batch moves an atom by its share of the evidence.
"""

import numpy as np
from scipy import sparse

from fewparts.core.jit import kernel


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
    _sweep(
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


@kernel
def _sweep(
    atoms: np.ndarray,
    residuals: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    inertia: np.ndarray,
    n_rounds: int,
    refit: bool,
    least: float,
    energies: np.ndarray,
    pull: np.ndarray,
) -> None:
    width = atoms.shape[1]
    for j in range(len(atoms)):
        atom, users = atoms[j], range(starts[j], starts[j + 1])
        for _ in range(n_rounds):
            for f in range(width):
                pull[f] = inertia[j] * atom[f]
            for user in users:
                residual, weight = residuals[rows[user]], weights[user]
                for f in range(width):
                    residual[f] += weight * atom[f]
                    pull[f] += weight * residual[f]
            squared = 0.0
            for f in range(width):
                squared += pull[f] * pull[f]
            if squared > 1e-280:
                shrink = 1 / np.sqrt(squared)
                for f in range(width):
                    atom[f] = pull[f] * shrink
            energies[j] = 0.0
            for user in users:
                residual, weight = residuals[rows[user]], weights[user]
                if refit:
                    weight = 0.0
                    for f in range(width):
                        weight += residual[f] * atom[f]
                    weights[user] = weight = max(weight, least)
                for f in range(width):
                    residual[f] -= weight * atom[f]
                energies[j] += weight * weight
