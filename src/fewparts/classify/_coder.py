"""Class residuals: code a query, then rebuild it from each class's weights alone.

With G the atoms' Gram matrix and c their correlations with a query of unit length, the weights w
of one class leave the squared residual 1 - 2 w·c + w·G w (Wright et al. 2009). For ridge it is
weighed against |w|² (Zhang, Yang and Feng 2011).
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from fewparts.classify._dictionary import Dictionary
from fewparts.classify._scaling import Scaling
from fewparts.core.checks import Matrix, as_dense, incomplete_rows
from fewparts.core.progress import tracked
from fewparts.core.threads import map_blocks, split
from fewparts.sparse import (
    Codes,
    LinearAtoms,
    Queries,
    Ridge,
    Solver,
    pursue,
    reciprocal,
)

_KEPT_GRAM_BYTES = 128 * 2**20
_RIDGE_BLOCK_CELLS = 2**22
_DUPLICATE = 1 - 1e-12


@dataclass(frozen=True)
class Evidence:
    """What coding says about each query."""

    #: Per class, the squared residual r²; for ridge r² / (r² + |w|²), which is bounded too.
    distances: np.ndarray
    codes: sparse.csr_array | None = None
    has_classmate: np.ndarray | None = None  # whether a held-out atom could use its own class

    @classmethod
    def join(cls, blocks: Iterable["Evidence"]) -> "Evidence":
        parts = list(blocks)
        codes = [part.codes for part in parts if part.codes is not None]
        return cls(
            np.concatenate([part.distances for part in parts]),
            sparse.vstack(codes, format="csr") if codes else None,
        )

    def take(self, rows: np.ndarray) -> "Evidence":
        codes = None if self.codes is None else self.codes[rows]
        return Evidence(self.distances[rows], codes)


class Coder:
    """A scaling, a dictionary whose atoms have classes, and a solver."""

    def __init__(
        self,
        scaling: Scaling,
        dictionary: Dictionary,
        solver: Solver,
        class_of_atom: np.ndarray,
        n_classes: int,
    ) -> None:
        self.scaling, self.dictionary, self.solver = scaling, dictionary, solver
        self.class_of_atom, self.n_classes = class_of_atom, n_classes
        self._ridge: Ridge | None = None

    def weigh(self, X: Matrix, n_threads: int, n_parts: int = 0) -> Evidence:
        """Evidence on unscaled rows, with the `n_parts` largest weights of each code."""
        gaps = incomplete_rows(X, "X")
        if not gaps.any():
            return self._weigh_complete(X, self.scaling.apply, n_threads, n_parts)
        parts = [self._weigh_incomplete(X[gaps], n_threads, n_parts)]
        if not gaps.all():
            parts.append(self._weigh_complete(X[~gaps], self.scaling.apply, n_threads, n_parts))
        return Evidence.join(parts).take(np.argsort(np.argsort(~gaps, kind="stable")))

    def hold_out(self, held: np.ndarray, groups: np.ndarray | None, n_threads: int) -> Evidence:
        """Evidence on the atoms `held`, each coded without itself, its duplicates or its group."""
        atoms, has_classmate = self.dictionary.atoms, np.zeros(len(held), bool)

        def make_queries(block: slice) -> tuple[Queries, np.ndarray]:
            rows = held[block]
            queries = atoms.own_queries(rows)
            correlations = queries.correlations[:, : atoms.n_atoms]
            own = correlations[np.arange(len(rows)), rows]
            barred = correlations >= _DUPLICATE * np.where(own > 0, own, np.inf)[:, None]
            if groups is not None:
                barred |= groups[rows, None] == groups
            classmates = self.class_of_atom[rows, None] == self.class_of_atom
            has_classmate[block] = (classmates > barred).any(axis=1) & (own > 0)
            return queries, barred

        evidence = self._code(len(held), make_queries, n_threads)
        return replace(evidence, has_classmate=has_classmate)

    def release_memory(self) -> None:
        """Forget a large Gram matrix: a fitted model should be about the size of its data."""
        atoms = self.dictionary.atoms
        if atoms.gram is not None and atoms.gram.nbytes > _KEPT_GRAM_BYTES:
            atoms.gram = None

    def _weigh_complete(
        self, X: Matrix, prepare: Callable[[Matrix], Matrix], n_threads: int, n_parts: int
    ) -> Evidence:
        atoms = self.dictionary.atoms
        return self._code(
            X.shape[0], lambda rows: (atoms.queries(prepare(X[rows])), None), n_threads, n_parts
        )

    def _weigh_incomplete(self, X: Matrix, n_threads: int, n_parts: int) -> Evidence:
        scaled = self.scaling.apply(as_dense(X))
        scaled[np.isnan(as_dense(X)).all(axis=1)] = 0  # an anchor alone says nothing
        linear = LinearAtoms(self.dictionary.rows)
        if self.dictionary.is_linear and not self.solver.is_plain_ridge:
            return self._code(
                len(scaled),
                lambda rows: (linear.incomplete_queries(scaled[rows]), None),
                n_threads,
                n_parts,
                incomplete=True,
            )
        repaired = _repair(scaled, linear, n_threads)
        return self._weigh_complete(repaired, lambda rows: rows, n_threads, n_parts)

    def _code(
        self,
        n_queries: int,
        make_queries: Callable[[slice], tuple[Queries, np.ndarray | None]],
        n_threads: int,
        n_parts: int = 0,
        incomplete: bool = False,
    ) -> Evidence:
        """`make_queries` gives a block of queries, and perhaps a mask of atoms barred to each."""
        atoms = self.dictionary.atoms
        if self.solver.is_plain_ridge:
            return self._code_by_ridge(n_queries, make_queries, n_threads, n_parts)

        def unit_queries(rows: slice) -> Queries:
            queries, barred = make_queries(rows)
            if barred is not None:
                np.copyto(queries.correlations[:, : atoms.n_atoms], np.nan, where=barred)
            return replace(queries, lengths=np.sign(queries.lengths))  # so alpha is relative

        def finish(codes: Codes) -> Evidence:
            gains = codes.gains(self.class_of_atom, self.n_classes)
            needed = n_parts or self.solver.name == "ridge"
            return self._evidence(gains, codes.explained(), needed and codes.to_csr(), n_parts)

        return Evidence.join(
            pursue(
                atoms,
                self.solver,
                n_queries,
                unit_queries,
                finish,
                incomplete=incomplete,
                n_threads=n_threads,
            )
        )

    def _code_by_ridge(
        self,
        n_queries: int,
        make_queries: Callable[[slice], tuple[Queries, np.ndarray | None]],
        n_threads: int,
        n_parts: int,
    ) -> Evidence:
        atoms = self.dictionary.atoms
        ridge = self._ridge = self._ridge or Ridge(atoms, self.solver.ridge, n_threads)
        gram = None if ridge.features is not None else atoms.whole_gram(n_threads)
        members = np.split(
            np.argsort(self.class_of_atom, kind="stable"),
            np.cumsum(np.bincount(self.class_of_atom, minlength=self.n_classes))[:-1],
        )

        def energy(weights: np.ndarray, of_class: np.ndarray) -> np.ndarray:
            if ridge.features is not None:
                return np.square(weights @ ridge.features[of_class]).sum(axis=1)
            assert gram is not None
            return np.einsum("ij,ij->i", weights @ gram[np.ix_(of_class, of_class)], weights)

        def work(rows: slice) -> Evidence:
            queries, barred = make_queries(rows)
            codes = ridge.codes(queries)
            if barred is not None:
                codes = ridge.codes_without(codes, barred)
            overlaps = self._by_class(codes * queries.correlations[:, : atoms.n_atoms])
            energies = np.column_stack([energy(codes[:, each], each) for each in members])
            return self._evidence(2 * overlaps - energies, overlaps.sum(axis=1), codes, n_parts)

        blocks = split(n_queries, min(_RIDGE_BLOCK_CELLS // atoms.n_atoms, 256), n_threads)
        return Evidence.join(tracked(map_blocks(work, blocks, n_threads), "Coding", len(blocks)))

    def _evidence(
        self, gains: np.ndarray, explained: np.ndarray, codes: Matrix, n_parts: int
    ) -> Evidence:
        if not self.dictionary.atoms.knows_lengths:  # the query is at least as long as its parts
            scale = 1 / np.maximum(np.maximum(explained, gains.max(axis=1)), 1)
            gains = gains * scale[:, None]
            codes = codes * np.sqrt(scale)[:, None] if np.ndim(codes) else codes
        distances = np.maximum(1 - gains, 0)
        if self.solver.name == "ridge":
            distances *= reciprocal(distances + self._by_class(codes * codes))
        parts = _largest(codes, n_parts) if n_parts else None
        return Evidence(distances, parts)

    def _by_class(self, per_atom: Matrix) -> np.ndarray:
        n_atoms = len(self.class_of_atom)
        members = sparse.csr_array(
            (np.ones(n_atoms), self.class_of_atom, np.arange(n_atoms + 1)),
            (n_atoms, self.n_classes),
        )
        return as_dense(per_atom @ members)


def _largest(codes: Matrix, n_parts: int) -> sparse.csr_array:
    """Each row's `n_parts` weights of the largest size."""
    if not sparse.issparse(codes) and n_parts < codes.shape[1]:
        least = np.partition(np.abs(codes), -n_parts, axis=1)[:, [-n_parts]]
        codes = np.where(np.abs(codes) >= least, codes, 0)
    codes = sparse.csr_array(codes)
    rows = np.repeat(np.arange(codes.shape[0]), np.diff(codes.indptr))
    order = np.lexsort((-np.abs(codes.data), rows))
    codes.data[order[np.arange(len(order)) - codes.indptr[rows] >= n_parts]] = 0
    codes.eliminate_zeros()
    return codes


def _repair(rows: np.ndarray, atoms: LinearAtoms, n_threads: int) -> np.ndarray:
    """`rows` with each NaN replaced from a linear code of the observed features."""
    # The last few atoms of a near-exact fit would extrapolate wildly.
    solver = Solver("omp", n_nonzero=int(np.clip(atoms.max_rank // 3, 1, 30)), tol=0.02)
    scales = np.ones(atoms.n_atoms)
    blocks = pursue(
        atoms,
        solver,
        len(rows),
        lambda block: atoms.incomplete_queries(rows[block]),
        lambda codes: as_dense(codes.to_csr(scales) @ atoms.features),
        incomplete=True,
        n_threads=n_threads,
    )
    return np.where(np.isnan(rows), np.concatenate(list(blocks)), rows)
