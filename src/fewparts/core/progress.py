"""How long computations tell a listener, such as a progress bar, how far they are."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import TypeVar

from fewparts.core.context import set_to

Item = TypeVar("Item")

#: Called with a task's name, its finished steps and all its steps.
Listener = Callable[[str, int, int], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def reporting_to(listener: Listener) -> AbstractContextManager[None]:
    """Send `listener` the progress of what this thread computes inside the block."""
    return set_to(_listener, listener)


def silenced() -> AbstractContextManager[None]:
    """Report nothing inside the block, whose work is one step of a larger task."""
    return reporting_to(lambda *_: None)


def stepper(task: str, total: int) -> Callable[..., None]:
    """Begin `task`, and return what to call after each of its `total` steps, or after several."""
    report, done = _listener.get() or (lambda *_: None), 0
    report(task, 0, total)

    def step(n_steps: int = 1) -> None:
        nonlocal done
        done += n_steps
        report(task, done, total)

    return step


def tracked(items: Iterable[Item], task: str, total: int) -> Iterator[Item]:
    """Yield `items`, reporting a step of `task` after each."""
    step = stepper(task, total)
    for item in items:
        yield item
        step()
