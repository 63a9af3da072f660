"""A DataFrame or an array gives what its file gives, and what is read is not read again."""

import copy
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from fewparts import InputError
from fewparts.io import (
    read_array,
    read_bags,
    read_batches,
    read_data,
    read_sample_table,
    read_samples,
)


def measured(n_rows=30):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=["a", "b", "c"])
    return frame.assign(label=rng.choice(["cat", "dog"], n_rows))


def study(n_rows):
    frame, rows = measured(n_rows), np.arange(n_rows)
    frame = frame.assign(patient=rows // 3, batch=rows % 4, is_dog=frame["label"] == "dog")
    return frame.set_index(pd.Index([f"s{row:03}" for row in rows], name="sample_id"))


def spectra(n_rows):
    values = np.random.default_rng(1).random((n_rows, 8))
    frame = pd.DataFrame(values, columns=[str(nm) for nm in range(400, 416, 2)])
    return frame.assign(Brix=values[:, 0] * 9, label=np.arange(n_rows) % 3)[::-1]


def with_gaps(n_rows):
    rng, frame = np.random.default_rng(2), measured(n_rows)
    is_known = np.arange(n_rows) % 7 != 3
    return frame.assign(
        a=frame["a"].astype("Float64").where(is_known),
        b=frame["b"].astype(object).where(is_known, None),
        count=pd.Series(rng.integers(9, size=n_rows), dtype="Int64").where(is_known),
        smokes=pd.Series(rng.random(n_rows) < 0.5, dtype="boolean").where(is_known),
        dose=pd.Categorical(rng.choice([0.1, 0.25], n_rows)),
        label=frame["label"].astype("category"),
        id=pd.Series(2**60 + np.arange(n_rows), dtype="Int64").where(is_known),
        date=pd.date_range("2020-01-30", periods=n_rows).where(is_known),
    )


def nested(n_rows):
    frame = measured(n_rows)
    return frame.assign(
        a=list(frame[["a", "b"]].to_numpy(np.float32)),
        b=frame[["b", "c"]].to_numpy().tolist(),
        c=[{"x": value, "z": {"w": -value}} for value in frame["c"]],
    )


FRAMES = {
    "plain": measured,
    "study": study,
    "spectra": spectra,
    "gaps": with_gaps,
    "bags": lambda n: measured(n).assign(bag=np.arange(n) // 5, label=np.arange(n) // 5 % 2),
    "nested": nested,
    "float32": lambda n: measured(n).astype({"a": np.float32}),
    "two levels": lambda n: study(n).set_index("batch", append=True),
    "index and column": lambda n: study(n).reset_index().set_index("sample_id", drop=False),
}
AS_CSV = ("plain", "study", "spectra", "gaps", "bags")


def assert_same(found, expected):
    assert (type(found), found.counts) == (type(expected), expected.counts)
    for own, other in zip(found.X, expected.X, strict=True):
        assert_array_equal(own, other, strict=True)
    for name in ("y", "ids", "groups"):
        assert_array_equal(getattr(found, name), getattr(expected, name))
    assert found.layout == expected.layout


@pytest.mark.parametrize("n_rows", [30, 300])
@pytest.mark.parametrize("name", FRAMES)
def test_a_frame_equals_its_files(tmp_path, name, n_rows):
    frame = FRAMES[name](n_rows)
    options = {"drop": "sample_id"} if name == "index and column" else {}
    has_positions = frame.index.dtype.kind == "i"  # which are no column
    frame.to_parquet(tmp_path / "t.parquet", index=not has_positions)
    saved, before = read_data(tmp_path / "t.parquet", **options), copy.deepcopy(frame)
    found = read_data(frame, **options)
    if has_positions and name not in ("gaps", "bags"):  # nothing else names their rows
        assert_array_equal(found.ids, frame.index.astype(str))
        found = replace(found, ids=np.arange(1, n_rows + 1).astype(str))
    assert_same(found, saved)
    assert (found.name, found.notes) == ("DataFrame", saved.notes[1:])
    pd.testing.assert_frame_equal(frame, before)
    if name in AS_CSV:
        frame.to_csv(tmp_path / "t.csv", index=name == "study")
        text = read_data(tmp_path / "t.csv")
        # Only Parquet declares its index, which is then no column with a role.
        assert_same(replace(found, layout=text.layout), text)
        assert found.layout.feature_names == text.layout.feature_names


def test_the_summary_is_made_of_its_parts(monkeypatch):
    frame = study(30)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    samples = read_samples(frame)
    assert samples.counts == "30 samples, 3 features, 2 classes"
    assert samples.summary == f"DataFrame: {samples.counts}; {'; '.join(samples.notes)}"
    assert "group in column 'patient'" in samples.notes
    assert_array_equal(samples.X, frame[["a", "b", "c"]])
    assert samples.ids.tolist() == frame.index.tolist()


def test_options_and_new_frames():
    frame = measured()
    first = read_data(frame, aside="c")
    assert_array_equal(first.aside["c"].astype(float), frame["c"])
    [new] = read_batches(frame[["c", "b", "a"]], like=first.layout)
    assert_array_equal(new.X, first.X)
    assert len(read_bags(frame.assign(mol=frame["label"]), bag="mol").X) == 2


@pytest.mark.parametrize(
    "columns", [range(3), ["a", "a", "b"], pd.MultiIndex.from_product([["x"], ["p", "q", "r"]])]
)
def test_any_names_serve(columns):
    values = measured().iloc[:, :3].to_numpy()
    samples = read_samples(pd.DataFrame(values, columns=columns), labels="optional")
    assert_array_equal(samples.X, values)
    assert samples.layout.feature_names == tuple(map(str, columns))


def test_numpy_numbers_among_objects_stay_exact():
    cells = np.array([np.float64(0.1), np.float32(0.1), np.int8(3), None], object)
    X = read_samples(pd.DataFrame({"a": cells}), labels="optional").X
    assert_array_equal(X.ravel(), [0.1, float(np.float32(0.1)), 3, np.nan])


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (pd.DataFrame(), "^DataFrame: it is empty"),
        (measured().assign(b="word"), "^DataFrame: row 2, column 'b' holds 'word'.* drop="),
        (measured().assign(b=1j), "column 'b' holds '1j'"),
        (measured(300).assign(b=np.where(np.arange(300) == 150, np.inf, 1)), "row 152.* infinite"),
        (np.ones((3, 2)), "^array: .* has no labels"),
        (np.ones((3, 2), object), "^array: it holds no matrix of real numbers .*3×2 object"),
    ],
)
def test_mistakes(data, problem):
    with pytest.raises(InputError, match=problem):
        read_samples(data)


