"""Class residuals: code a query, then rebuild it from each class's weights alone.

With G the atoms' Gram matrix and c their correlations with a query of unit length, the weights w
of one class leave the squared residual 1 - 2 w·c + w·G w (Wright et al. 2009). For ridge it is
weighed against |w|² (Zhang, Yang and Feng 2011).
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import sparse

from fewparts.classify._dictionary import Dictionary
from fewparts.classify._evidence import Evidence, shown_parts
from fewparts.classify._missing import fill_gaps, residual_freedom
from fewparts.classify._ridge_classes import RidgeClasses
from fewparts.classify._votes import Votes
from fewparts.core.checks import Matrix, as_dense, incomplete_rows, reciprocal
from fewparts.core.progress import tracked
from fewparts.core.rows import unit_rows
from fewparts.core.threads import map_blocks, split
from fewparts.preprocessing import Scaling
from fewparts.sparse import Codes, LinearAtoms, Queries, Solver, pursue

_KEPT_GRAM_BYTES = 128 * 2**20
_BLOCK_CELLS = 2**22
_DUPLICATE = 1 - 1e-12  # a cosine that is one but for rounding

#: Gives a block of queries, and perhaps a mask of the atoms that are barred to each.
QueryMaker = Callable[[slice], tuple[Queries, np.ndarray | None]]


class Coder:
    """A scaling, a dictionary whose atoms have classes, and a solver; `n_nearest` is `pursue`'s."""

    def __init__(
        self,
        scaling: Scaling,
        dictionary: Dictionary,
        solver: Solver,
        class_of_atom: np.ndarray,
        n_classes: int,
        n_nearest: int | None = None,
    ) -> None:
        self.scaling, self.dictionary, self.solver = scaling, dictionary, solver
        self.class_of_atom, self.n_classes, self.n_nearest = class_of_atom, n_classes, n_nearest
        self._ridge: RidgeClasses | None = None
        rows = unit_rows(dictionary.rows)[0] if dictionary.precomputed else dictionary.rows
        self._votes = Votes.count(rows, class_of_atom)

    def weigh(self, X: Matrix, n_threads: int, n_parts: int = 0) -> Evidence:
        """Evidence on unscaled rows, with the `n_parts` largest weights of each code."""
        gaps = incomplete_rows(X, "X")
        if not gaps.any():
            return self._weigh_complete(X, self.scaling.apply, n_threads, n_parts)
        rows = np.flatnonzero(gaps)
        blocks = split(len(rows), 4 * _BLOCK_CELLS // X.shape[1], 1)
        parts = [
            self._weigh_incomplete(as_dense(X[rows[each]]), n_threads, n_parts) for each in blocks
        ]
        if not gaps.all():
            parts.append(self._weigh_complete(X[~gaps], self.scaling.apply, n_threads, n_parts))
        return Evidence.join(parts).take(np.argsort(np.argsort(~gaps, kind="stable")))

    def weigh_scaled(self, rows: np.ndarray, n_threads: int, n_parts: int) -> Evidence:
        """Evidence on rows that are complete and already scaled."""
        return self._weigh_complete(rows, lambda block: block, n_threads, n_parts)

    def hold_out(
        self, held: np.ndarray, groups: np.ndarray | None, n_threads: int
    ) -> tuple[Evidence, np.ndarray]:
        """Evidence on the atoms `held`, each coded without itself, its duplicates or its group.

        Also a mask of those that are left a classmate, and so could be classified rightly.
        """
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
            has_classmate[block] = (classmates & ~barred).any(axis=1) & (own > 0)
            return queries, barred

        return self._code(len(held), make_queries, n_threads), has_classmate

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

    def _weigh_incomplete(self, X: np.ndarray, n_threads: int, n_parts: int) -> Evidence:
        n_observed, scaled = (~np.isnan(X)).sum(axis=1), self.scaling.apply(X)
        scaled[n_observed == 0] = 0  # an anchor alone says nothing
        linear = LinearAtoms(self.dictionary.rows)
        if self.dictionary.is_linear and not (self.solver.is_plain_ridge or self.n_nearest):
            evidence = self._code(
                len(X),
                lambda rows: (linear.incomplete_queries(scaled[rows]), None),
                n_threads,
                n_parts,
                incomplete=True,
            )
        else:
            evidence = self.weigh_scaled(fill_gaps(scaled, linear, n_threads), n_threads, n_parts)
        freedom = residual_freedom(n_observed, X.shape[1])
        return replace(evidence, observed=n_observed / X.shape[1], freedom=freedom)

    def _code(
        self,
        n_queries: int,
        make_queries: QueryMaker,
        n_threads: int,
        n_parts: int = 0,
        incomplete: bool = False,
    ) -> Evidence:
        atoms = self.dictionary.atoms
        if self.solver.is_plain_ridge:
            return self._code_by_ridge(n_queries, make_queries, n_threads, n_parts)

        def unit_queries(rows: slice) -> Queries:
            queries, barred = make_queries(rows)
            for mask in (barred, self._votes and self._votes.outvoted):
                if mask is not None:
                    np.copyto(queries.correlations[:, : atoms.n_atoms], np.nan, where=mask)
            return replace(queries, lengths=np.sign(queries.lengths))  # so alpha is relative

        def finish(codes: Codes) -> Evidence:
            gains = codes.gains(self.class_of_atom, self.n_classes)
            return self._evidence(codes.to_csr(), gains, codes.explained(), n_parts)

        return Evidence.join(
            pursue(
                atoms,
                self.solver,
                n_queries,
                unit_queries,
                finish,
                incomplete=incomplete,
                n_nearest=self.n_nearest,
                n_threads=n_threads,
            )
        )

    def _code_by_ridge(
        self, n_queries: int, make_queries: QueryMaker, n_threads: int, n_parts: int
    ) -> Evidence:
        atoms, alpha = self.dictionary.atoms, self.solver.ridge
        ridge = self._ridge = self._ridge or RidgeClasses(
            atoms, alpha, self.class_of_atom, n_threads
        )

        def work(rows: slice) -> Evidence:
            return self._evidence(*ridge.code(*make_queries(rows)), n_parts=n_parts)

        size = min(_BLOCK_CELLS // max(atoms.n_atoms, atoms.dense_width), 256)
        blocks = split(n_queries, size, n_threads)
        return Evidence.join(tracked(map_blocks(work, blocks, n_threads), "Coding", len(blocks)))

    def _evidence(
        self, codes: Matrix, gains: np.ndarray, explained: np.ndarray, n_parts: int
    ) -> Evidence:
        if not self.dictionary.atoms.knows_lengths:  # the query is at least as long as its parts
            scale = 1 / np.maximum(np.maximum(explained, gains.max(axis=1)), 1)[:, None]
            gains, codes = gains * scale, codes * np.sqrt(scale)
        distances, whole = np.maximum(1 - gains, 0), np.ones(len(gains))
        if self.solver.name == "ridge":
            distances *= reciprocal(distances + as_dense((codes * codes) @ self._members))
        ceiling = whole if self._votes is None else self._votes.ceiling(codes)
        parts = shown_parts(codes, self.class_of_atom, distances, n_parts) if n_parts else ()
        return Evidence(distances, ceiling, whole, whole, *parts)

    @cached_property
    def _members(self) -> sparse.csr_array:
        """One where an atom, in rows, belongs to a class."""
        n_atoms = len(self.class_of_atom)
        entries = (np.ones(n_atoms), self.class_of_atom, np.arange(n_atoms + 1))
        return sparse.csr_array(entries, (n_atoms, self.n_classes))
