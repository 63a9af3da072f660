"""Sending independent tasks to a Dask cluster, while joblib's Dask backend is the active one."""

import sys
from collections.abc import Callable, Generator, Iterable, Sized
from functools import partial, wraps
from itertools import chain, islice
from typing import Any, TypeVar, cast

import joblib
import numpy as np

from fewparts.core.threads import Output, Task, map_blocks, split

Function = TypeVar("Function", bound=Callable[..., Any])

_LEAST_QUERIES, _MOST_QUERIES = 64, 8192
_TASKS_A_WORKER = 4


def cluster_client() -> Any:
    """The client behind ``joblib.parallel_config(backend="dask")``, or None."""
    if "distributed" not in sys.modules:
        return None
    from fewparts.core._workers import is_in_task

    # A task that waited for tasks of its own could leave no worker free to run them.
    return None if is_in_task() else getattr(_backend(), "client", None)


def distributed_map(
    work: Callable[[Task], Output], tasks: Iterable[Task], n_threads: int | None = None
) -> Generator[Output, None, None]:
    """Yield ``work(task)`` in order: from the cluster, or from `n_threads` threads, or in turn.

    `work`, with all that it refers to, goes to each worker once. An iterator of tasks is taken a
    few at a time, so that it may be larger than memory.
    """
    if (client := cluster_client()) is None:
        yield from map(work, tasks) if n_threads is None else map_blocks(work, [*tasks], n_threads)
        return
    from fewparts.core._workers import holding, results

    size = len(tasks) if isinstance(tasks, Sized) else _TASKS_A_WORKER * _n_workers(client)
    remaining, options = iter(tasks), _backend().submit_kwargs
    with holding(client, work) as name:
        while wave := list(islice(remaining, size)):
            yield from results(client, name, wave, options)


def watched(call: Callable[[], Output], client: Any = None) -> Output:
    """``call()``, which waits for a cluster, or an InputError if the cluster is lost meanwhile.

    The `client` is by default the one that computes Dask arrays, if any does.
    """
    if "distributed" not in sys.modules:
        return call()
    from fewparts.core._watch import default_client, wait_for

    client = client or default_client()
    return call() if client is None else wait_for(call, client)


def computed(array: Any) -> np.ndarray:
    """``np.asarray(array)``, `watched` if it is a Dask array."""
    return watched(partial(np.asarray, array)) if hasattr(array, "dask") else np.asarray(array)


def in_blocks(method: Function) -> Function:
    """Let a cluster answer a method that gives a result for each sample, a block at a time."""

    @wraps(method)
    def answer(self: Any, X: Any, *more: Any, **options: Any) -> Any:
        client = cluster_client()
        n_samples = client and (len(X) if isinstance(X, list) else [*getattr(X, "shape", ()), 0][0])
        if not client or n_samples < 2 * _LEAST_QUERIES:
            return method(self, X, *more, **options)
        size = np.clip(n_samples // _n_workers(client) // 2, _LEAST_QUERIES, _MOST_QUERIES)
        rows = X.tocsr() if hasattr(X, "tocsr") else getattr(X, "iloc", X)
        blocks = (rows[block] for block in split(n_samples, int(size), 1))
        parts = list(distributed_map(lambda block: method(self, block, *more, **options), blocks))
        return list(chain(*parts)) if isinstance(parts[0], list) else np.concatenate(parts)

    return cast(Function, answer)


def _backend() -> Any:
    return joblib.parallel.get_active_backend()[0]


def _n_workers(client: Any) -> int:
    return max(sum(watched(client.nthreads, client).values()), 1)
