"""What runs on a Dask worker."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import joblib
from distributed import WorkerPlugin

_HELD: dict[str, Callable[[Any], Any]] = {}


class _Holder(WorkerPlugin):
    """Unlike scattered data, a plugin is never dropped, and reaches a worker that starts later."""

    def __init__(self, name: str, work: Callable[[Any], Any]) -> None:
        self.name, self.work = name, work

    def setup(self, worker: Any) -> None:
        _HELD[self.name] = self.work

    def teardown(self, worker: Any) -> None:
        _HELD.pop(self.name, None)


@contextmanager
def holding(client: Any, work: Callable[[Any], Any]) -> Iterator[str]:
    """Keep `work` on every worker, under the name that is yielded."""
    holder = _Holder(f"fewparts-{secrets.token_hex(8)}", work)
    holder.setup(None)  # while a cluster has only one thread, joblib runs tasks in this process
    try:
        # If a worker has just died, the scheduler still has the plugin for its successor.
        with suppress(OSError):
            client.register_plugin(holder)
        yield holder.name
    finally:
        holder.teardown(None)
        with suppress(OSError, ValueError):
            client.unregister_worker_plugin(holder.name)


def do_held(name: str, sealed: Any) -> Any:
    # A task that waited for tasks of its own could leave no worker free to run them.
    with joblib.parallel_config(backend="sequential"):
        return _HELD[name](sealed.task)
