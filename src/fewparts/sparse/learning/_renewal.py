"""Where atoms come from: samples, or the split of an atom that stands for two."""

import numpy as np
from scipy import sparse

from fewparts.core.checks import Matrix, as_dense, reciprocal
from fewparts.core.rows import has_direction, unit_rows
from fewparts.core.threads import split

_SAME = 1 - 1e-9  # a cosine that only copies reach, with room for rounding
_STRIP = 256
_SPLITS_TRIED, _POWER_ROUNDS = 4, 5  # more may find a better split, and take longer


def distinct_directions(
    X: Matrix, order: np.ndarray, n_most: int, *, signed: bool, taken: np.ndarray | None = None
) -> np.ndarray:
    """The first `n_most` of the rows `order` that repeat no earlier one, at length one.

    Nor do they repeat a row of `taken`. Opposite rows differ only if `signed`.
    """
    found = np.empty((0, X.shape[1])) if taken is None else taken
    n_taken = len(found)
    for part in split(len(order), min(n_most + 32, _STRIP), 1) if len(order) else []:
        unit = unit_rows(as_dense(X[order[part]]))[0]
        repeats = np.tril(_likeness(unit, unit, signed) > _SAME, -1).any(axis=1)
        repeats |= (_likeness(unit, found, signed) > _SAME).any(axis=1)
        found = np.concatenate([found, unit[has_direction(unit) & ~repeats]])
        if len(found) >= n_taken + n_most:
            break
    return found[n_taken : n_taken + n_most]


def first_atoms(X: Matrix, n_atoms: int, random: np.random.RandomState, signed: bool) -> np.ndarray:
    """Distinct samples at random and, if those run out, random directions."""
    atoms = distinct_directions(X, random.permutation(X.shape[0]), n_atoms, signed=signed)
    spare = random.standard_normal((n_atoms - len(atoms), X.shape[1]))
    return np.concatenate([atoms, unit_rows(spare)[0]])


def likeness_to_stronger(atoms: np.ndarray, energies: np.ndarray, signed: bool) -> np.ndarray:
    """Each atom's greatest cosine with one that has more energy, so that one of a pair stays."""
    order, result = np.argsort(-energies, kind="stable"), np.empty(len(atoms))
    ranked = atoms[order]
    for part in split(len(atoms), _STRIP, 1):
        cosines = _likeness(ranked[part], ranked[: part.stop], signed)
        result[order[part]] = np.tril(cosines, part.start - 1).max(axis=1)
    return result


def _likeness(left: np.ndarray, right: np.ndarray, signed: bool) -> np.ndarray:
    cosines = left @ right.T
    return cosines if signed else np.abs(cosines, out=cosines)


def best_split(codes: sparse.csc_array, residuals: np.ndarray) -> tuple[int, np.ndarray]:
    """The atom that most seems to stand for two, and the offset from it to either of them.

    Such an atom leaves its samples residuals along one line, in proportion to their weights.
    """
    squares = codes.power(2)
    energies = squares.sum(axis=0)
    strains = np.einsum("ij,ij->i", residuals, residuals) @ squares * reciprocal(energies)
    best, most, offset = 0, 0.0, np.zeros(residuals.shape[1])
    for atom in np.argsort(-strains * np.diff(codes.indptr), kind="stable")[:_SPLITS_TRIED]:
        users = slice(codes.indptr[atom], codes.indptr[atom + 1])
        left = residuals[codes.indices[users]]
        if not strains[atom]:
            continue
        line = left[np.einsum("ij,ij->i", left, left).argmax()]
        for _ in range(_POWER_ROUNDS):
            line = unit_rows(((left @ line) @ left)[None])[0][0]
        gain = float(np.square(left @ line).sum())
        if gain > most:
            best, most, offset = int(atom), gain, line * np.sqrt(gain / energies[atom])
    return best, offset
