"""A long table, whose middle is parsed in bulk, gives what it would give row by row."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fewparts import InputError
from fewparts.io import _blocks, read_samples

N_ROWS = 500
LINES = ["id,a,b,label", *(f"{i:04},{i / 8},{i % 7},{('cat', 'NA')[i % 2]}" for i in range(N_ROWS))]
CLEAN = "\n".join(LINES) + "\n"
SPECTRA = CLEAN.replace("a,b", "400,402")
COUNTED = "\n".join(f"{i},{i % 7}.5,cat" for i in range(N_ROWS))
ROW = "0200,25.0,4,cat"

IN_BULK = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces": CLEAN.replace(",", "  "),
    "padding": CLEAN.replace(",cat", ', "cat" '),
    "quoted": CLEAN.replace("cat", '"c,""at"'),
    "accents": CLEAN.replace(ROW, "0200,25.0,4,çat"),
    "long text": CLEAN.replace(ROW, ROW + "t" * 90),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "missing": CLEAN.replace(ROW, "0200,NA,4,cat"),
    "title and totals": f"Pets\n\n{CLEAN}\nTotal,1,2,\n",
    "subtotal": CLEAN.replace(ROW, "Subtotal,1,2,"),
    "spectra": SPECTRA,
    "counter": "n,a,label\n" + COUNTED,
}
ROW_BY_ROW = {
    "comment": CLEAN.replace(ROW, f"# {ROW}"),
    "empty row": CLEAN.replace(ROW, ""),
    "caption": CLEAN.replace(ROW, ",,,Batch 2"),
    "second header": CLEAN.replace(ROW, LINES[0]),
    "second numeric header": SPECTRA.replace(ROW, "id,400,402,label"),
    "line break": CLEAN.replace(ROW, '0200,1,2,"c\nat"'),
    "unicode minus": CLEAN.replace(ROW, "0200,−1,2,cat"),
    "a class called Mean": CLEAN.replace(ROW, "0200,1,2,Mean") + "9,1,2,Mean\n",
    "broken counter": "n,a,label\n" + COUNTED.replace("\n200,", "\n7,"),
    "late fraction": "a;label\n" + "1;x\n" * 250 + "1,5;x\n" + "1;x\n" * 250,
    "late column": CLEAN.replace("\n", ",\n").replace(f"{ROW},", f"{ROW},5"),
    "short row": CLEAN.replace(ROW, "0200,1,2"),
    "short quoted row": CLEAN.replace(ROW, '"0,2",1,2'),
    "short row between spaces": CLEAN.replace(ROW, "0200,1,2").replace(",", " "),
    "long row": CLEAN.replace(ROW, f"{ROW},1"),
    "stray cell": CLEAN.replace(ROW, "0200,oops,2,cat"),
    "infinity": CLEAN.replace(ROW, "0200,inf,2,cat"),
    "open quotation": CLEAN.replace(ROW, '0200,1,2,"cat'),
}


def outcome(path):
    try:
        samples = read_samples(path, labels="optional")
    except InputError as error:
        return str(error)
    y = None if samples.y is None else samples.y.tolist()
    return repr(samples.X.tolist()), y, samples.ids.tolist(), samples.layout, samples.summary


@pytest.mark.parametrize("form", IN_BULK | ROW_BY_ROW)
def test_the_bulk_gives_the_same(tmp_path, monkeypatch, form):
    path = tmp_path / "table.csv"
    path.write_bytes((IN_BULK | ROW_BY_ROW)[form].encode())
    expected = outcome(path)
    monkeypatch.setattr(_blocks, "BLOCK_BYTES", 700)
    if form in IN_BULK:
        assert not isinstance(expected, str)
    assert outcome(path) == expected


def test_every_digit_of_a_long_table(tmp_path):
    X = np.random.default_rng(0).normal(size=(3000, 6))
    np.savetxt(tmp_path / "table.txt", X)
    assert_array_equal(read_samples(tmp_path / "table.txt", labels="optional").X, X)


@pytest.mark.parametrize("rare", ["cat", "BB", "a rare class"])
def test_a_rare_label_of_a_long_table(tmp_path, rare):
    labels = ["aA", "cat", "dog"] * 3000  # with 31 as a base, "aA" and "BB" have the same hash
    labels[4001] = rare
    rows = (f"{i % 9}.5,{i % 7 / 3},{label}\n" for i, label in enumerate(labels))
    (tmp_path / "table.csv").write_text("a,b,label\n" + "".join(rows))
    assert read_samples(tmp_path / "table.csv").y.tolist() == labels
