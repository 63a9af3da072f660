"""Whatever happens to a file of the compile cache, the kernel is compiled again, and once."""

import errno

import numba
import pytest

from fewparts.core.jit import kernel

DAMAGE = {
    "emptied": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "garbled": lambda data: bytes(byte ^ 85 for byte in data),
    "garbled inside": lambda data: data[:300] + bytes(16 * [255]) + data[316:],
}


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


def is_compiled_anew(value=2):
    """Run a kernel as a new process would."""

    def triple(x):
        return 3 * x

    compiled = kernel(triple)
    assert compiled(value) == 3 * value
    return not compiled.stats.cache_hits


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_file_is_written_again(suffix, tmp_path):
    assert [is_compiled_anew(), is_compiled_anew()] == [True, False]
    (file,) = tmp_path.rglob(f"*.{suffix}")
    for name, damage in DAMAGE.items():
        file.write_bytes(damage(file.read_bytes()))
        assert [is_compiled_anew(), is_compiled_anew()] == [True, False], name


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_file_that_can_be_neither_read_nor_written(suffix, tmp_path):
    is_compiled_anew()
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.unlink()
    file.mkdir()  # which stops even a user whom permissions do not
    assert is_compiled_anew()
    assert not list(tmp_path.rglob("*.tmp.*"))


def test_a_new_index_never_leads_to_another_signatures_code(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    is_compiled_anew(2)
    next(tmp_path.rglob("*.nbi")).write_bytes(b"")
    monkeypatch.setattr("fewparts.core._numba._CheckedFiles._save_data", fail)
    assert [is_compiled_anew(0.5), is_compiled_anew(0.5)] == [True, True]
