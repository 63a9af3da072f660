"""Noticing that a Dask cluster is lost. Dask itself waits without end for a worker to come."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from typing import Any

from dask.base import get_scheduler
from distributed import Client, KilledWorker
from distributed.comm import CommClosedError

from fewparts.core.errors import InputError
from fewparts.core.threads import Output

#: Seconds without a scheduler's answer or a worker: enough for a dead worker to be restarted.
PATIENCE = 20
_NO_SCHEDULER = "the Dask scheduler was lost; start it again, or work without the cluster."
_NO_WORKERS = "every Dask worker was lost; start some again, or work without the cluster."


def default_client() -> Any:
    owner = getattr(get_scheduler(), "__self__", None)
    return owner if isinstance(owner, Client) else None


def wait_for(call: Callable[[], Output], client: Any) -> Output:
    answer, census = in_background(call), None
    # Ticks are counted, and not the clock read, so that a pause of this process is no loss.
    n_ticks, problem = 0, _NO_SCHEDULER
    while not wait([answer], timeout=1).done:
        n_ticks += 1
        if census and census.done() and not census.exception():
            n_ticks, problem = (0, _NO_SCHEDULER) if census.result() else (n_ticks, _NO_WORKERS)
        if census is None or census.done():
            census = in_background(client.nthreads)
        if client.status != "running":
            raise InputError(_NO_SCHEDULER)
        if n_ticks >= PATIENCE:
            raise InputError(problem)
    error = answer.exception()
    if isinstance(error, KilledWorker):
        raise InputError("one task keeps killing the Dask workers; give them more memory.")
    if isinstance(error, CancelledError | CommClosedError) or (
        error and client.status != "running"
    ):
        raise InputError(_NO_SCHEDULER) from error
    return answer.result()


def in_background(call: Callable[[], Output]) -> Future[Output]:
    """On a daemon thread, as Python would wait at exit for an executor's."""
    future: Future[Output] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
