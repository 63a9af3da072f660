"""Running tasks on Dask workers."""

import secrets
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import joblib
from distributed import WorkerPlugin, get_worker

from fewparts.core._watch import in_background, wait_for

_CLEAN_UP_SECONDS = 3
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

    def register() -> None:
        # If a worker has just died, the scheduler still has the plugin for its successor.
        with suppress(OSError):
            client.register_plugin(holder)

    try:
        wait_for(register, client)
        yield holder.name
    finally:  # whether or not the cluster is still there
        removal = in_background(partial(client.unregister_worker_plugin, holder.name))
        wait([removal], _CLEAN_UP_SECONDS)


def results(
    client: Any, name: str, tasks: Sequence[Any], options: Mapping[str, Any]
) -> Iterator[Any]:
    """Yield in order what the work that is held under `name` makes of each task."""
    futures: deque[Any] = deque()

    def submit() -> None:
        for task in tasks:  # inside a partial, where Dask does not search it for keys
            key = f"fewparts-{secrets.token_hex(16)}"
            futures.append(client.submit(partial(_do_held, name, task), key=key, **options))

    try:
        wait_for(submit, client)
        while futures:
            yield wait_for(futures[0].result, client)
            futures.popleft()
    finally:
        while futures:
            futures.pop().release()


def is_in_task() -> bool:
    try:
        get_worker()
    except ValueError:
        return False
    return True


def _do_held(name: str, task: Any) -> Any:
    with joblib.parallel_config(backend="sequential"):  # each core has its worker already
        return _HELD[name](task)
