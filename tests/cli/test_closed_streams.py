"""Whoever reads a command's output, or stops reading it, its files are written."""

import contextlib
import io
import json
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fewparts.cli import main

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes")

#: In an order in which each finds its input.
LINES = [
    "fit t.csv --method src -o new.model",
    "predict new.model t.csv --report new.html",
    "evaluate t.csv --method src --folds 2 --vary noise --values 0 --plot new.svg",
    "compress cube.npy --error 0 -o new.packed",
    "restore new.packed -o new.npy",
    "index cube.npy -o new.index --report new.index.html",
    "map t.csv -o new.map --csv new.csv",
    "project new.map t.csv -o new.places.csv",
]


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((12, 4))).add_prefix("f").assign(label=["a", "b"] * 6)
    table.to_csv("t.csv", index=False)
    np.save("cube.npy", rng.integers(0, 255, (2, 6, 5), np.uint8))


@contextlib.contextmanager
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w", buffering=1) as pipe:
        yield pipe


def outputs(line):
    return [Path(word) for word in line.split() if word.startswith("new.")]


def test_every_file_is_written_though_both_pipes_are_closed():
    for line in LINES:
        with (
            closed_pipe() as out,
            closed_pipe() as err,
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            assert main(line.split()) in (0, 141), line
        assert all(path.stat().st_size for path in outputs(line)), line


def test_a_closed_standard_error_changes_neither_result_nor_status(capsys):
    with closed_pipe() as err, contextlib.redirect_stderr(err):
        assert main(["info", "t.csv", "--json"]) == 0
        assert main(["info", "absent.csv"]) == 2
    assert json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("name", ["stdout", "stderr"])
@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_stream_that_was_never_open(name, monkeypatch):
    monkeypatch.setattr(sys, name, None)
    assert main(["map", "t.csv", "--csv", "new.csv"]) == 0


def test_a_file_sent_to_a_closed_pipe_does_not_cost_the_others():
    with closed_pipe() as out, contextlib.redirect_stdout(out):
        status = main(["map", "t.csv", "--csv", f"/dev/fd/{out.fileno()}", "--plot", "new.svg"])
    assert status == 141
    assert Path("new.svg").exists()


def test_files_come_first_and_the_word_on_them_last():
    class Terminal(io.StringIO):
        def write(self, text):
            assert "Index of" not in text or Path("new.html").exists()
            return super().write(text)

    with contextlib.redirect_stdout(both := Terminal()), contextlib.redirect_stderr(both):
        assert main(["index", "cube.npy", "-o", "new", "--report", "new.html"]) == 0
    *_, result, last = both.getvalue().splitlines()
    assert result.startswith("Index of 2")
    assert last == "Saved new, new.html"


def test_a_result_outlives_a_report_that_fails(capsys, monkeypatch):
    monkeypatch.setattr("fewparts.jobs.results.base.Result.to_html", lambda *_: os.write(-1, b""))
    assert main(["index", "cube.npy", "-o", "new", "--report", "new.html"]) == 1
    assert "Index of 2" in capsys.readouterr().out
