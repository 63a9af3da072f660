import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fewparts.core.errors import InputError
from fewparts.io import read_samples

CLEAN = "a,b,label\n1.5,-2,cat\n3,4.25,dog\n5,6,cat\n"
VALUES = [[1.5, -2], [3, 4.25], [5, 6]]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_samples(path, **options)

    return read


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": "  a    b  label \n1.5   -2  cat \n  3 4.25  dog\n  5    6  cat\n",
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("4.25", '"4,25"'),
    "gzip": gzip.compress(CLEAN.encode()),
    "mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "padding": CLEAN.replace(",", " , "),
    "empty rows": "\n" + CLEAN.replace("dog\n", "dog\n\n,,\n  \n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "delimiter after samples": CLEAN.replace("cat", "cat,").replace("dog", "dog,"),
    "offset": "".join(f",{line}\n" for line in CLEAN.split()),
    "title": "Pets of 2020,,\n,,\n" + CLEAN,
    "comments": "# made by hand, twice, slowly\n# version 2\n" + CLEAN,
    "details": "Operator,7\nRun,12\n" + CLEAN.replace("\n", ",,\n"),
    "excel hint": "sep=,\n" + CLEAN,
    "column groups": "Sizes,,Kind\n" + CLEAN,
    "units": CLEAN.replace("label\n", "label\nmm,kg,\n"),
    "totals": CLEAN + "9.5,8.25,Total\n",
    "totals in another language": CLEAN + "9.5,8.25,Summe\n",
    "totals on top": CLEAN.replace("label\n", "label\n9.5,8.25,Total\n"),
    "unnamed totals": CLEAN + "9.5,8.25,\n",
    "mean and deviation": CLEAN + "3.17,2.75,Mean\n1.8,4.2,SD\n",
    "average": CLEAN + "3.17,2.75,Average\n",
    "unicode minus": CLEAN.replace("-", "−"),
    "pandas index": ",a,b,label\n0,1.5,-2,cat\n1,3,4.25,dog\n2,5,6,cat\n",
    "index read back": "Unnamed: 0,a,b,label\n7,1.5,-2,cat\n1,3,4.25,dog\n2,5,6,cat\n",
    "R row names": '"a" "b" "label"\n"1" 1.5 -2 "cat"\n"2" 3 4.25 "dog"\n"3" 5 6 "cat"\n',
    "numeric id": "a,SampleID,b,label\n1.5,11,-2,cat\n3,12,4.25,dog\n5,19,6,cat\n",
    "numpy header": "# " + CLEAN.replace(",", " "),
    "comments among samples": CLEAN.replace("dog\n", "dog\n# checked\n# 7,8,dog\n#\n") + "# end",
    "comments with numbers": "#made 2020 by me\n# seed 5 2\n" + CLEAN.replace(",", " "),
    "joined files": CLEAN.replace("dog\n", "dog\na,b,label\n"),
    "captions": CLEAN.replace("dog\n", "dog\n,,Batch 2\n") + ",,\n,,Source: our lab\n",
    "decimal commas between spaces": CLEAN.replace(",", " ").replace(".", ","),
    "aligned with tabs": "a\t\tb\tlabel\n1.5\t\t-2\tcat\n3.0000000\t4.25\tdog\n5\t\t6\tcat\n",
    "tabs and spaces": "label\ta b\ncat\t1.5 -2\ndog\t3 4.25\ncat\t5 6\n",
    "line break in a cell": 'id,a,b,label\n"x\n\ny",1.5,-2,cat\nv,3,4.25,dog\nw,5,6,cat\n',
}


@pytest.mark.parametrize("form", FORMS)
def test_ordinary_forms_give_the_same_samples(read, form):
    samples = read(FORMS[form])
    assert_array_equal(samples.X, VALUES)
    assert samples.X.flags.c_contiguous
    assert samples.y.tolist() == ["cat", "dog", "cat"]
    assert samples.layout.feature_names == ("a", "b")


