"""Running blocks of work on threads, with BLAS held to one thread inside each."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

from fewparts.core.checks import check_n_jobs

Task = TypeVar("Task")
Output = TypeVar("Output")
_WORTH_THREADS = 2**18  # entries, of about a nanosecond each


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


class _BlasLimit:
    """BLAS's thread count is per process, so overlapping calls share one limit and one undo."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders = 0
        self.limiter: Any = None
        self.threads_before = 1

    def threads_allowed(self) -> int:
        with self.lock:
            return self.threads_before if self.holders else self._threads_now()

    @contextmanager
    def one_thread(self) -> Iterator[None]:
        with self.lock:
            if not self.holders:
                self.threads_before = self._threads_now()
                self.limiter = _blas().limit(limits=1)
            self.holders += 1
        try:
            yield
        finally:
            with self.lock:
                self.holders -= 1
                if not self.holders:
                    self.limiter.restore_original_limits()

    @staticmethod
    def _threads_now() -> int:
        counts = [library.num_threads for library in _blas().lib_controllers]
        return max(counts) if counts else joblib.cpu_count()


_LIMIT = _BlasLimit()
if hasattr(os, "register_at_fork"):  # a child must not inherit a lock that another thread holds
    os.register_at_fork(after_in_child=lambda: setattr(_LIMIT, "lock", threading.Lock()))


def thread_count(n_jobs: int | None) -> int:
    """Threads for `n_jobs`: None is as many as BLAS may use, and -1 is every core."""
    check_n_jobs(n_jobs)
    if n_jobs is None:
        return _LIMIT.threads_allowed()
    return n_jobs if n_jobs > 0 else max(joblib.cpu_count() + 1 + n_jobs, 1)


def serial_blas() -> AbstractContextManager[None]:
    """Hold BLAS to one thread. Its idle threads spin for a tenth of a second after each use, and
    in that time take a core from `map_blocks`."""
    return _LIMIT.one_thread()


def split(n_items: int, largest: int, n_threads: int) -> list[slice]:
    """Near-equal slices of at most `largest` items, the same number for each thread."""
    rounds = -(-n_items // (max(largest, 1) * n_threads))
    n_blocks = min(rounds * n_threads, n_items)
    return [slice(n_items * i // n_blocks, n_items * (i + 1) // n_blocks) for i in range(n_blocks)]


def map_blocks(
    work: Callable[[Task], Output], tasks: Sequence[Task], n_threads: int
) -> Iterator[Output]:
    """Yield ``work(task)`` for each task in order, computed on up to `n_threads` threads."""
    if len(tasks) == 1 and n_threads > 1:  # leave the threads to BLAS
        yield work(tasks[0])
        return
    with _LIMIT.one_thread():
        if n_threads == 1:
            yield from map(work, tasks)
        else:
            # joblib polls its threads every 10 ms, which is as long as many of these calls take.
            with ThreadPoolExecutor(n_threads) as pool:
                yield from pool.map(work, tasks)


def side_by_side(work: Callable[[slice], Output], n_items: int, n_entries: int) -> list[Output]:
    """`work` on a part of the items for each thread, or on all if they have few entries.

    It is for work of a millisecond, which is what a new thread takes to get going. So its helpers
    are kept, and `work` must not wait for any of them.
    """
    n_threads = thread_count(None) if n_entries >= _WORTH_THREADS else 1
    first, *rest = split(n_items, n_items, n_threads)
    if not rest:
        return [work(first)]
    with serial_blas():
        others = [_helpers(os.getpid()).submit(work, part) for part in rest]
        return [work(first), *(other.result() for other in others)]


@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads."""
    return ThreadPoolExecutor(joblib.cpu_count())
