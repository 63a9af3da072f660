from typing import NamedTuple

import pytest

from fewparts.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        return Outcome(main([*line.split(), *map(str, more)]), *capsys.readouterr())

    return run
