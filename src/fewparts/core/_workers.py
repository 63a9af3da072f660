"""What runs on a Dask worker."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import joblib
from distributed import WorkerPlugin, get_worker


class _Holder(WorkerPlugin):
    """Unlike scattered data, a plugin is never dropped, and reaches a worker that starts later."""

    def __init__(self, work: Callable[[Any], Any]) -> None:
        self.work = work


@contextmanager
def holding(client: Any, work: Callable[[Any], Any]) -> Iterator[str]:
    """Keep `work` on every worker, under the name that is yielded."""
    name = f"fewparts-{secrets.token_hex(8)}"
    try:
        client.register_plugin(_Holder(work), name=name)
    except OSError:  # a worker has just died; the scheduler has the plugin for its successor
        client.register_plugin(_Holder(work), name=name)
    try:
        yield name
    finally:
        client.unregister_worker_plugin(name)


def do_held(name: str, sealed: Any) -> Any:
    # A task that waited for tasks of its own could leave no worker free to run them.
    with joblib.parallel_config(backend="sequential"):
        return get_worker().plugins[name].work(sealed.task)
