"""Wording that the readers share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import numpy as np

from fewparts.core.errors import InputError
from fewparts.core.options import is_command
from fewparts.core.text import count
from fewparts.io._labels import composed, factorize, is_amount, is_text
from fewparts.io._samples import Request

EXPORT_BAGS = (
    "make a matrix features with a row for each instance, and vectors bag_ids and labels with a "
    "value for each row, then run save('bags.mat', 'features', 'bag_ids', 'labels') in MATLAB"
)


def listing(items: Iterable[str], limit: int = 8) -> str:
    """The items with commas; of a long list, the two ends."""
    shown = list(items)
    if len(shown) > limit:
        shown[limit - 2 : -2] = [f"({len(shown) - limit} more)"]
    return ", ".join(shown)


def quoted(text: str) -> str:
    """A user's text, short and on one line."""
    return repr(str(text) if len(text) <= 60 else text[:57] + "...")


def worded(in_python: Any, in_command: Any) -> Any:
    """For the few values and phrases that differ by more than an option's name."""
    return in_command if is_command() else in_python


def role_note(role: str, variable: str) -> str:
    return f"{role} in {quoted(variable)}"


def spelling_notes(texts: np.ndarray | None, names: np.ndarray | None) -> list[str]:
    """On the texts that were taken for another spelling of theirs."""
    if texts is None or names is None or not is_text(names) or not (odd := texts != names).any():
        return []
    pairs = dict(zip(composed(texts[odd]).tolist(), names[odd].tolist(), strict=True))
    taken = [f"{quoted(text)} for {quoted(name)}" for text, name in pairs.items() if text != name]
    return [f"took {listing(sorted(taken), 5)}"] if taken else []


def counted(shape: tuple[int, ...], y: np.ndarray | None, sizes: Sequence[int] = ()) -> str:
    """Of samples or, with their `sizes`, of bags."""
    rows = count(shape[0], "sample")
    if sizes:
        span = f"{min(sizes)} to {max(sizes)}" if min(sizes) < max(sizes) else sizes[0]
        rows = f"{count(len(sizes), 'bag')}, {count(sum(sizes), 'instance')} ({span} a bag)"
    if y is not None and is_amount(y):
        labels = f"amounts from {np.nanmin(y):g} to {np.nanmax(y):g}"
    else:
        n_classes = 0 if y is None else len(factorize(y)[0])
        labels = {0: "no labels", 1: "1 class"}.get(n_classes, f"{n_classes} classes")
    return f"{rows}, {count(shape[1], 'feature')}, {labels}"


def described(request: Request, counts: str, notes: list[str], n_missing: int) -> dict[str, Any]:
    """The fields of samples or bags that tell how they were read."""
    notes = notes + [count(n_missing, "missing value")] * bool(n_missing)
    return {"name": request.given, "counts": counts, "notes": tuple(notes), "like": request.like}


def require(module: str, who_needs: str, extra: str, path: object) -> Any:
    """Import the library of an extra."""
    try:
        return import_module(module)
    except ImportError:
        remedy = f"run pip install 'fewparts[{extra}]'"
        raise InputError(f"{path}: {who_needs} an extra; {remedy}.") from None


@contextmanager
def decoding(path: object, kind: str) -> Iterator[None]:
    """Guard a call to another library's parser, which may raise anything on a damaged file."""
    try:
        yield
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"{path}: reading is not allowed; check its permissions.") from error
    except MemoryError as error:
        raise InputError(f"{path}: it does not fit in memory; save a part of it.") from error
    except Exception as error:
        problem = f"it is damaged, or no {kind} that fewparts can read; copy or save it again"
        raise InputError(f"{path}: {problem}.") from error
