"""The study's command runs on the real faces, and keeps its results."""

import os
import subprocess
import sys
from pathlib import Path


def test_a_panel_is_measured_drawn_and_kept(real_data, tmp_path):
    command = ["-m", "benchmarks.study", "--figures", "sparsity", "--methods", "neighbours"]
    done = subprocess.run(
        [sys.executable, *command, "--cache", tmp_path, "--images", tmp_path],
        cwd=Path(__file__).resolve().parents[2],
        env=os.environ | {"FEWPARTS_DATA": str(real_data)},
        capture_output=True,
        text=True,
        check=True,
    )
    rows = [line.split("|") for line in done.stdout.splitlines() if "nearest" in line]
    faces, digits = (float(row[2]) for row in rows)
    assert 74 < faces < 81
    assert 95 < digits < 97
    assert (tmp_path / "study-sparsity.png").exists()
    assert len(list(tmp_path.glob("*.json"))) == 2