@pytest.mark.parametrize(
    ("content", "label", "X"),
    [
        ("1,5;2,5;1\n3,5;4,5;2\n", 3, [[1.5, 2.5], [3.5, 4.5]]),
        ("y,1,2\nn,4,3\n", 1, [[1, 2], [4, 3]]),
        ("5.1,3.5,1.4,a\n4.9,3,1.4,b\n", 4, [[5.1, 3.5, 1.4], [4.9, 3, 1.4]]),
        ("1 2 3 \n4 5 6 \n", "1", [[2, 3], [5, 6]]),
        ("cat,NA,NA\ndog,1,2\n", 1, [[np.nan, np.nan], [1, 2]]),
        ("sample,1,2\nblank,3,4\n", 1, [[1, 2], [3, 4]]),
        ("# 3 2\n1 2 3\n2 5 6\n", 1, [[2, 3], [5, 6]]),
        ("# two words\n1 2 3\n2 5 6\n", 3, [[1, 2], [2, 5]]),
        ("# 1 2 3\n1 2 3\n2 5 6\n", 1, [[2, 3], [5, 6]]),
        ("#N/A,1,a\n3,4,b\n", 3, [[np.nan, 1], [3, 4]]),
        ("#ff0,1,2\n#00f,3,4\n", 1, [[1, 2], [3, 4]]),
        ("a\t\t2\nb\t3\t\n", 1, [[np.nan, 2], [3, np.nan]]),
        ("class 1,5\nclass 2,7\n", 1, [[5], [7]]),
        ("7,1,2\nb,3,4\n", 1, [[1, 2], [3, 4]]),
        ("b,1,2\n7,3,4\n", 1, [[1, 2], [3, 4]]),
    ],
)
def test_a_first_sample_is_no_header(read, content, label, X):
    samples = read(content, label=label)
    assert_array_equal(samples.X, X)
    assert "no header" in samples.summary


@pytest.mark.parametrize(
    ("corner", "label"), [("class", None), ("kind", "KIND"), ("kind", 1), ("", 1)]
)
@pytest.mark.parametrize("classes", ["12", "ab"])
def test_wavelengths_are_a_header(read, corner, label, classes):
    samples = read(
        f"{corner},400,402,404\n{classes[0]},.1,.3,.2\n{classes[1]},.4,.5,.6\n", label=label
    )
    assert samples.layout.feature_names == ("400", "402", "404")
    assert_array_equal(samples.X, [[0.1, 0.3, 0.2], [0.4, 0.5, 0.6]])


@pytest.mark.parametrize("index", [True, False])
def test_the_names_that_pandas_makes_up_are_a_header(read, index):
    content = pd.DataFrame(VALUES * 2).assign(z=1).set_axis(range(3), axis=1).to_csv(index=index)
    assert_array_equal(read(content, label="2").X, VALUES * 2)


def test_a_column_that_counts_the_rows_is_the_id(read):
    samples = read("".join(f"{i},{i * i},a\n" for i in range(6)), label=3)
    assert samples.X.ravel().tolist() == [0, 1, 4, 9, 16, 25]
    assert samples.ids.tolist() == list("012345")


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (["6.0000", "-1"], [6, -1]),
        (["1.000000000000000000e+01", "2.0e+00"], [10, 2]),
        (["007", "8"], ["007", "8"]),
        (["1", "1.0"], ["1", "1.0"]),
        (["1.5", "2"], ["1.5", "2"]),
        (["1E2", "2E1"], ["1E2", "2E1"]),
        (["NA", "None"], ["NA", "None"]),
        (["caf\u00e9", "cafe\u0301"], ["caf\u00e9", "caf\u00e9"]),
        (["good", "average"], ["good", "average"]),
        (["ND", "SD"], ["ND", "SD"]),
        (["9" * 30, "1"], ["9" * 30, "1"]),
    ],
)
def test_labels_are_integers_only_where_nothing_is_lost(read, typed, expected):
    assert read(f"a,label\n1,{typed[0]}\n2,{typed[1]}\n").y.tolist() == expected