@pytest.mark.parametrize("shape", [(12, 4), (12, 4, 3)])
def test_an_array_equals_its_file(tmp_path, monkeypatch, shape):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "array.bed").touch()  # its name is no path
    values = np.random.default_rng(0).integers(200, size=shape, dtype=np.uint8)
    np.save("X.npy", values)
    found, saved = (read_samples(each, labels="optional") for each in (values, "X.npy"))
    assert_same(found, saved)
    assert (found.name, found.notes) == ("array", saved.notes)


def test_sparse_and_masked_arrays():
    matrix = sparse.csr_matrix(([1, 2, 3], [1, 1, 0], [0, 2, 3]), shape=(2, 2))
    assert read_samples(matrix, labels="optional").X.toarray().tolist() == [[0, 3], [3, 0]]
    assert matrix.data.tolist() == [1, 2, 3]
    masked = np.ma.masked_equal([[1, 9], [3, 4]], 9)
    assert_array_equal(read_samples(masked, labels="optional").X, [[1, np.nan], [3, 4]])


def test_what_is_read_comes_back():
    samples, bags = read_samples(measured()), read_bags(FRAMES["bags"](30))
    assert read_samples(samples) is read_data(samples, like=samples.layout) is samples
    assert next(read_batches(samples)) is samples
    assert read_bags(bags) is read_data(bags) is bags
    unlabelled = read_samples(samples.X, labels="optional")
    for read, problem in (
        (lambda: read_samples(samples, drop="a"), "drop= does not apply to what is already read"),
        (lambda: read_samples(bags), "it holds bags, where samples are needed"),
        (lambda: read_bags(samples), "it holds samples, where bags are needed"),
        (lambda: read_samples(unlabelled), "^array: it was read without labels"),
    ):
        with pytest.raises(InputError, match=problem):
            read()


@pytest.mark.parametrize("name", ["plain", "bags"])
def test_what_is_read_is_matched_by_name(name):
    frame = FRAMES[name](30)
    first = read_data(frame)
    turned = read_data(frame.iloc[:, ::-1].assign(d=frame["a"] ** 2))
    assert_same(read_data(turned, like=first.layout), first)
    assert turned.layout.feature_names == ("c", "b", "a", "d")
    with pytest.raises(InputError, match="lacks 1 column of the original data, 'b'"):
        read_data(read_data(frame, drop="b"), like=first.layout)


def test_labels_that_are_read_take_the_original_spelling():
    frame = measured(4).assign(label=["7", "7b", "7", "Cat"])
    like = read_samples(frame).layout
    assert read_samples(read_samples(frame[:1]), like=like).y.tolist() == ["7"]
    assert read_samples(read_samples(frame.assign(label="cat")), like=like).y[0] == "Cat"


def test_what_is_read_must_have_the_original_form():
    def read(data, **options):
        return read_samples(data, labels="optional", **options)

    stack = np.random.default_rng(0).random((5, 2, 4))
    like, flat = read(stack).layout, stack.reshape(5, 8)
    assert_array_equal(read(read(stack[:2]), like=like).X, flat[:2])
    assert_array_equal(read(read(flat, like=like), like=like).X, flat)
    for other, problem in ((stack.reshape(5, 4, 2), "image shape"), (stack * 255, "pixel scale")):
        with pytest.raises(InputError, match=f"its {problem} .* read it with like="):
            read(read(other), like=like)
    with pytest.raises(InputError, match=r"its number of features .* read it with like="):
        read(read(flat[:, :7]), like=read(flat).layout)


def test_one_array():
    values = np.arange(24.0).reshape(2, 3, 4)
    array = read_array(values, most_bytes=1)
    assert (array.name, array.summary, array.files) == ("array", "array: 2×3×4 float64", ())
    assert_array_equal(array.values, values)
    assert read_array(array) is array
    frame = with_gaps(30)[["a", "b", "count", "smokes"]].set_index(study(30).index)
    assert_array_equal(read_array(frame).values, frame.astype("Float64").astype(float))
    assert read_array(frame).name == "DataFrame"
    for data, problem in (
        (np.array([[1, np.inf]]), r"^array: the value at \[0, 1\] is infinite"),
        (np.array([["a"]]), "^array: it holds no array of real numbers"),
        (measured(), "^DataFrame: column 'label' holds no real numbers"),
    ):
        with pytest.raises(InputError, match=problem):
            read_array(data)


def test_a_frame_about_samples():
    frame = pd.DataFrame({"pop": ["north", "south"], "lon": [0.1, None]}, index=["x", "007"])
    table = read_sample_table(frame, ["007", "x"])
    assert table.summary.startswith("DataFrame: 2 of 2 samples")
    assert table.texts("pop").tolist() == ["south", "north"]
    assert_array_equal(table.numbers("lon"), [np.nan, 0.1])
