"""What the engine is given, and what it remembers about each query."""

from typing import NamedTuple

import numpy as np

# How the next atom is chosen.
MATCHING, ORTHOGONAL, LEAST_SQUARES, HOMOTOPY = range(4)
# Where the Gram matrix comes from.
STORED, CACHED_ROWS, FEATURES = range(3)
# How far a query is.
NEW, WAITING, DONE, IMPRECISE, UNFINISHED = range(5)


class Rule(NamedTuple):
    """A solver, its limits, and the tolerances of the precision that it runs in."""

    choice: int
    positive: bool
    bounded: bool  # whether the caller asked for the limit on the code's size or steps
    spans_at_capacity: bool  # whether a code that fills its room spans all the atoms
    max_steps: int
    tol_squared: float
    ridge: float  # added to the Gram matrix's diagonal
    rounding: float  # the error of one inner product
    slack: float  # added to squared lengths, so that ties go to the best-conditioned atom
    max_growth: float  # the largest squared coefficient norm of a basis vector that is trusted
    single_precision: bool


class Gram(NamedTuple):
    """Inner products between atoms, in one of three forms.

    STORED and CACHED_ROWS: ``rows[slots[j]]`` is atom j's Gram row, once it has been asked for. If
    each query has a matrix of its own, that lies `stride` rows after the last query's.
    FEATURES: ``rows[slots[query]]`` is the one combination of Gram rows that the query asked for,
    and single entries are taken from `features`. If `observed` has rows, each query sees only its
    observed features, on which `scales` brings the atoms back to unit length.
    """

    form: int
    rows: np.ndarray
    slots: np.ndarray
    features: np.ndarray
    observed: np.ndarray
    scales: np.ndarray
    stride: int = 0


STATUS = np.dtype(
    [
        ("phase", np.int64),
        ("size", np.int64),  # atoms in the code
        ("steps", np.int64),
        ("best", np.int64),  # the atom that would join next, or -1
        ("first", np.int64),  # the pending sweep combines the rows of chosen[first:stop]
        ("stop", np.int64),
        ("along", np.float64),  # how far the fit moves along the pending direction
        ("turn", np.float64),  # how far the second row does
        ("score", np.float64),  # of the best atom
        ("residual", np.float64),  # squared, of the fit
        ("noise", np.float64),  # correlations below this are rounding error
        ("penalty", np.float64),  # where the homotopy ends
        ("level", np.float64),  # where the homotopy is
        ("steepness", np.float64),  # at a level, the squared residual gains level² times this
    ],
    align=True,
)


class Pursuit(NamedTuple):
    """The arrays of one query, or of a block of queries with one more axis in front.

    `correlations`, `chosen`, `weights` and `targets` have a row per query. So have the others if
    queries wait for Gram rows; if not, a few rows serve them in turn and stay in the cache.
    """

    correlations: np.ndarray  # of every atom with the fit's residual; NaN bars an atom
    chosen: np.ndarray  # the atoms of the code
    weights: np.ndarray  # their coefficients
    targets: np.ndarray  # their correlations with the query
    second: np.ndarray  # per atom: squared length outside the span, or correlation's slope
    fit: np.ndarray  # least-squares coefficients on the chosen atoms
    slope: np.ndarray  # the homotopy's code is fit - level * slope
    signs: np.ndarray
    basis: np.ndarray  # orthonormal vectors in terms of the chosen atoms: a packed triangle
    direction: np.ndarray  # the basis vector that joined or left last
    cross: np.ndarray  # a candidate's inner products with the chosen atoms
    parts: np.ndarray  # its coordinates in the basis
    factors: np.ndarray  # `direction` in the Gram matrix's precision
    sources: np.ndarray  # where the rows that `factors` multiply begin