@pytest.mark.parametrize("spelling", ["", "NA", "n/a", "NaN", "?", "-", "#N/A", " nUll "])
def test_missing_values(read, spelling):
    samples = read(CLEAN.replace("4.25", spelling))
    assert_array_equal(samples.X, [[1.5, -2], [3, np.nan], [5, 6]])
    assert "1 missing value" in samples.summary


def test_options_name_columns_in_any_case_or_by_number(read):
    content = "Code,Site,a,note,Kind\n007,x,1,hi,p\n08,y,2,ho,q\n"
    samples = read(content, label="kind", id=1, group="SITE", drop=["4"])
    assert samples.X.tolist() == [[1], [2]]
    assert samples.ids.tolist() == ["007", "08"]
    assert samples.groups.tolist() == ["x", "y"]
    assert "left out column 'note'" in samples.summary


def test_a_code_page_is_shown_and_can_be_given(read):
    content = CLEAN.replace("dog", "köpeğim").encode("cp1254")
    assert "encoding=" in read(content).summary
    samples = read(content, encoding="cp1254")
    assert samples.y[1] == "köpeğim"
    assert "cp1254 (if 'köpeğim'" in samples.summary


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("n_rows", [1, 12])
def test_joined_spectra_lose_their_second_header(read, encoding, n_rows):
    part = "label,400,402,404\n" + "x,.1,.3,.2\n" * n_rows
    samples = read(part.encode(encoding) * 2)
    assert_array_equal(samples.X, [[0.1, 0.3, 0.2]] * 2 * n_rows)
    assert f"skipped row {n_rows + 2}" in samples.summary


def test_a_sample_without_values_is_no_caption(read):
    samples = read(CLEAN + ",,dog\nNA,NA,bird\n")
    assert samples.y.tolist() == ["cat", "dog", "cat", "dog", "bird"]


def test_a_tabbed_header_keeps_a_date_with_spaces_in_one_cell(read):
    samples = read("id\ta\tlabel\n" + "2020 01\t5\tx\n" * 40)
    assert (samples.ids[0], samples.X[0].tolist()) == ("2020 01", [5])


def test_ids_may_look_like_comments(read):
    assert read("id,a,label\n# 1,5,x\n# 2,6,z\n").ids.tolist() == ["# 1", "# 2"]


def test_empty_rows_between_samples_are_counted(read):
    assert "1 empty row" in read("a,b\n1,2\n,\n3,4\n,\n", labels="optional").summary


def test_measurements_are_classes_only_on_request(read):
    content = "x,y,kind\n" + "".join(f"{i % 5},{i / 4},{i % 2}\n" for i in range(12))
    assert read(content).y[1] == 0.25
    assert read(content, task="classes").y[1] == "0.25"


def test_a_new_feature_that_counts_the_rows_is_no_id(read):
    content = "".join(f"{i},7\n" for i in range(5))
    samples = read(content, like=read(CLEAN).layout, labels="optional")
    assert samples.X[:, 0].tolist() == [0, 1, 2, 3, 4]
    assert samples.ids.tolist() == list("12345")


