"""A message names the keyword in Python, and the flag in a command."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fewparts import InputError, io, jobs
from fewparts.core.options import flag, renamed, spelled_by

OF_OTHER_PROGRAMS = {"--make-bed", "--remove", "--force-reinstall"}


def test_no_reader_spells_a_flag_itself():
    found = set()
    for file in Path(io.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                found.update(re.findall(r"--[a-z][a-z-]*", node.value))
            elif isinstance(node, ast.JoinedStr):
                found.update(re.findall(r"--\{.*", ast.unparse(node)))
    assert found == OF_OTHER_PROGRAMS


def assert_says(read, in_python, in_command):
    with pytest.raises(InputError, match=re.escape(in_python)):
        read()
    with spelled_by(flag), pytest.raises(InputError, match=re.escape(in_command)):
        read()


@pytest.mark.parametrize(
    ("text", "options", "in_python", "in_command"),
    [
        ("a,,label\n1,2,x\n", {}, "give drop=2.", "give --drop 2."),
        ("a,label\n1,x\n", {"size": (0, 1)}, "such as (32, 32).", "such as 32x32."),
        ("a,a,label\n1,2,x\n", {"like": io.Layout(1, ("a",))}, "one with drop=.", "; --drop one."),
    ],
)
def test_tables(tmp_path, text, options, in_python, in_command):
    (tmp_path / "t.csv").write_text(text)
    assert_says(lambda: io.read_data(tmp_path / "t.csv", **options), in_python, in_command)


def test_a_maps_columns_are_named_by_its_options(tmp_path):
    (path := tmp_path / "t.csv").write_text("a,label\n1,x\n")
    assert_says(lambda: jobs.map(path, color="7"), "give color= one", "--color or --align")


def test_a_size_is_a_pair_in_python(tmp_path):
    for name, width in (("a", 3), ("b", 3), ("c", 4)):
        Image.fromarray(np.zeros((2, width), np.uint8)).save(tmp_path / f"{name}.png")
    assert_says(
        lambda: io.read_samples(tmp_path, labels="optional"), "size=(3, 2) to", "--size 3x2 to"
    )


def test_a_sample_table_names_its_own_keywords(tmp_path):
    (tmp_path / "t.csv").write_text("id,pop\na,north\n")
    with pytest.raises(InputError, match="give column= one of"):
        io.read_sample_table(tmp_path / "t.csv", ["a"]).texts("kind")

    def read():
        with renamed(id="samples_id"):
            io.read_sample_table(tmp_path / "t.csv", ["a"], id="name")

    assert_says(read, "give samples_id= one of", "give --samples-id one of")
