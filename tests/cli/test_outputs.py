"""No command loses a file, and labels stay text wherever they go."""

import csv
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and signals")

LABELS = ["=1+1", "-1", "[red]$\\x$\x1b[2J"]
#: Each writes {} from the files of `inputs`, and reads the file named beside it.
WRITERS = {
    "fit table.csv --method src -o {}.fewparts": "table.csv",
    "predict model table.csv -o {}.csv": "model",
    "evaluate table.csv --method src --folds 2 --vary noise --values 0 --plot {}.svg": "table.csv",
    "decompose cube.npy --method hdmr --plot {}.jpg": "cube.npy",
    "compress cube.npy --error 0 -o {}.fewparts": "cube.npy",
    "restore packed -o {}.npy": "packed",
    "restore packed -o {}.mat": "packed",
    "restore packed -o {}.tif": "packed",
    "index cube.npy -o {}.fewparts": "cube.npy",
    "search index cube.npy -k 1 --plot {}.png": "index",
    "map table.csv --csv {}.csv": "table.csv",
    "project map table.csv -o {}.csv": "map",
}
#: The disk fills just before the end, where a failure is most easily overlooked.
ON_A_FULL_DISK = """
import os, resource, sys
from fewparts.cli import main
for line in sys.argv[1:]:
    resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert main([*line.split(), "--quiet"]) == 0, line
    output = line.split()[-1]
    size = os.path.getsize(output)
    with open(output, "w") as file:
        file.write("old")
    resource.setrlimit(resource.RLIMIT_FSIZE, (size - 9, resource.RLIM_INFINITY))
    assert main([*line.split(), "--quiet"]) == 2, line
    assert open(output).read() == "old", line
"""


@pytest.fixture
def inputs(run):
    rng = np.random.default_rng(0)
    with Path("table.csv").open("w", newline="") as file:
        rows = [
            [f"@{i}", LABELS[i % 3], *(rng.random(3) + 5 * np.eye(3)[i % 3])] for i in range(12)
        ]
        csv.writer(file).writerows([["id", "label", "a", "b", "c"], *rows])
    np.save("cube.npy", rng.integers(0, 255, (2, 6, 5), np.uint8))
    for line in (
        "fit table.csv --method src -o model",
        "compress cube.npy --error 0 -o packed",
        "index cube.npy -o index",
        "map table.csv -o map",
    ):
        assert run(line).status == 0


@pytest.mark.usefixtures("inputs")
def test_a_full_disk_leaves_the_old_output():
    lines = [line.format("out") for line in WRITERS]
    done = subprocess.run([sys.executable, "-c", ON_A_FULL_DISK, *lines], capture_output=True)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count(b"cannot be written") == len(lines)
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_leaves_the_old_output(tmp_path, name):
    (path := tmp_path / "out").write_text("old")
    script = (
        "import signal, sys; from fewparts.io import atomic_write\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "with atomic_write(sys.argv[1]) as file:\n"
        f"    file.write(b'new'); file.flush(); signal.raise_signal(signal.{name})"
    )
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True)
    assert (done.returncode, path.read_text()) == (-getattr(signal, name), "old")
    assert name == "SIGKILL" or list(tmp_path.iterdir()) == [path]


@pytest.mark.usefixtures("inputs")
def test_bad_outputs_are_refused_before_anything_is_read(run):
    for number, (line, source) in enumerate(WRITERS.items()):
        suffix = line.rpartition("{}")[2]
        Path(f"soft{number}{suffix}").symlink_to(source)
        Path(f"hard{number}{suffix}").hardlink_to(source)
        names = {f"soft{number}": "also an input", f"./hard{number}": "also an input"}
        names |= {"no/out": "does not exist", "x" * 300: "cannot be written"}
        for name, problem in names.items():
            status, out, err = run(line.format(name))
            assert (status, out, err.count("\n")) == (2, "", 1), line
            assert problem in err
    assert "two outputs" in run("map table.csv --plot a.png --scree ./a.png").err


@pytest.mark.parametrize(
    "line",
    [
        "fit a.data -o a.names",
        "fit a.names -o a.data",
        "predict model a.test -o a.names",
        "compress cube.img --ratio 2 -o cube.hdr",
        "fit X.npy --label labels.csv -o labels.csv",
        "fit bags --label labels.csv:grade -o labels.csv",
        "fit bags --label ../labels.csv -o labels.csv",
        "fit bags -o bags/labels.csv",
        "fit bags -o linked.npy",
    ],
)
def test_a_file_that_is_read_along_is_an_input(run, line):
    Path("bags").mkdir()
    for name in ("a.data", "a.names", "a.test", "cube.img", "cube.hdr", "labels.csv", "linked.npy"):
        Path(name).touch()
    Path("bags/labels.csv").touch()
    Path("bags/1.npy").symlink_to("../linked.npy")
    status, _, err = run(line)
    assert status == 2
    assert "also an input" in err or "in an input folder" in err


@pytest.mark.usefixtures("inputs")
def test_labels_and_ids_stay_text(run):
    for line in ("predict model table.csv -o out.csv", "map table.csv --csv out.csv"):
        assert "\x1b" not in "".join(run(line)[1:])
        with Path("out.csv").open(newline="") as file:
            cells = {cell for row in csv.reader(file) for cell in row}
        assert {"'=1+1", "-1", "'@0", LABELS[2]} <= cells
        assert not any(cell.startswith(("=", "@")) for cell in cells)
    for file in ("table.csv", "model"):
        assert "[red]$\\x$\\x1b[2J (4)" in run("info", file).out


def test_a_file_name_is_drawn_as_it_is(run):
    from xml.etree import ElementTree

    name = "$\\x$\x1b.png"
    Image.fromarray(np.arange(30, dtype=np.uint8).reshape(5, 6)).save(name)
    assert run("index -o index", name).status == 0
    for line in ("decompose --method hdmr --plot a.svg", "search --plot a.svg index"):
        assert run(line, name).status == 0
        assert "$\\x$?.png" in Path("a.svg").read_text("utf-8")
        ElementTree.parse("a.svg")