def test_a_wide_table(read):
    X = np.random.default_rng(0).normal(size=(4, 600)).round(4)
    content = pd.DataFrame(X).add_prefix("f").assign(y=1).to_csv(sep=";", decimal=",")
    assert_array_equal(read(content).X, X)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN.replace("4.25", "4.25kg"), {}, "row 3, column 'b' holds '4.25kg'"),
        (CLEAN.replace("1.5", "oops"), {}, "row 2, column 'a' holds 'oops'"),
        (CLEAN.replace("1.5,-2", "low,high"), {}, "row 2, column 'a' holds 'low'"),
        (CLEAN.replace("1.5", '"1,234.5"'), {}, "no thousands separators"),
        ("1,oops,3\n4,5,6\n", {"label": 1}, "row 1, column 2 holds 'oops'"),
        ("\n" + CLEAN.replace("4.25", "-inf"), {}, "row 4, column 'b' is infinite"),
        (CLEAN.replace("3,4.25,", "3,"), {}, "row 3 has 2 cells where the header has 3"),
        (CLEAN.replace("dog", "dog,7"), {}, "row 3 has 4 cells"),
        ("1,2\n1,2,3\n4,5,6\n", {"label": 1}, "row 1 has 2 cells"),
        ("a,label\n1,\n2,\n", {}, "no sample has a label"),
        (CLEAN.replace("dog", '"dog'), {}, "row 3 opens a quotation"),
        (CLEAN.replace("label", "pet"), {}, "label= one of 'a', 'b', 'pet'"),
        (CLEAN.replace("b,", "y,"), {}, "several .* 'y', 'label'"),
        (CLEAN.replace("b,", ","), {}, "column 2 has values but no name"),
        ("a,note,label\n1,hi,x\n2,ho,z\n", {}, "column 'note' .* drop="),
        ("a\tlabel\n1,234\tx\n12\tz\n", {}, "decimals or thousands"),
        ("a;label\n1,5;x\n2,5;x\n1.234;z\n", {}, "'1.234'.* one decimal mark"),
        ("a\t1 200\nb\t3 400\n", {"label": 1}, "'1 200'"),
        (CLEAN, {"group": "label"}, "another option takes column 'label'"),
        ("1,2\n3,4\n", {}, "label= its number"),
        (CLEAN, {"label": 4}, "no column '4'"),
        (CLEAN, {"drop": ["a", "b"]}, "no column is left"),
        (CLEAN, {"encoding": "nonesuch"}, "encoding="),
        (CLEAN, {"size": (2, 2)}, "size= does not apply"),
        ("a,b,label\n", {}, "no rows"),
        ("", {}, "empty"),
        (gzip.compress(CLEAN.encode())[:-9], {}, "damaged"),
        (bytes(range(256)), {}, "no text table"),
    ],
)
def test_mistakes_name_the_file_and_the_place(read, content, options, message):
    with pytest.raises(InputError, match=rf"table\.csv: .*{message}"):
        read(content, **options)


@pytest.mark.parametrize(
    "content",
    ["a,label\n1,1\n2,\n3,2\n", "a,label\n1,1\n2,NA\n3,2\n", "1 1.0e+00\n2 nan\n3 2.0e+00"],
)
def test_a_sample_without_a_label_is_counted_and_left_out(read, content):
    samples = read(content, label=2)
    assert (samples.X.tolist(), samples.y.tolist()) == ([[1], [3]], [1, 2])
    assert samples.ids.tolist() == ["1", "3"]
    assert "left out 1 sample without a label" in samples.summary


def test_optional_labels_may_be_absent_or_empty(read):
    assert read("a,b\n1,2\n", labels="optional").y is None
    assert read("a,label\n1,\n2,\n", labels="optional").y is None


TRAINING = "code,a,note,b,kind\nu,1,hi,2,007\nv,3,ho,4,8\n"


@pytest.mark.parametrize(
    ("content", "X", "y", "ids"),
    [
        ("B,extra,Kind, A ,code\n6,hm,8,5,w\n", [5, 6], ["8"], ["w"]),
        ("b,a\n6,5\n", [5, 6], None, ["1"]),
        ("w,5,hm,6,8\n", [5, 6], ["8"], ["w"]),
        ("5,6", [5, 6], None, ["1"]),
        ("5,\n", [5, np.nan], None, ["1"]),
    ],
)
def test_new_data_is_read_like_the_training_data(read, content, X, y, ids):
    like = read(TRAINING, label="kind", id="code", drop=["note"]).layout
    samples = read(content, like=like, labels="optional")
    assert_array_equal(samples.X, [X])
    assert (None if samples.y is None else samples.y.tolist()) == y
    assert samples.ids.tolist() == ids


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,c,label\n1,2,x\n", "lacks 1 column .* 'b'"),
        ("a,b,b,label\n1,2,3,x\n", "several columns are named 'b'"),
        ("a,b\n1,2\n", "lacks the label column 'label'"),
        ("1,2,3,4\n", "4 feature columns but the original data had 2"),
    ],
)
def test_new_data_that_does_not_match(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, like=read(CLEAN).layout)


