"""Saved decompositions of the EMPR family come back whole."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from fewparts import InputError, empr, hdmr, load, rmad, save, small_scale_empr

X = np.arange(60).reshape(3, 4, 5) ** 2 % 17
DECOMPOSITIONS = {
    "empr": lambda: empr(X, supports="rmad", weights=[[1, 2, 3], None, None]),
    "small_scale_empr": lambda: small_scale_empr(X, block=(2, 3, 5)),
    "rmad": lambda: rmad(X, rank=2, row_axes=(2, 0)),
    "hdmr": lambda: hdmr(X, order=3),
    "gaps": lambda: hdmr(np.where(X > 15, np.nan, X), order=1),
    "centred": lambda: empr(X - X.mean(axis=0), order=0),
    "means": lambda: small_scale_empr(X, block=2, order=0, supports="constant"),
}


@pytest.mark.parametrize("name", DECOMPOSITIONS)
def test_round_trip(name, tmp_path):
    parts = DECOMPOSITIONS[name]()
    save(parts, tmp_path / "first")
    loaded = load(tmp_path / "first")
    np.testing.assert_equal(vars(loaded), vars(parts))
    np.testing.assert_allclose(loaded.to_array(), parts.to_array(), rtol=0, atol=1e-12)
    save(loaded, tmp_path / "second")
    assert (tmp_path / "second").read_bytes() == (tmp_path / "first").read_bytes()


@pytest.mark.parametrize("name", ["empr", "small_scale_empr", "rmad"])
def test_a_file_of_format_1_still_gives_its_array(name):
    loaded = load(Path(__file__).with_name("format_1") / f"{name}.fewparts")
    parts = DECOMPOSITIONS[name]()
    assert repr(loaded) == repr(parts)
    np.testing.assert_allclose(loaded.to_array(), parts.to_array(), rtol=0, atol=1e-11)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("empr", {"shape": [3, 4, 6]}),
        ("empr", {"order": 3}),
        ("empr", {"support_kind": "other"}),
        ("small_scale_empr", {"block": [1, 1, 1]}),
        ("rmad", {"row_axes": [0, 2]}),
    ],
)
def test_contents_that_do_not_add_up_are_refused(name, change, tmp_path):
    save(DECOMPOSITIONS[name](), tmp_path / "good")
    with zipfile.ZipFile(tmp_path / "good") as good, zipfile.ZipFile(tmp_path / "bad", "w") as bad:
        manifest = json.loads(good.read("manifest.json"))
        manifest["values"] |= change
        bad.writestr("manifest.json", json.dumps(manifest))
        for member in good.namelist()[1:]:
            bad.writestr(member, good.read(member))
    with pytest.raises(InputError, match="damaged"):
        load(tmp_path / "bad")
