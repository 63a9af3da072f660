"""The EMPR family: its cost against hdmrlib, and its error beside SVD, Tucker and CP."""

import math
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import product

import numpy as np

from benchmarks.harness import SEEDS, Rows, data_path, race
from fewparts import empr, hdmr, rmad, small_scale_empr
from fewparts.io import read_array

PHOTOGRAPHS = ("astronaut", "chelsea", "coffee", "kodim05")
N_TUCKER_FINALISTS = 3


def _read(name: str) -> np.ndarray:
    return np.ascontiguousarray(read_array(data_path(name)).values, np.float64)


def against_hdmrlib() -> Rows:
    import hdmrlib

    arrays = {
        "Indian Pines": _read("arrays/indian_pines.npz"),
        "12⁶ array": np.random.default_rng(SEEDS[0]).random((12,) * 6),
    }
    for name, X in arrays.items():
        ours = partial(empr, X, order=2)
        parts = ours()
        # Its own averages are not normalised, which makes its answer wrong. It is given ours.
        columns = [support[:, np.newaxis] for support in parts.supports]
        theirs = partial(hdmrlib.EMPR, X, order=2, supports="custom", custom_supports=columns)
        np.testing.assert_allclose(parts.to_array(), theirs().reconstruct(), atol=1e-10 * X.max())
        yield f"Order-2 `empr` against hdmrlib, {name}: time", *race(ours, theirs, 5).cells()
        our_peak, their_peak = _extra_memory(ours), _extra_memory(theirs)
        peaks = f"{our_peak / 1e6:.1f} MB against {their_peak / 1e6:.0f} MB"
        yield "The same: extra memory", f"{their_peak / our_peak:.0f}× less", peaks
        for method, run in ("empr", ours), ("hdmr", partial(hdmr, X, order=2)):
            sums = race(run, lambda X=X: [X.sum() for _ in range(5)], 15)
            yield f"Order-2 `{method}` against five sums, {name}", *sums.cells()


def _extra_memory(run: Callable[[], object]) -> int:
    """The peak of what is allocated. Resident size is too coarse for a few megabytes."""
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def sums_and_products() -> Rows:
    random = np.random.default_rng(SEEDS[0])
    factors = [random.uniform(0.2, 2, 20) for _ in range(4)]
    total, multiple = (reduce(ufunc.outer, factors) for ufunc in (np.add, np.multiply))
    arrays = {"Sum": total, "Product": multiple, "Sum plus product": total + multiple}
    for (name, X), order in product(arrays.items(), (0, 1)):
        constant, averaged = hdmr(X, order=order), empr(X, order=order)
        yield (
            f"{name} of four vectors, order {order}",
            f"HDMR {constant.relative_error:.2%}, EMPR {averaged.relative_error:.2%}",
            _peers(X, averaged.n_values),
        )


def reductive_on_chemical_arrays() -> Rows:
    for name in ("amino.mat", "sugar.mat", "kinetic.npy"):
        X = _read(f"arrays/{name}")
        for order in range(3):
            kinds = ("rmad", "constant", "averaged", "optimized")
            fits = [empr(X, order=order, supports=kind) for kind in kinds]
            errors = "R-EMPR {:.2%}, HDMR {:.2%}, averaged {:.2%}, optimised {:.2%}"
            yield (
                f"{name.partition('.')[0].capitalize()}, order {order}",
                errors.format(*(fit.relative_error for fit in fits)),
                _peers(X, fits[0].n_values),
            )


