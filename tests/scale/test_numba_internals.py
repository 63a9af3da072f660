"""What fewparts.core._numba takes from Numba's insides still does what that module relies on.

Numba is asked directly where it can be, so that a failure here names the thing that changed.
"""

import hashlib
import inspect
import logging
import re
from contextlib import contextmanager, suppress
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.extending import register_jitable

import fewparts

PACKAGE = Path(fewparts.__file__).parent


@contextmanager
def relying_on(thing):
    try:
        yield
    except Exception as error:
        raise AssertionError(
            f"Numba {numba.__version__} has changed {thing}; adapt src/fewparts/core/_numba.py."
        ) from error


def ours(module):
    """Imported late, so that a name that Numba has dropped fails a test and not the collection."""
    return import_module(f"fewparts.core.{module}")


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


def new_kernel():
    """As a new process would define it."""

    def triple(x):
        return 3 * x

    return ours("jit").kernel(triple)


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("numba.core.caching", "FunctionCache"),
        ("numba.core.caching", "IndexDataCacheFile"),
        ("numba.core.codegen", "JITCodeLibrary._get_module_for_linking"),
        ("numba.core.compiler", "Compiler"),
        ("numba.core.event", "Listener"),
        ("numba.core.event", "register"),
        ("numba.extending", "models.PrimitiveModel"),
    ],
)
def test_the_names_are_where_we_import_them(module, name):
    with relying_on(f"where {module}.{name} is"):
        attrgetter(name)(import_module(module))


def test_a_kernel_that_allocates_does_not_compile():
    def allocate(n):
        return np.zeros(n).sum()

    def compiles(decorate):
        with suppress(numba.NumbaError):  # an unknown option is a KeyError
            return decorate(allocate)(3) == 0
        return False

    assert compiles(numba.njit)
    with relying_on("the option _nrt=False, which forbade allocation"):
        assert not compiles(ours("jit").kernel)


def test_a_long_function_is_inlined_only_if_it_is_forced():
    def is_called(decorate):
        @decorate
        def long_helper(x):
            for i in range(len(x)):
                x[i] = np.sin(x[i]) + np.cos(x[i - 1]) / np.tan(x[i - 2]) + np.exp(x[i - 3])
            for i in range(len(x)):
                x[i] = np.log(x[i]) + np.sinh(x[i - 1]) / np.cosh(x[i - 2]) + np.tanh(x[i - 3])
            for i in range(len(x)):
                x[i] = np.arctan(x[i]) + np.log2(x[i - 1]) / np.exp2(x[i - 2]) + np.log1p(x[i - 3])

        @numba.njit("void(float64[:], float64[:])")
        def twice(x, y):
            long_helper(x)
            long_helper(y)

        code = twice.inspect_llvm(twice.signatures[0])
        return bool(re.search(r"\bcall [^@\n]*@\S*long_helper", code))

    assert is_called(register_jitable), "LLVM inlines the helper unasked; make it longer."
    with relying_on("the option forceinline=True"):
        assert not is_called(ours("jit").inlined)


def test_a_part_is_compiled_with_the_kernel_that_calls_it(monkeypatch):
    parts, library = [], ours("_numba")._PartOfKernel
    finish = library._optimize_final_module
    monkeypatch.setattr(library, "_optimize_final_module", lambda x: parts.append(finish(x)))

    double = ours("jit").called(lambda x: 2 * x)
    with relying_on("pipeline_class, state.library, or the library's _final_module"):
        assert numba.njit(lambda x: double(double(x)))(3) == 12
        assert len(parts) == 1


def test_a_compilation_is_announced_and_a_load_is_not(caplog):
    caplog.set_level(logging.INFO, "fewparts.compile")
    with relying_on("the event numba:compile, or its data['dispatcher'].py_func"):
        for _ in range(2):
            new_kernel()(2)
            assert caplog.messages == ["Compiling triple"]
        numba.njit(lambda x: x)(2)  # not ours
        assert len(caplog.messages) == 1


