"""The one place that decides how Numba compiles.

Kernels are serial and release the GIL; `threads.map_blocks` runs them side by side. They cannot
allocate: their callers own all memory, which also spares array views their reference counts.
"""

import hashlib
import inspect
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from fewparts.core._numba import (
    ALWAYS_INLINE,
    NO_ALLOCATION,
    ONLY_IN_KERNELS,
    keep_on_disk,
    on_compile,
)

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused, but NaN keeps its meaning.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract", "reassoc"}, **NO_ALLOCATION}
# Each operation is rounded by itself, in the order written, so all machines get the same bits.
_STRICT = _OPTIONS | {"fastmath": False}


def _announce(function: Any) -> None:
    if function.__qualname__.endswith(_compiled_source_digest()):  # one of our kernels
        logging.getLogger("fewparts.compile").info("Compiling %s", function.__name__)


on_compile(_announce)


def kernel(function: Function, options: dict[str, Any] = _OPTIONS) -> Function:
    """Compile `function` on its first call from Python, and keep the result on disk."""
    compiled = numba.njit(function, nogil=True, no_cfunc_wrapper=True, **options)
    # Numba watches only the file that defines a kernel. With this suffix, a change to any file
    # that the kernel can call into gives a new cache.
    keep_on_disk(compiled, _compiled_source_digest())
    return cast(Function, compiled)


def inlined(function: Function, options: dict[str, Any] = _OPTIONS) -> Function:
    """Compile `function` into the kernels that call it."""
    return cast(Function, register_jitable(**ALWAYS_INLINE, **ONLY_IN_KERNELS, **options)(function))


def strict_kernel(function: Function) -> Function:
    return kernel(function, _STRICT)


def strict_inlined(function: Function) -> Function:
    return inlined(function, _STRICT)


def called(function: Function) -> Function:
    """Compile `function` once, for kernels to call: it is long, or seldom needed."""
    return cast(Function, register_jitable(**ONLY_IN_KERNELS, **_OPTIONS)(function))


@cache
def _compiled_source_digest() -> str:
    core = Path(inspect.getfile(kernel)).parent
    sources = [core / name for name in ("jit.py", "_numba.py", "simd.py")]
    sources += sorted(core.parent.rglob("_compiled/*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:8]
