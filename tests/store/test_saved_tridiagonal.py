"""Saving TMEMPR, compressed arrays and image indexes."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fewparts import TMEMPR, ImageIndex, InputError, compress, load, save, tmempr
from fewparts.store import _archive

FROZEN = Path(__file__).with_name("format_1")


def scattered(*shape):
    """Irregular values from 0 to 1 that no change to NumPy's generators can move."""
    return (np.arange(np.prod(shape)) ** 3 % 1009).reshape(shape) / 1009


def patchwork():
    """Four tiles: waves with gaps, a constant, a product over noise, and a lone spike."""
    X = np.zeros((64, 32, 3), np.float32)
    X[:16] = np.sin(np.add.outer(np.arange(16) / 3, np.arange(32) / 4))[..., None] * [1, 2, 3]
    X[3:5, 7] = np.nan
    X[16:32] = 0.5
    X[32:48] = 9 * np.outer(scattered(16), scattered(32))[..., None] + scattered(16, 32, 3) / 9
    X[50, 9, 1] = 7
    return X


def picture():
    """Several blocks down and across, which overhang, and hold both terms and remainders."""
    down, across = np.ogrid[:67, :91]
    waves = 60 * np.sin(down * across / 150) * (across > 45)
    stripes = 90 * scattered(67, 1) * scattered(1, 91) * (across < 30) * (down < 30)
    return (100 + waves + stripes + 30 * (down > across)).astype(np.uint8)


def counts():
    return (300 * scattered(19, 1, 17) + 400 * np.arange(17) - 2000).astype(np.int16)


STACK = scattered(8, 5, 4)
MADE = {
    "tmempr": lambda: tmempr(STACK, terms=2, row_axes=(2, 0)),
    "refined": lambda: tmempr(STACK, rank=2, refine=True),
    "empty": lambda: tmempr(0 * STACK),
    "compressed": lambda: compress(counts(), error=0.1),
    "transformer": lambda: TMEMPR(3).fit(STACK.reshape(8, -1)),
    "index": lambda: ImageIndex(3).fit(STACK, np.arange(8) % 2, names=list("abcdefgş")),
    "flat index": lambda: ImageIndex(3, basis="svd").fit(STACK.reshape(8, -1)),
}


def answer(saved):
    if hasattr(saved, "search"):
        return np.hstack(saved.search(STACK[::-1] ** 2, 3))
    return saved.to_array() if hasattr(saved, "to_array") else saved.transform(scattered(2, 20))


@pytest.mark.parametrize("name", MADE)
def test_round_trip(name, tmp_path):
    made = MADE[name]()
    save(made, tmp_path / "first")
    loaded = load(tmp_path / "first")
    assert_array_equal(answer(loaded), answer(made))
    assert (repr(loaded), vars(loaded).keys()) == (repr(made), vars(made).keys())
    save(loaded, tmp_path / "second")
    assert (tmp_path / "second").read_bytes() == (tmp_path / "first").read_bytes()


@pytest.mark.parametrize(
    ("name", "array", "change"),
    [
        ("tmempr", "U", lambda array: array[1:]),
        ("tmempr", "V", lambda array: array * np.nan),
        ("tmempr", "lower", lambda array: np.tile(array, 2)),
        ("compressed", "data", lambda array: array[:-1]),
        ("transformer", "components", lambda array: array[:, 1:]),
        ("index", "features", lambda array: array[:, 1:]),
        ("index", "names", lambda array: array[1:]),
        ("index", "thumbnails", lambda array: array[1:]),
    ],
)
def test_arrays_that_do_not_fit_are_refused(name, array, change, tmp_path):
    save(MADE[name](), tmp_path / "a")
    contents = _archive.read(tmp_path / "a")
    contents.arrays[array] = change(contents.arrays[array])
    _archive.write(contents, tmp_path / "a")
    with pytest.raises(InputError, match="damaged"):
        load(tmp_path / "a")


@pytest.mark.parametrize(
    ("name", "original", "error"),
    [
        ("compressed_blocks", patchwork, 0.00340729285),
        ("compressed_picture", picture, 0.0199767),
        ("compressed_products", counts, 0.14989026),
        ("compressed_exact", counts, 0),
    ],
)
def test_a_compressed_file_of_format_1_still_restores(name, original, error):
    X, saved = original(), load(FROZEN / f"{name}.fewparts")
    restored = saved.to_array()
    assert restored.dtype == X.dtype
    assert_array_equal(np.isnan(restored), np.isnan(X))
    found = np.sqrt(np.nansum((X - restored.astype(float)) ** 2) / np.nansum(X.astype(float) ** 2))
    assert_allclose([found, saved.relative_error], error, rtol=1e-6)


def test_the_other_files_of_format_1_still_give_their_answers():
    found = load(FROZEN / "tmempr.fewparts")
    assert_allclose(found.to_array(), answer(MADE["tmempr"]()), atol=1e-10)
    step = load(FROZEN / "tmempr_transformer.fewparts")
    assert_allclose(answer(step), answer(MADE["transformer"]()), atol=1e-10)
    index = load(FROZEN / "image_index.fewparts")
    assert_allclose(answer(index), answer(MADE["index"]()), atol=1e-10)
    assert (index.names_[-1], index.labels_[-1]) == ("ş", 1)
