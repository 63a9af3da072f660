"""Every ordinary form, for every kind of table."""

import csv
import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fewparts import InputError
from fewparts.io import read_bags, read_sample_table, read_samples

IDS, LABELS, VALUES = ["007", "s2", "s3"], ["NA", "Größe", "NA"], [[1.5, -2], [3, np.nan], [5, 6]]
BODY = "007,1.5,-2,NA\ns2,3,,Größe\ns3,5,6,NA\n"
CLEAN = "KEY,a,b,label\n" + BODY


def quote_all(text):
    file = io.StringIO()
    csv.writer(file, quoting=csv.QUOTE_ALL).writerows(csv.reader(text.splitlines()))
    return file.getvalue()


def numbered(corner, start):
    rows = (f"{i},{row}\n" for i, row in enumerate(BODY.splitlines(), start))
    return f"{corner}KEY,a,b,label\n" + "".join(rows)


FORMS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",,", ",NA,").replace(",", "  "),
    "quoted": quote_all(CLEAN),
    "utf-8-sig": CLEAN,
    "utf-16": CLEAN,
    "cp1252": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "empty rows and columns": "\n" + CLEAN.replace("\n", ",,\n,,,,,\n"),
    "offset": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "title": "Pets of 2020,,,\n\n" + CLEAN,
    "details": "Operator,Ann\nRun,12\n" + CLEAN,
    "column groups": ",Sizes,,Kind\n" + CLEAN,
    "comments": "# from the field, in May\n" + CLEAN.replace("s3", "# checked\ns3"),
    "units": CLEAN.replace("label\n", "label\n,mm,kg,\n"),
    "totals": CLEAN + "Total,9.5,4,\n",
    "caption": CLEAN + ",,,\nSource: our lab,,,\n",
    "short caption": CLEAN + "\nSource: our lab\n",
    "joined files": CLEAN.replace("s3", "KEY,a,b,label\ns3"),
    "pandas index": numbered(",", 0),
    "R row names": numbered("", 1),
    "names in another case": " KEY , A ,B, LABEL \n" + BODY,
    "unicode minus": CLEAN.replace("-", "−"),
    "missing value": CLEAN.replace(",,", ",#N/A,"),
}


@pytest.fixture(params=FORMS)
def write(request, tmp_path):
    def write(key, name="table.csv"):
        encoding = request.param if request.param.startswith(("utf", "cp")) else "utf-8"
        (tmp_path / name).write_bytes(FORMS[request.param].replace("KEY", key).encode(encoding))
        return tmp_path / name

    return write


def test_data_tables(write):
    samples = read_samples(write("id"))
    assert_array_equal(samples.X, VALUES)
    assert (samples.ids.tolist(), samples.y.tolist()) == (IDS, LABELS)


def test_bag_tables(write):
    bags = read_bags(write("bag"))
    assert_array_equal(np.vstack(bags.X), VALUES)
    assert (bags.ids.tolist(), bags.y.tolist()) == (IDS, LABELS)


def test_label_tables(write, tmp_path):
    for name in IDS:
        np.save(tmp_path / name, np.eye(2))
    bags = read_bags(write("slide", "labels.csv").parent)
    assert dict(zip(bags.ids, bags.y, strict=True)) == dict(zip(IDS, LABELS, strict=True))


@pytest.mark.parametrize("key", ["id", "wolf"])
def test_sample_tables(write, key):
    table = read_sample_table(write(key), IDS[::-1])
    assert_array_equal(np.c_[table.numbers("a"), table.numbers("b")], VALUES[::-1])
    assert table.texts("label").tolist() == LABELS[::-1]
    assert "no sample" not in table.summary


def test_a_sample_table_shows_its_code_page(tmp_path):
    (tmp_path / "t.csv").write_text(CLEAN, "cp1252")
    summary = read_sample_table(tmp_path / "t.csv", IDS).summary
    assert "(if 'Größe' looks wrong, give encoding=)" in summary


@pytest.mark.parametrize(
    "text",
    ["Run,2\nid,2020,pop\n1,3,x\n2,1,z\n3,2,x\n", "wolf,2020,pop\n1,9,x\n2,8,z\n3,7,x\n"],
)
def test_numbers_above_numbered_samples(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    assert read_sample_table(tmp_path / "t.csv", list("123")).texts("pop").tolist() == list("xzx")


@pytest.mark.parametrize(
    "content",
    [
        b"NA\nbig cat\nNA\n",
        "Kind\r\nNA\r\nbig cat\r\n\r\nNA".encode("utf-16"),
        b"# by eye\nNA,,\nbig cat,,\nNA,,\n",
        b"NA;big cat;NA\n",
        b",0\n0,NA\n1,big cat\n2,NA\n",
        b'"","x"\n"1","NA"\n"2","big cat"\n"3","NA"\n',
        b'"x"\n"1" "NA"\n"2" "big cat"\n"3" "NA"\n',
    ],
)
def test_label_files(tmp_path, content):
    np.save(tmp_path / "X.npy", np.ones((3, 5)))
    (tmp_path / "y.txt").write_bytes(content)
    samples = read_samples(tmp_path / "X.npy", label=str(tmp_path / "y.txt"))
    assert samples.y.tolist() == ["NA", "big cat", "NA"]


def test_labels_beside_names_are_not_taken_in_order(tmp_path):
    np.save(tmp_path / "X.npy", np.ones((3, 5)))
    (tmp_path / "y.txt").write_text(",label\n2,a\n0,b\n1,a\n")
    with pytest.raises(InputError, match="matches none of the samples"):
        read_samples(tmp_path / "X.npy", label=str(tmp_path / "y.txt"))
