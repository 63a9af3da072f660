"""The one place that decides how Numba compiles.

Kernels are serial and release the GIL; `threads.map_blocks` runs them side by side. They cannot
allocate: their callers own all memory, which also spares array views their reference counts.
"""

import hashlib
import inspect
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from fewparts.core._cache import CheckedCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused, but NaN keeps its meaning.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract", "reassoc"}, "_nrt": False}


class _Announcer(event.Listener):
    """Logs each kernel that is compiled, and not merely loaded."""

    def on_start(self, started: Any) -> None:
        function = started.data["dispatcher"].py_func
        if function.__qualname__.endswith(_compiled_source_digest()):
            logging.getLogger("fewparts.compile").info("Compiling %s", function.__name__)

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def kernel(function: Function) -> Function:
    """Compile `function` on its first call from Python, and keep the result on disk."""
    # Numba watches only the file that defines a kernel, and names its cache after the function.
    # With this suffix, a change to any file that the kernel can call into gives a new cache.
    function.__qualname__ += "_" + _compiled_source_digest()
    compiled = numba.njit(function, nogil=True, **_OPTIONS)
    with suppress(RuntimeError):  # no folder is writable
        compiled._cache = CheckedCache(function)  # where cache=True would put Numba's own
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """Compile `function` into the kernels that call it."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def called(function: Function) -> Function:
    """Compile `function` once, for kernels to call: it is long, or seldom needed."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


@cache
def _compiled_source_digest() -> str:
    this_file = Path(inspect.getfile(kernel))
    package = this_file.parents[1]
    sources = [this_file, this_file.with_name("simd.py"), *sorted(package.rglob("_compiled/*.py"))]
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:8]
