"""Labels that are amounts, and the axis of spectra."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from fewparts import InputError
from fewparts.io import Layout, _blocks, read_batches, read_data

RANDOM = np.random.default_rng(0)
AMOUNTS = {
    "Brix": RANDOM.normal(12, 2, 50).round(1),
    "halves": (2 * RANDOM.normal(12, 2, 400)).round() / 2,
    "few": RANDOM.normal(size=8),
    "label": RANDOM.integers(20, 90, 50),
    "hardness": RANDOM.normal(50, 9, 600).round(),
    "score": np.arange(100) % 20,
}
BRIX = AMOUNTS["Brix"]


def frame(columns):
    table = pd.DataFrame(columns)
    return table.assign(f1=np.sin(np.arange(len(table)) + 1), f2=np.cos(np.arange(len(table))))


@pytest.fixture
def read(tmp_path):
    def read(columns, sep=",", decimal=".", **options):
        frame(columns).to_csv(tmp_path / "table.csv", index=False, sep=sep, decimal=decimal)
        return read_data(tmp_path / "table.csv", **options)

    return read


@pytest.mark.parametrize("name", AMOUNTS)
def test_amounts_are_classes_only_on_request(read, name):
    table = {name: AMOUNTS[name]}
    for found in (read(table, label=name), read_data(frame(table), label=name)):
        assert found.layout.has_amounts
        assert_array_equal(found.y, AMOUNTS[name].astype(float), strict=True)
        assert "taken as amounts, which task='classes' overrules" in found.summary
    assert read(table, label=name, task="classes").y.dtype.kind in "iU"
    with pytest.raises(InputError, match=r"bags can only be classified.* task='classes'"):
        read(table | {"bag": range(len(table[name]))}, label=name)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("y", np.arange(40) + 1),
        ("y", np.arange(12) + 101),
        ("y", np.repeat(np.arange(30), np.arange(30) // 3 + 1)),
        ("kind", np.repeat(np.arange(20) ** 2 + 1000, 3)),
        ("subject", np.arange(20) ** 2 + 1000),
        ("dose", np.repeat([0, 0.5, 1, 2.5, 5], 6)),
    ],
)
def test_numbered_classes_are_amounts_only_on_request(read, name, values):
    found = read({name: values}, label=name)
    assert not found.layout.has_amounts
    assert len(set(found.y)) == len(set(values))
    assert "taken as classes, which task='amounts' overrules" in found.summary
    assert_array_equal(
        read({name: values}, label=name, task="amounts").y, 1.0 * values, strict=True
    )


@pytest.mark.parametrize("unit", ["", "%", " °Bx"])
@pytest.mark.parametrize("decimal", ".,")
def test_units_and_decimal_commas(read, unit, decimal):
    cells = [f"{x}{unit}".replace(".", decimal).replace("-", "−") for x in (BRIX - 12).round(1)]
    assert_array_equal(read({"y": cells}, ";", decimal).y, (BRIX - 12).round(1))


@pytest.mark.parametrize(
    ("cell", "problem"),
    [
        ("<0.1", "only a limit"),
        ("n.d.", "only a limit"),
        ("pending", "no number"),
        ("#DIV/0!", "no number"),
        ("1e+999", "no number"),
        ("1.2k", "unit"),
        ("1,250", "decimals or thousands"),
    ],
)
def test_a_cell_that_is_no_amount_is_named(read, cell, problem):
    table = {"y": [*BRIX[:5], cell, *BRIX[6:]]}
    with pytest.raises(InputError, match=f"row 7 has the amount '{cell[:2]}.*{problem}"):
        read(table)
    assert np.flatnonzero(np.isnan(read(table, labels="optional").y)).tolist() == [5]


def test_words_cannot_be_made_amounts(read):
    with pytest.raises(InputError, match="row 2 has the amount 'low', which is no number"):
        read({"y": ["low", "high"] * 4}, task="amounts")


def test_samples_without_an_amount_are_left_out_unless_they_are_to_be_answered(read):
    table = {"y": ["", "NA", *BRIX[2:]]}
    training, new = read(table), read(table, labels="optional")
    assert_array_equal(new.y, [np.nan, np.nan, *BRIX[2:]])
    for found in (training, read_data(new)):
        assert_array_equal(found.y, BRIX[2:])
        assert_array_equal(found.X, new.X[2:])
        assert found.ids[0] == "3"
        assert "48 samples" in found.summary
        assert "left out 2 samples without an amount" in found.summary


def test_new_data_has_the_task_of_the_training_data(read):
    amounts, classes = read({"y": BRIX}).layout, read({"y": np.arange(50) % 2}).layout
    assert_array_equal(read({"y": [1, 2]}, like=amounts).y, [1.0, 2.0], strict=True)
    assert_array_equal(read_data(read({"y": [1, 2]}), like=amounts).y, [1.0, 2.0], strict=True)
    assert not read({"y": BRIX}, like=classes).layout.has_amounts
    with pytest.raises(InputError, match="had no classes"):
        read({"y": BRIX}, like=amounts, task="classes")


def test_texts_in_a_frame_become_amounts():
    assert_array_equal(read_data(frame({"y": BRIX.astype(str)})).y, BRIX, strict=True)


def test_folders_of_images_are_amounts_on_request(tmp_path):
    for dose in ("0.5", "2"):
        (tmp_path / dose).mkdir()
        Image.new("L", (4, 4)).save(tmp_path / dose / "1.png")
    assert read_data(tmp_path, task="amounts").y.tolist() == [0.5, 2.0]


def test_batches_add_up_to_the_whole(tmp_path, monkeypatch):
    y = np.where(np.arange(4000) % 9, np.random.default_rng(0).normal(size=4000), np.nan)
    frame({"y": y}).to_csv(path := tmp_path / "long.csv", index=False)
    monkeypatch.setattr(_blocks, "BLOCK_BYTES", 2**15)
    whole = read_data(path, labels="optional")
    for like in (None, whole.layout):
        parts = list(read_batches(path, like=like))
        assert len(parts) > 2
        assert_array_equal(np.concatenate([part.y for part in parts]), y)
        assert parts[-1].counts == whole.counts


def test_a_copy_of_the_amounts_is_no_feature_but_a_good_marker_is(read):
    marker = BRIX + np.random.default_rng(1).normal(0, 0.01, 50)
    gappy = np.where(np.arange(50) % 7, BRIX, np.nan)
    table = {"y": BRIX, "again": gappy, "scaled": 32 - 1.8 * BRIX, "marker": marker}
    assert read(table).layout.feature_names == ("marker", "f1", "f2")
    assert "again" in read(table, keep="again").layout.feature_names


def test_replicates_that_share_an_amount_are_groups_and_keep_their_features(read):
    specimens = np.repeat(np.arange(20), 3)
    table = {"y": BRIX[specimens], "group": specimens, "weight": AMOUNTS["hardness"][specimens]}
    found = read(table | {"density": np.sin(specimens)})
    assert_array_equal(found.groups, specimens)
    assert found.layout.feature_names == ("weight", "density", "f1", "f2")
    assert read(table | {"group": specimens % 2}).groups is None


@pytest.mark.parametrize(
    ("names", "axis"),
    [
        (range(400, 420, 2), range(400, 420, 2)),
        ([f"{x},5 cm-1" for x in range(1790, 1700, -9)], np.arange(1790.5, 1701, -9)),
        ([f"x{k}" for k in range(1, 11)], ()),
        (range(2001, 2011), ()),
        ([101.1, 101.2, 130.4, 131.0, 180.3, 182.9, 240.0, 240.2, 300.7, 311.1], ()),
    ],
)
def test_a_header_of_wavelengths_is_the_axis(names, axis):
    table = pd.DataFrame(np.random.default_rng(0).random((50, 10)), columns=names)
    assert read_data(table.assign(y=BRIX)).layout.axis == tuple(axis)


@pytest.mark.parametrize("name", ["axis", "Wavelengths"])
def test_arrays_have_amounts_and_an_axis(tmp_path, name):
    X, axis = np.random.default_rng(0).random((50, 10)), np.linspace(900, 1700, 10)
    np.savez(tmp_path / "data.npz", X=X, y=BRIX.astype(np.float32), **{name: axis})
    found = read_data(tmp_path / "data.npz")
    assert_array_equal(found.y, BRIX, strict=True)
    assert found.layout.axis == tuple(axis)
    assert Layout.from_dict(found.layout.to_dict()) == found.layout
