"""``fewparts decompose``."""

import json

import numpy as np
import pytest
from PIL import Image

from fewparts.io import write_array
from fewparts.multiway.comparison import METHODS

CUBE = np.random.default_rng(0).random((6, 20, 9))


def decomposed(run, X, options=""):
    np.save("X.npy", X)
    status, out, err = run(f"decompose X.npy --json --quiet {options}")
    assert (status, err) == (0, "")
    return json.loads(out)


def test_the_shares_name_the_axes_that_vary(run):
    a, b, c = np.ix_([1, -1], [1, -1, 1, -1], [1, -1])
    facts = decomposed(run, 7 + 3 * b + 2 * a * c + a * b * c)
    assert [part["axes"] for part in facts["shares"][:3]] == [[], [1], [0, 2]]
    variances = [part["variance"] for part in (*facts["shares"][1:3], facts["higher_orders"])]
    assert variances == pytest.approx([9 / 14, 4 / 14, 1 / 14])
    energies = [part["energy"] for part in (*facts["shares"], facts["higher_orders"])]
    assert sum(energies) == pytest.approx(1)


def test_every_method_stands_beside_svd_at_no_more_values(run):
    options = "--row-axis 2 --row-axis 0 " + " ".join(f"--method {name}" for name in METHODS)
    results = decomposed(run, CUBE, options)["results"]
    assert list(dict.fromkeys(result["method"] for result in results)) == [*METHODS, "svd"]
    values = np.linalg.svdvals(CUBE.transpose(0, 2, 1).reshape(54, 20))
    for result in results:
        rank = result["n_values"] // (54 + 20)
        error = np.linalg.norm(values[rank:]) / np.linalg.norm(values)
        assert result["svd_error"] == (pytest.approx(error) if rank else None)


@pytest.mark.parametrize(
    "X",
    [np.zeros((3, 4, 5)), np.ones((1, 1), bool), np.arange(9), np.where(CUBE < 0.1, np.nan, CUBE)],
    ids=["zero", "one entry", "one way", "gaps"],
)
def test_odd_arrays_get_finite_answers_and_a_picture(run, X):
    facts = decomposed(run, X, "--plot X.svg")
    assert all(0 <= result["error"] <= 1 for result in facts["results"])
    assert facts["shape"] == list(X.shape)


def test_an_image_gives_tables_and_a_picture(run, tmp_path):
    Image.fromarray(np.uint8(255 * CUBE[..., :3])).save("$a_$.png")
    status, out, err = run("decompose $a_$.png --order 1 --plot shares.png")
    assert (status, err) == (
        0,
        "$a_$.png: 6×20×3 uint8; image, height × width × RGB\nSaved shares.png\n",
    )
    assert all(text in out for text in ("axis 2", "higher orders", "small-scale  block 4"))
    with Image.open(tmp_path / "shares.png") as picture:
        assert np.asarray(picture).std() > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "give --variable one of"),
        ("--variable gaps", "X.npz: The array holds nothing but NaN"),
        ("--variable cube --order 0", "--order must be"),
        ("--variable cube --row-axis 3", "--row-axis must be different axes from 0 to 2"),
        ("--variable gaps --row-axis 0 --row-axis 1", "leave one for the columns"),
        ("--variable cube --plot out.txt", "end the picture's name"),
    ],
)
def test_a_mistake_gets_one_sentence(run, options, message):
    np.savez("X.npz", cube=CUBE, gaps=np.full((2, 2), np.nan))
    status, out, err = run(f"decompose X.npz --quiet {options}")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_a_small_error_keeps_its_digits(run):
    np.save("X.npy", 1e6 + np.array([[1, -1], [-1, 1]]) * 2.5)
    assert "0.00025%" in run("decompose X.npy --method hdmr").out


def test_info_shows_an_array_that_is_no_samples(run):
    write_array(np.arange(60, dtype=np.uint8).reshape(2, 5, 6), "pages.tif")
    assert json.loads(run("info pages.tif --json").out)["shape"] == [2, 5, 6]
