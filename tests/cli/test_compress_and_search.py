"""The commands compress, restore, index and search."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.io import loadmat
from spectral.io import envi

import fewparts


@pytest.fixture
def picture(run):
    waves = np.sin(np.add.outer(np.arange(48) / 7, np.arange(64) / 5))[..., None] * [60, 90, 30]
    noise = np.random.default_rng(0).normal(0, 3, waves.shape)
    pixels = (128 + waves + noise).astype(np.uint8)
    Image.fromarray(pixels).save("in.png")
    return pixels


@pytest.fixture
def folders(run):
    """Two classes in old/, and a third in new/."""
    random = np.random.default_rng(0)
    for name in ("old/a", "old/b", "new/c"):
        Path(name).mkdir(parents=True)
        face = random.uniform(0, 200, (12, 10))
        for number in range(3):
            pixels = face + random.uniform(0, 50, face.shape)
            Image.fromarray(pixels.astype(np.uint8)).save(f"{name}/{number}.png")
    assert "100.0% at 1" in run("index old -o gallery").out


def test_an_image_comes_back_within_the_error_that_is_reported(run, picture):
    facts = json.loads(run("compress in.png --error 0.03 -o small --json").out)
    assert facts["n_bytes"] == Path("small").stat().st_size
    assert json.loads(run("info small --json").out) | {"output": "small"} == facts
    for name in ("out.png", "out.npy", "out.mat"):
        assert run("restore small -o", name).status == 0
    restored = np.asarray(Image.open("out.png"))
    assert np.array_equal(restored, np.load("out.npy"))
    assert np.array_equal(restored, loadmat("out.mat")["X"])
    error = np.linalg.norm(restored - picture.astype(float)) / np.linalg.norm(picture)
    assert facts["relative_error"] == pytest.approx(error)
    assert error <= 0.03


def test_a_ratio_holds_for_a_chosen_variable_and_method(run, picture):
    np.savez("both.npz", first=picture, second=picture / 2)
    outcome = run("compress both.npz --variable second --ratio 40 --method tmempr -o small")
    assert "float64, compressed by tmempr" in outcome.out
    assert Path("small").stat().st_size * 40 <= 8 * picture.size


def test_the_cost_of_no_error_is_told(run, picture):
    assert "stored exactly; the ratio is" in run("compress in.png --error 0 -o small").err
    assert not run("compress in.png --error 0 -o small --quiet").err


@pytest.mark.parametrize("name", ["tmempr", "empr", "rmad", "small_scale_empr"])
def test_a_saved_decomposition_is_described_and_restored(name, run, picture):
    found = getattr(fewparts, name)(picture)
    fewparts.save(found, "parts")
    assert f"{found.n_values:,} stored values" in run("info parts").out
    assert json.loads(run("info parts --json").out)["shape"] == [48, 64, 3]
    run("restore parts -o out.npy")
    assert np.allclose(np.load("out.npy"), found.to_array())


def test_images_are_found_added_once_and_drawn(run, folders):
    assert "Index of 9 images of 10x12" in run("index new -o gallery --add").out
    assert "Left out 3" in run("index new -o gallery --add").err
    assert json.loads(run("info gallery --json").out)["n_images"] == 9
    Image.open("new/c/1.png").resize((40, 48)).convert("RGB").save("large.png")
    (result,) = json.loads(run("search gallery large.png -k 3 --json --plot m.png").out)["results"]
    assert sorted(match["name"] for match in result["matches"]) == [
        f"new/c/{number}.png" for number in range(3)
    ]
    assert np.asarray(Image.open("m.png")).shape[1] > 500
    assert run("search gallery old/b/2.png").out.splitlines()[1].split() == [
        "1",
        "0",
        "old/b/2.png",
    ]
    assert len(run("search gallery old -k 2").out.splitlines()) == 1 + 6 * 2


def test_an_index_from_python_is_searched_too(run, folders):
    stack = [np.asarray(Image.open(f"old/{name}/0.png")) for name in "ab"]
    fewparts.save(fewparts.ImageIndex().fit(stack, names=["first", "second"]), "own")
    assert run("search own old/b/1.png -k 1").out.split()[-1] == "second"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compress in.png -o x", "either --error"),
        ("compress in.png --error 3 -o x", "a share such as 0.03"),
        ("compress in.png --ratio 0.5 -o x", "at least 1"),
        ("compress in.png --ratio 5000 -o x", "in.png: A ratio of 5000 cannot be reached"),
        ("compress in.png --error 0.1 -o in.png", "also an input"),
        ("restore in.png -o x.npy", "make one with fewparts compress"),
        ("restore gallery -o x.npy", "another kind"),
        ("restore absent -o x.npy", "no such file"),
        ("index old -o in.png --add", "a file of data"),
        ("index new -o gallery --add --basis svd", "keeps the index's basis"),
        ("index old -o x --components 0", "--components must"),
        ("search gallery in.png -k 0", "-k must"),
        ("search gallery in.png --plot in.png", "also an input"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(line, message, run, picture, folders):
    before = {file: file.read_bytes() for file in Path().glob("*") if file.is_file()}
    outcome = run(line, "--quiet")
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert message in outcome.err
    assert {file: file.read_bytes() for file in Path().glob("*") if file.is_file()} == before


def test_the_note_on_exact_storage_has_the_file_s_ratio(run):
    np.save("noise.npy", np.random.default_rng(0).random((30, 30)) > 0.5)
    note = run("compress noise.npy --error 0 -o small").err
    assert f"the ratio is {900 / Path('small').stat().st_size:.2f}." in note


@pytest.mark.parametrize(("given", "other"), [("scene.hdr", "scene"), ("scene", "scene.hdr")])
def test_neither_file_of_an_envi_cube_is_overwritten(run, given, other):
    envi.save_image("scene.hdr", np.ones((3, 4, 5), np.int16), ext="")
    before = Path(other).read_bytes()
    assert "also an input" in run(f"compress {given} --error 0.1 -o {other}").err
    assert Path(other).read_bytes() == before


def test_a_folder_is_known_by_any_path_to_it(run, folders):
    for path in Path("old").absolute(), "new/../old":
        assert "Left out 6" in run("index -o gallery --add", path).err


@pytest.mark.parametrize(("factor", "is_told"), [(1 / 255, True), (0.5, False), (257, True)])
def test_pixels_on_another_scale_get_a_note(run, folders, factor, is_told):
    np.save("query.npy", np.asarray(Image.open("old/a/0.png"), float)[None] * factor)
    assert ("far darker or brighter" in run("search gallery query.npy").err) == is_told