def test_an_option_beats_the_training_layout(read):
    samples = read("9,1,2\n", like=read(CLEAN).layout, label=1)
    assert (samples.X.tolist(), samples.y.tolist()) == ([[1, 2]], ["9"])


def test_numeric_names_match_in_any_spelling(read):
    like = read("label,400.0,402.5\nx,1,2\nz,3,4\n").layout
    assert read("402.50,400\n6,5\n", like=like, labels="optional").X.tolist() == [[5, 6]]


def test_usps_text_files(real_data):
    train = read_samples(real_data / "digits/zip.train.gz", label=1)
    test = read_samples(real_data / "digits/zip.test.gz", like=train.layout)
    assert (train.X.shape, test.X.shape) == ((7291, 256), (2007, 256))
    assert (train.y[0], test.y[0], train.X[0, 7]) == (6, 9, -0.631)


@pytest.mark.parametrize("odd", ["NA", "", '"2.5"', " 2.5"])
def test_a_long_wide_table_with_text_at_both_edges(odd, tmp_path):
    X = np.random.default_rng(0).integers(9, size=(600, 520)).astype(float)
    cells = X.astype(int).astype(str).astype(object)
    cells[64, 0] = cells[300, -1] = odd
    X[64, 0] = X[300, -1] = 2.5 if "2" in odd else np.nan
    lines = [",".join([f"{i:04}", *row, ["NA", "x"][i % 2]]) for i, row in enumerate(cells)]
    header = ",".join(["id", *(f"f{j}" for j in range(520)), "label"])
    (tmp_path / "wide.csv").write_text("\n".join([header, *lines]))
    found = read_samples(tmp_path / "wide.csv")
    np.testing.assert_array_equal(found.X, X)
    assert (found.ids[301], found.y[300], found.y[301]) == ("0301", "NA", "x")


@pytest.mark.parametrize("n_plain", [0, 30_000])
@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1252", ["café"]),
        ("cp1252", ["São Paulo", "5 µm"]),
        ("cp1254", ["sağlıklı", "şüpheli"]),  # noqa: RUF001
        ("cp1251", ["здоров", "болен"]),
        ("cp1250", ["łagodny", "złośliwy"]),
        ("cp932", ["正常", "異常"]),
        ("utf-8", ["é"]),
    ],
)
def test_numbers_do_not_drown_the_words_that_tell_the_code_page(read, encoding, labels, n_plain):
    rows = [f"{i % 7},25;3,{i};{y}\n" for i, y in enumerate(["x"] * n_plain + labels * 9)]
    assert read(("a;b;label\n" + "".join(rows)).encode(encoding)).y[n_plain:].tolist() == labels * 9


def test_a_code_page_is_shown_by_a_word_from_the_middle_of_a_long_table(read):
    rows = "s,1.25,2.5,x\n" * 15_000
    content = f"id,a,b,label\n{rows}Zürich,1,2,x\n{rows}".encode("cp1252")
    assert "if 'Zürich' looks wrong" in read(content).summary


def test_both_ways_to_store_an_accent_are_one_group(read):
    samples = read("a,patient,label\n1,Zo\u00eb,cat\n2,Zoe\u0308,dog\n5,Al,cat\n")
    assert samples.groups.tolist() == ["Zo\u00eb", "Zo\u00eb", "Al"]


def test_a_column_that_is_not_found_points_to_a_guessed_encoding(read):
    text = CLEAN.replace("a,b", "größe,b")
    like = read(text).layout
    with pytest.raises(InputError, match=r"lacks 1 column.*decoded as .*give encoding="):
        read(text.encode("mac_roman"), like=like)
    assert_array_equal(read(text.encode("mac_roman"), like=like, encoding="mac_roman").X, VALUES)
