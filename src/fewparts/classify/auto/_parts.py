"""The training samples behind a committee's answer."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from fewparts.classify._evidence import Evidence, shown_parts, two_best
from fewparts.core.checks import Matrix
from fewparts.core.progress import silenced
from fewparts.core.threads import serial_blas, split
from fewparts.members import Space
from fewparts.sparse import products

_BLOCK_CELLS = 2**22


def with_parts(
    evidence: Evidence, X: Matrix, space: Space, classes: np.ndarray, n_parts: int, n_threads: int
) -> Evidence:
    """Adds the predicted class's rows that rebuild each of `X`, and the rival's nearest row."""
    (best, rival), codes, nearest = two_best(evidence.ranking), [], []
    for rows in space.blocks(X):
        features = space.features(X[rows], n_threads)
        codes.append(_within_class(space, classes, features, best[rows], n_threads))
        nearest.append(_nearest_in_class(space, classes, features, rival[rows]))
    shown, _ = shown_parts(sparse.vstack(codes, format="csr"), classes, evidence.ranking, n_parts)
    return replace(evidence, codes=shown, rival_atoms=np.concatenate(nearest))


def _within_class(
    space: Space, classes: np.ndarray, features: Matrix, wanted: np.ndarray, n_threads: int
) -> sparse.csr_array:
    with silenced():
        codes = [
            space.parts(features[wanted == label], np.flatnonzero(classes == label), n_threads)
            for label in np.unique(wanted)
        ]
    return sparse.vstack(codes, format="csr")[np.argsort(np.argsort(wanted, kind="stable"))]


def _nearest_in_class(
    space: Space, classes: np.ndarray, features: Matrix, wanted: np.ndarray
) -> np.ndarray:
    nearest = np.empty(len(wanted), int)
    with serial_blas():
        for label in np.unique(wanted):
            atoms, rows = np.flatnonzero(classes == label), np.flatnonzero(wanted == label)
            for block in split(len(rows), _BLOCK_CELLS // len(atoms), 1):
                likeness = products(features[rows[block]], space.linear.features[atoms])
                nearest[rows[block]] = atoms[likeness.argmax(axis=1)]
    return nearest