def small_scale_on_photographs() -> Rows:
    photographs = [_read(f"images/{name}.png") for name in PHOTOGRAPHS]
    for side in (None, 64, 32, 16, 8, 4, 2):
        fits = [small_scale_empr(X, block=(side, side, 3)) for X in photographs]
        constant, first = np.mean([fit.measurers for fit in fits], axis=0)
        blocks = f"blocks of {side}" if side else "one block"
        yield (
            f"Photographs, {blocks}: the constant's share",
            f"{constant:.2%}",
            f"order 1 {first:.2%}",
        )
    for side, order in (32, 0), (32, 1):
        errors = []
        for X in photographs:
            run = partial(small_scale_empr, X, block=(side, side, 3), order=order)
            averaged, optimized = run(), run(supports="optimized")
            ours = averaged.relative_error, optimized.relative_error
            errors.append((averaged.n_values / X.size, *ours, *_peer_errors(X, averaged.n_values)))
        size, *means = np.mean(errors, axis=0)
        yield (
            f"Photographs, blocks of {side}, order {order}",
            "averaged {:.2%}, optimised {:.2%}".format(*means[:2]),
            "{:.1%} of the values: SVD {:.2%}, Tucker {:.2%}, CP {:.2%}".format(size, *means[2:]),
        )


def _peers(X: np.ndarray, budget: int) -> str:
    errors = zip(("SVD", "Tucker", "CP"), _peer_errors(X, budget), strict=True)
    cells = (f"{name} {error:.2%}" for name, error in errors if math.isfinite(error))
    return f"{budget:,} values: {', '.join(cells)}"


def _peer_errors(X: np.ndarray, budget: int) -> tuple[float, float, float]:
    """Each peer's least error on the observed entries within `budget` values, if it fits them."""
    import tensorly
    from tensorly.decomposition import parafac, tucker

    observed = ~np.isnan(X)
    mask = None if observed.all() else observed
    # The peers fill the gaps anew as they go; this only gives them a good start.
    filled = X if mask is None else np.where(observed, X, empr(X).to_array())

    def error(estimate: np.ndarray) -> float:
        return float(np.linalg.norm((X - estimate)[observed]) / np.linalg.norm(X[observed]))

    svd = min(_svd_errors(X, budget), default=math.inf)
    options = {"mask": mask, "random_state": SEEDS[0]}
    tuckers = (
        tucker(filled, ranks, n_iter_max=20, tol=1e-6, **options)
        for ranks in _tucker_ranks(filled, budget)
    )
    best_tucker = min(error(tensorly.tucker_to_tensor(each)) for each in tuckers)
    # The ridge keeps the normal equations solvable where the rank is more than the array needs.
    cp = parafac(
        filled, budget // sum(X.shape), init="random", n_iter_max=100, l2_reg=1e-10, **options
    )
    return svd, best_tucker, error(tensorly.cp_to_tensor(cp))


def _svd_errors(X: np.ndarray, budget: int) -> Iterator[float]:
    """For each way to part the axes into rows and columns."""
    for chosen in product((False, True), repeat=X.ndim - 1):
        rows = np.flatnonzero(chosen)
        n_rows = math.prod(X.shape[axis] for axis in rows)
        if rank := budget // (n_rows + X.size // n_rows):
            yield rmad(X, rank=rank, row_axes=rows).relative_error


def _tucker_ranks(X: np.ndarray, budget: int) -> list[list[int]]:
    """Of all ranks within the budget, those whose truncated HOSVD keeps the most."""
    core = X
    for axis in range(X.ndim):
        unfolded = np.moveaxis(X, axis, 0).reshape(X.shape[axis], -1)
        core = np.tensordot(core, np.linalg.eigh(unfolded @ unfolded.T)[1][:, ::-1], (0, 0))
    kept = reduce(np.cumsum, range(X.ndim), core**2)
    ranks = np.indices(X.shape) + 1
    sizes = ranks.prod(axis=0) + np.tensordot(X.shape, ranks, 1)
    is_useful = ranks.max(axis=0) ** 2 <= ranks.prod(axis=0)
    allowed = np.flatnonzero((sizes <= budget) & is_useful)
    best = allowed[np.argsort(-kept.flat[allowed], kind="stable")[:N_TUCKER_FINALISTS]]
    return ranks.reshape(X.ndim, -1)[:, best].T.tolist()
