"""All that we use of Numba and that is private or thinly documented. No other module may.

tests/scale/test_numba_internals.py checks each of these against the installed Numba.
"""

import hashlib
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from numba import types
from numba.core import event
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import models

NO_ALLOCATION = {"_nrt": False}
ALWAYS_INLINE = {"forceinline": True}  # by LLVM; inline="always" would type each copy anew
_DIGEST_BYTES = hashlib.sha256().digest_size


class _PartOfKernel(JITCodeLibrary):
    """Not optimised or turned to machine code by itself, which would take a third longer."""

    def _optimize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # the copy that kernels get
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"


class _CompilerOfParts(Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _PartOfKernel(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


ONLY_IN_KERNELS = {"pipeline_class": _CompilerOfParts}


def lowering(build: Callable[..., Any]) -> Callable[..., Any]:
    """An intrinsic's code from ``build(builder, *values)``, which gets arrays as data pointers."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        result = build(builder, *values)
        return context.get_dummy_value() if signature.return_type == types.none else result

    return emit


class InRegisters(models.PrimitiveModel):
    """The data model of a Numba type that is one LLVM value, of its `llvm_type`."""

    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, kind.llvm_type)


def on_compile(notify: Callable[[Any], None]) -> None:
    """Call `notify` with each Python function that is about to be compiled, and not loaded."""

    class Listener(event.Listener):
        def on_start(self, started: Any) -> None:
            notify(started.data["dispatcher"].py_func)

        def on_end(self, _: Any) -> None:
            pass

    event.register("numba:compile", Listener())


def keep_on_disk(dispatcher: Any, suffix: str) -> None:
    """As ``cache=True`` does, but in checked files that have `suffix` in their names."""
    dispatcher.py_func.__qualname__ += "_" + suffix  # Numba names the files after this
    with suppress(RuntimeError):  # no folder is writable
        dispatcher._cache = _CheckedCache(dispatcher.py_func)


class _CheckedCache(FunctionCache):
    """Compiles again if a file cannot be trusted, as garbled machine code would crash."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # such as a full disk; the kernel runs all the same
            super().save_overload(signature, compiled)


class _CheckedFiles(IndexDataCacheFile):
    """Each file ends in its digest, which pickle passes over."""

    def save(self, key: Any, data: Any) -> None:
        super().save(key, (key, data))

    def load(self, key: Any) -> Any:
        # A new index numbers its files from one again, so it may name another signature's code.
        saved_key, data = super().load(key) or (None, None)
        return data if saved_key == key else None

    def _load_index(self) -> Any:
        return super()._load_index() if _is_intact(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _is_intact(self._data_path(name)) else None

    @contextmanager
    def _open_for_write(self, path: str) -> Iterator[io.BytesIO]:
        yield (content := io.BytesIO())
        with super()._open_for_write(path) as file:
            file.write(content.getvalue() + hashlib.sha256(content.getvalue()).digest())


def _is_intact(path: str) -> bool:
    try:
        content = Path(path).read_bytes()
    except OSError:
        return False
    return hashlib.sha256(content[:-_DIGEST_BYTES]).digest() == content[-_DIGEST_BYTES:]
