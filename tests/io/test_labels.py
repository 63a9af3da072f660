"""Spellings of one name, labels that are none, and cells that are no numbers."""

import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fewparts import InputError
from fewparts.io import read_data


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        if isinstance(content, dict):
            table = pd.DataFrame(content)
            content = table.assign(f1=np.sin(np.arange(len(table)))).to_csv(index=False)
        (tmp_path / name).write_text(content, "utf-8")
        return read_data(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    ("usual", "other"),
    [
        ("Tumour", "tumour"),
        ("No", "NO"),
        ("type 1", "Type1"),
        ("a  cat", "a\u00a0cat"),
        ("P1", "p1"),
    ],
)
def test_spellings_of_one_name_are_one(read, usual, other):
    names = [other, usual, usual, "else"]
    expected = [usual, usual, usual, "else"]
    samples = read({"label": names})
    assert samples.y.tolist() == expected
    assert f"took {other!r} for {usual!r}" in samples.summary
    assert read({"label": names}, exact_names=True).y.tolist() == names
    assert read({"label": [other]}, like=samples.layout).y.tolist() == [usual]
    for column in ("patient", "sample_id"):
        assert read({column: names, "label": [1, 1, 1, 2]}).groups.tolist() == expected
    assert read({"bag": names, "label": [1, 1, 1, 2]}).ids.tolist() == [usual, "else"]


@pytest.mark.parametrize("names", [["A", "a"], ["Co", "CO"], ["AaBb", "aabb"]])
def test_case_may_tell_classes_apart(read, names):
    with pytest.raises(InputError, match=f"{min(names)!r} and {max(names)!r} .* exact_names=True"):
        read({"label": names})
    like = read({"label": names}, exact_names=True).layout
    assert read({"label": names}, like=like).y.tolist() == names
    assert read({"label": names}, labels="optional").y.tolist() == names


def test_two_spellings_of_a_bag_with_two_labels_are_both_shown(read):
    with pytest.raises(InputError, match=r"bag 'M1' or 'm1' .*exact_names=True"):
        read({"bag": ["M1", "m1"], "label": ["cat", "dog"]})


@pytest.mark.parametrize("odd", ["#NV", "#WERT!", "Err:502", "#N/A", "NA", "n/a", "nan", "?"])
def test_what_is_no_class(read, odd):
    table = {"label": ["cat", "dog"] * 5 + [odd]}
    if odd in ("#NV", "#WERT!", "Err:502"):
        with pytest.raises(InputError, match="row 12 has the error"):
            read(table)
    else:
        assert read(table).y.tolist() == ["cat", "dog"] * 5
        assert f"left out 1 sample without a label ({odd!r}" in read(table).summary
    assert read(table, like=read({"label": ["cat", "dog"]}).layout, labels="optional").y is None


@pytest.mark.parametrize("role", ["patient", "bag"])
def test_an_error_names_no_group_or_bag(read, role):
    with pytest.raises(InputError, match="row 3 has no"):
        read({role: ["p", "#N/A"], "label": [1, 2]})


@pytest.mark.parametrize(
    "names",
    [["EU", "AS", "NA"], ["Europe", "Asia", "NA"], ["K", "Ca", "Na"], ["wt", "het", "null"]],
)
def test_words_that_only_look_missing(read, names):
    samples = read({"label": names * 3})
    assert samples.y.tolist() == names * 3
    assert read({"label": names[2:]}, like=samples.layout).y.tolist() == names[2:]


@pytest.mark.parametrize("cell", ["<0.01", "< LOD", "n.d.", "#DIV/0!", "broken"])
@pytest.mark.parametrize("names", ["a,b", "a,b,c", "a,b,c,d,e", "400,402"])
@pytest.mark.parametrize("classes", [("cat", "dog"), ("0", "1")])
def test_a_first_sample_with_words_is_no_header(read, cell, names, classes):
    width = names.count(",") + 1
    rows = [[f"s{i}", *[f"{i}.5"] * width, classes[i % 2]] for i in range(12)]
    rows[0][1:3] = cell, cell
    content = "\n".join([f"id,{names},label", *map(",".join, rows)])
    for labels in ("required", "optional"):
        if cell in ("#DIV/0!", "broken"):
            with pytest.raises(InputError, match=f"row 2, column .* holds '{re.escape(cell)}'"):
                read(content, labels=labels)
        else:
            X = read(content, labels=labels).X
            assert (len(X), X[0, :2].tolist()) == (12, [0.005 if "0" in cell else 0] * 2)


def test_bounds_are_values_without_a_header_and_may_be_names_in_one(read):
    assert read("<0.01,<0.01,cat\n1,2,dog\n3,4,cat\n", label=3).X[0].tolist() == [0.005, 0.005]
    assert read("<5,>5,label\n1,2,dog\n3,4,cat\n").layout.feature_names == ("<5", ">5")


@pytest.mark.parametrize("n_rows", [8, 200])
@pytest.mark.parametrize("others", [[], ["id"], ["label"]])
@pytest.mark.parametrize("width", [1, 3])
def test_a_parquet_row_of_nulls_is_a_sample(tmp_path, n_rows, others, width):
    X = np.random.default_rng(0).random((n_rows, width))
    X[[0, n_rows // 2, -1]] = np.nan
    texts = {name: np.where(np.isnan(X[:, 0]), "not measured", "s") for name in others}
    pd.DataFrame(X).add_prefix("f").assign(**texts).to_parquet(tmp_path / "t.parquet")
    assert_array_equal(read_data(tmp_path / "t.parquet", labels="optional").X, X)


@pytest.mark.parametrize("is_marked", [True, False])
def test_a_formula_that_awaits_calculation_has_no_value(tmp_path, is_marked):
    book = openpyxl.Workbook()
    book.calculation.fullCalcOnLoad = is_marked
    for row in [["a", "b", "c", "label"], [0, "=A2+1", "=A2", "x"], [2, "=A3+1", "=A3", "z"]]:
        book.active.append(row)
    book.save(tmp_path / "first.xlsx")
    with (
        zipfile.ZipFile(tmp_path / "first.xlsx") as old,
        zipfile.ZipFile(tmp_path / "t.xlsx", "w") as new,
    ):
        for name in old.namelist():
            xml = re.sub(rb"<v ?/>|<v></v>", b"<v>0</v>", old.read(name))
            new.writestr(name, xml.replace(b"<f>A3</f><v>0", b"<f>A3</f><v>2"))
    samples, saved = read_data(tmp_path / "t.xlsx"), np.nan if is_marked else 0
    assert_array_equal(samples.X, [[0, saved, 0], [2, saved, 2]])
    assert ("2 formulas" in samples.summary) == is_marked


def test_none_is_a_value_where_it_is_declared(read):
    def arff(values):
        head = f"@relation r\n@attribute dose {{{values}}}\n@attribute k {{4,8}}\n"
        return head + "@attribute class {none,some}\n@data\nnone,4,none\n1,8,some\n?,4,none\n"

    samples = read(arff("none, 1, 'very high'"), "t.arff")
    assert_array_equal(samples.X, [[0, 4], [1, 8], [np.nan, 4]])
    assert samples.y.tolist() == ["none", "some", "none"]
    assert_array_equal(read(arff("1,none"), "t.arff", like=samples.layout).X, samples.X)
    with pytest.raises(InputError, match="row 7, column 'dose' holds '1'"):
        read(arff("none,2"), "t.arff")
