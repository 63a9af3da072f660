"""``fewparts demo``."""

import io
import os
import shlex
from collections.abc import Iterable
from contextlib import chdir, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from fewparts.cli._output import compile_notice, say, say_json
from fewparts.cli._run import Run
from fewparts.core.errors import InputError

if TYPE_CHECKING:
    from fewparts.report import Card

_SCRIPT, _INDEX = "commands.sh", "index.html"
_SCRIPT_START = b"#!/bin/sh\n# What fewparts demo ran in this folder.\n"


def demo(
    *,
    output: Annotated[str, Parameter(alias="-o")] = "fewparts-demo",
    json: bool = False,
    quiet: bool = False,
    seed: int = 0,
    jobs: int | None = None,
) -> None:
    """Run every job on data that comes with scikit-learn, and write linked reports.

    Parameters
    ----------
    output
        The folder for the inputs, the commands and the reports.
    json
        Print the result as JSON.
    quiet
        Print no progress or notes.
    seed
        Fixes every random split and subsample.
    jobs
        Threads; all cores by default.
    """
    from fewparts.demo import CREDITS, JOBS, input_files
    from fewparts.report import Page, save_page

    run = Run(json=json, quiet=quiet, seed=seed, jobs=jobs)
    options = ["--seed", str(seed)] * bool(seed) + ["--jobs", str(jobs)] * bool(jobs)
    lines = [[*job.line.split(), *options, "--report", job.report] for job in JOBS]
    script = "".join(f"fewparts {shlex.join(line)}\n" for line in lines)
    files = {_SCRIPT: _SCRIPT_START + script.encode()} | input_files(seed)
    results = [_INDEX, *(name for job in JOBS for name in (job.report, *job.outputs))]
    _write_inputs(Path(output), files, results)
    with chdir(output), compile_notice(quiet):
        cards = [_run_job(place, line, run) for place, line in enumerate(lines)]
        sections: dict[str, list[Card]] = {}
        for job, card in zip(JOBS, cards, strict=True):
            sections.setdefault(job.topic, []).append(card)
        page = Page(
            title="fewparts demo",
            answer="Each report below came from one command, on files in this folder.",
            sections=sections,
            notes=[CREDITS, f"{_SCRIPT} lists the commands; run any of them in this folder."],
            arguments=["demo", *options],
            seed=seed,
        )
        save_page(page, _INDEX)
    if json:
        found = [
            {
                "command": shlex.join(["fewparts", *x.arguments]),
                "answer": x.answer,
                "report": x.address,
            }
            for x in cards
        ]
        say_json({"output": output, "jobs": found})
    else:
        say(f"Open {Path(output, _INDEX)}")


def _write_inputs(folder: Path, files: dict[str, bytes], results: Iterable[str]) -> None:
    from fewparts.io import check_outputs

    script, outputs = folder / _SCRIPT, [folder / name for name in results]
    names = {Path(name).parts[0] for name in (*files, *results)}
    try:
        is_ours = script.is_file() and script.read_bytes().startswith(_SCRIPT_START)
        if not is_ours and (taken := sorted(x for x in names if os.path.lexists(folder / x))):
            raise InputError(
                f"{folder}: the demo would write over {taken[0]}; give -o a new or empty folder."
            )
        folder.mkdir(parents=True, exist_ok=True)
        check_outputs(outputs)
        for path in folder.glob("*.fewparts"):
            if path in outputs:  # another seed's index would not be replaced
                path.unlink()
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}; give -o another folder.") from error


def _run_job(place: int, line: list[str], run: Run) -> "Card":
    from fewparts.cli._app import execute
    from fewparts.demo import JOBS
    from fewparts.report import Card

    if not run.json:
        print(f"$ fewparts {shlex.join(line)}", flush=True)
    links = {"← All reports": _INDEX}
    if place + 1 < len(JOBS):
        links["Next →"] = JOBS[place + 1].report
    with redirect_stdout(io.StringIO()):
        page = execute(line, links, quiet=True)
    assert page
    if not run.json:
        say(page.answer, "")
    return Card(JOBS[place].report, page.title, page.answer, line, page.lead)