def test_the_dispatcher_saves_and_loads_through_our_cache(tmp_path):
    with relying_on("the dispatcher's attribute _cache"):
        plain = numba.njit(new_kernel().py_func, cache=True)
        assert isinstance(plain._cache, ours("_numba").FunctionCache)
        first, second = new_kernel(), new_kernel()
        assert type(first._cache) is ours("_numba")._CheckedCache
        assert first(2) == second(2) == 6
        assert [len(each.stats.cache_hits) for each in (first, second)] == [0, 1]
    with relying_on("FunctionCache._cache_file, or IndexDataCacheFile._open_for_write"):
        for suffix in ("nbi", "nbc"):
            (file,) = tmp_path.rglob(f"*.{suffix}")
            content = file.read_bytes()
            assert content[-32:] == hashlib.sha256(content[:-32]).digest()
    with relying_on("the naming of cache files after a function's __qualname__"):
        assert ours("jit")._compiled_source_digest() in file.name


def test_our_files_are_set_up_as_numbas_own_are():
    with relying_on("how FunctionCache makes its IndexDataCacheFile from _impl and cache_path"):
        compiled = new_kernel()
        theirs = ours("_numba").FunctionCache(compiled.py_func)._cache_file
        assert vars(compiled._cache._cache_file) == vars(theirs)
    with relying_on("IndexDataCacheFile._index_path or _data_path"):
        assert Path(theirs._index_path).parent == Path(theirs._data_path("name")).parent


@pytest.mark.parametrize(
    "name", ["_CheckedCache", "_CheckedFiles", "_PartOfKernel", "_CompilerOfParts"]
)
def test_each_override_has_its_method_in_the_base_class(name):
    def kinds(method):
        return [each.kind for each in inspect.signature(method).parameters.values()]

    with relying_on("numba.core"):
        subclass = getattr(ours("_numba"), name)
    methods = dict(filter(lambda item: inspect.isfunction(item[1]), vars(subclass).items()))
    assert methods
    for method, override in methods.items():
        with relying_on(f"{subclass.__base__.__name__}.{method}, or its parameters"):
            assert kinds(getattr(subclass.__base__, method)) == kinds(override)


def test_a_kernel_runs_where_no_folder_is_writable(monkeypatch):
    with relying_on("the RuntimeError of a FunctionCache that finds no folder"):
        monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])
        assert [new_kernel()(2), new_kernel()(2)] == [6, 6]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_tiles_reach_an_arrays_data_and_pass_between_functions(dtype):
    with relying_on("PrimitiveModel, or the context's make_array or get_dummy_value"):
        simd = ours("simd")

        @ours("jit").called
        def squared(tile):
            return tile * tile

        @numba.njit
        def square_from(row, start):
            simd.prefetch(row, start)
            simd.store(row, start, squared(simd.load(row, start)))
            return simd.lanes(row)

        row = np.arange(64, dtype=dtype)
        expected = row.copy()
        expected[3 : 3 + square_from(row, 3)] **= 2
        assert np.array_equal(row, expected)
        assert row[3] == 9


def test_the_digest_follows_every_file_that_shapes_compiled_code(monkeypatch):
    digest, read = ours("jit")._compiled_source_digest.__wrapped__, Path.read_bytes
    before = digest()
    for name in ("jit.py", "_numba.py", "simd.py", "sweep.py"):
        monkeypatch.setattr(Path, "read_bytes", lambda p, n=name: read(p) + b"#" * (p.name == n))
        assert digest() != before, name


def test_no_other_module_touches_numbas_insides():
    private = r"numba\.(core|np|cpython)\b|cgutils|\b_nrt\b|forceinline|\bpy_func\b|PrimitiveModel"
    touching = []
    for file in PACKAGE.rglob("*.py"):
        text = file.read_text("utf-8")
        imports_numba = re.search(r"^\s*(from|import) numba\b", text, re.MULTILINE)
        if re.search(private, text) or (imports_numba and re.search(r"\._cache|context\.", text)):
            touching.append(file.relative_to(PACKAGE).as_posix())
    assert touching == ["core/_numba.py"]
