"""The batches of a file add up to the file, although each sees only a part of it."""

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fewparts import InputError
from fewparts.io import _blocks, read_batches, read_samples

N = 900
X = (np.random.default_rng(0).normal(size=(N, 3)) + np.linspace(1, 9, N)[:, None]).round(4)
TABLE = pd.DataFrame(X, columns=list("abc")).assign(label=["1", "2"] * (N // 2))


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(_blocks, "BLOCK_BYTES", 6000)


def text(labels=(), table=TABLE, **options):
    table = table.copy()
    for row, label in dict(labels).items():
        table.loc[row, "label"] = label
    return table.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def with_line(number, line, source=None):
    lines = (source or text()).split("\n")
    return "\n".join([*lines[:number], line, *lines[number:]])


def assert_same(path, n_samples, is_streamed):
    whole, parts = read_samples(path, labels="optional"), list(read_batches(path))
    assert len(whole.X) == n_samples
    for name in ("X", "y", "ids", "groups"):
        expected, found = getattr(whole, name), [getattr(part, name) for part in parts]
        if expected is None:
            assert all(each is None for each in found)
        else:
            assert {each.dtype.kind for each in found} == {expected.dtype.kind}
            assert_array_equal(np.concatenate(found), expected)
    assert parts[-1].summary == whole.summary
    assert len(parts) > 1 or not is_streamed


STREAMED = {
    "a word among numbers": text({500: "2b"}),
    "two spellings": text(dict.fromkeys(range(400, N, 2), "1.0")),
    "an empty label": text({500: ""}),
    "an unknown label": text({500: "NA"}),
    "a gap in the groups": text(table=TABLE.assign(patient=[7] * 500 + [""] + [8] * 399)),
    "titles, units and a total": "Run 7\n\n" + with_line(1, "mm,mm,kg,") + "1,2,3,Total\n",
    "an average": text() + "{},{},{},Average\n".format(*X.mean(axis=0)),
    "a sum": text() + "{},{},{},\n".format(*X.sum(axis=0)),
    "a caption": text() + ",,,Source: our lab\n",
    "empty rows and comments": with_line(300, "\n# a remark\n"),
    "a quoted line break": text({500: "two\nlines"}) + "1,2,3,Total\n",
    "lone carriage returns": text()[:9000] + text()[9000:].replace("\n", "\r", 90),
    "an inch": text({500: "5in"}).replace("5in", '5"'),
    "an index": text(index=True),
    "a blank column": text().replace("\n", ",\n"),
    "wavelengths": text(header=["400", "410", "420", "label"]),
    "no header": text(header=False),
}
SETTLED_BY_ALL_ROWS = {
    "a rare class called Total": text({200: "Total", 700: "Total"}),
    "the same at the end": text({200: "Total", N - 1: "Total"}),
    "a class called Mean": text({200: "Mean", N - 1: "Mean"}),
    "a total in the middle": with_line(500, "1,2,3,Total"),
    "a rare class without values": with_line(
        700, ",,,rare", text({200: "rare"}, TABLE.drop(index=5))
    ),
    "a long preamble": "# a remark on the instrument\n" * 70 + text(),
    "a column that is nearly empty": text(
        table=TABLE.assign(label=[""] * 500 + ["1"] + [""] * 399), header=False
    ),
}


@pytest.mark.parametrize("form", STREAMED | SETTLED_BY_ALL_ROWS)
def test_a_table(form, tmp_path):
    (path := tmp_path / "t.csv").write_bytes((STREAMED | SETTLED_BY_ALL_ROWS)[form].encode())
    assert_same(path, N, form in STREAMED)


def test_a_sample_of_a_known_class_may_equal_the_sum(tmp_path):
    (path := tmp_path / "t.csv").write_text(text() + "{},{},{},2\n".format(*X.sum(axis=0)))
    assert_same(path, N + 1, True)


def test_a_mistake_below_a_quoted_line_break_has_its_row(tmp_path):
    (path := tmp_path / "t.csv").write_text(with_line(800, "1,x,3,1", text({200: "a\nb"})))
    with pytest.raises(InputError, match="row 800, column 'b'"):
        next(read_batches(path))


@pytest.mark.parametrize(
    ("variables", "n_samples"),
    [
        ({"X": X.astype(">f4"), "y": np.r_[np.ones(N - 1), np.nan]}, N),
        ({"X": X, "y": np.r_[np.ones(N - 1), 1.5], "wavelengths": X[0]}, N),
        ({"X": np.tile(X > 5, 4).reshape(N, 3, 4), "y": np.arange(N)[None] % 2}, N),
        ({"X": X, "y": [1, 2, 1]}, 3),
    ],
)
def test_an_array(variables, n_samples, tmp_path):
    with h5py.File(path := tmp_path / "t.h5", "w") as file:
        file.update(variables)
    assert_same(path, n_samples, n_samples == N)


@pytest.mark.parametrize("suffix", [".csv", ".h5"])
def test_batches_set_aside_what_is_asked_for(suffix, tmp_path):
    path, ages = tmp_path / f"x{suffix}", np.arange(N) % 7
    if suffix == ".csv":
        path.write_text(text(table=TABLE.assign(age=ages)))
    else:
        with h5py.File(path, "w") as file:
            file.update(X=X, age=ages)
    found = np.concatenate([batch.aside["age"] for batch in read_batches(path, aside="age")])
    assert found.tolist() == ages.astype(str).tolist()
