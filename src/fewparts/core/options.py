"""Naming an option in a message: by its keyword in Python, and by its flag in a command."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any

from fewparts.core.context import set_to

_SHORT_FLAGS = {"output": "-o", "k": "-k"}


def keyword(name: str, value: object = None) -> str:
    return f"{name}=" + ("" if value is None else repr(value))


def flag(name: str, value: object = None) -> str:
    """True stands for the flag alone, and a tuple for the several words that follow it."""
    words = () if value is None or value is True else value if type(value) is tuple else (value,)
    return " ".join([_SHORT_FLAGS.get(name, "--" + name.replace("_", "-")), *map(str, words)])


Spelling = Callable[[str, object], str]
_spelling: ContextVar[Spelling] = ContextVar("spelling", default=keyword)


def option(name: str, value: object = None) -> str:
    """The option `name` as the caller would write it, with a `value` if one is to be given."""
    return _spelling.get()(name, value)


def not_a_column(name: str) -> str:
    return (
        f"{option(name)} takes a column's name or number; put the values in a column, as "
        f"DataFrame(X).assign({name}=values) does."
    )


def is_command() -> bool:
    return option("name") == flag("name")


def worded(in_python: Any, in_command: Any) -> Any:
    """For the few values and phrases that differ by more than an option's name."""
    return in_command if is_command() else in_python


def spelled_by(spelling: Spelling) -> AbstractContextManager[None]:
    return set_to(_spelling, spelling)


def renamed(**names: str) -> AbstractContextManager[None]:
    """Inside the block, the caller knows each of these options by another name."""
    outer = _spelling.get()
    return spelled_by(lambda name, value: outer(names.get(name, name), value))
