"""The loop behind `learning._update`, whose docstring has the equations."""

import numpy as np

from fewparts.core.jit import kernel


@kernel
def update_each_atom(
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
