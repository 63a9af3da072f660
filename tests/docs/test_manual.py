"""The manual's examples run, and what it points to exists."""

import re
import shlex
import tomllib
from pathlib import Path

import matplotlib
import pytest

import fewparts
from fewparts import report
from fewparts.cli import main

ROOT = Path(__file__).parents[2]
PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}


def examples(text):
    """Each block of Python, and the words of each fewparts command."""
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.M | re.S):
        if language == "python":
            yield block
        elif language == "sh":
            lines = (shlex.split(x, comments=True) for x in block.replace("\\\n", "").splitlines())
            yield from (words[1:] for words in lines if words[:1] == ["fewparts"])


def pages(condition=bool):
    chosen = [path for path, text in PAGES.items() if condition(text)]
    return pytest.mark.parametrize("page", chosen, ids=lambda path: path.name)


@pages(lambda text: any(examples(text)))
@pytest.mark.usefixtures("users_files")
def test_its_examples_run(page):
    matplotlib.use("agg")
    names = {}
    for example in examples(PAGES[page]):
        if isinstance(example, str):
            exec(example, names)
        else:
            assert main(example) == 0, example


@pages()
def test_its_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = (page.parent / target).resolve() if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[path].lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", x).replace(" ", "-") for x in headings]


def test_the_readme_lists_every_page():
    assert not [
        x.name
        for x in ROOT.glob("docs/*.md")
        if f"(docs/{x.name})" not in PAGES[ROOT / "README.md"]
    ]


def test_every_public_name_is_in_the_reference():
    text = PAGES[ROOT / "docs/reference.md"] + PAGES[ROOT / "docs/reports.md"]
    names = [*fewparts.__all__, *(name for name in report.__all__ if name.startswith("draw_"))]
    assert not [name for name in names if not re.search(rf"`{name}\b", text)]


@pytest.mark.parametrize(("part", "package"), [(0, "src/fewparts"), (1, "src/fewparts/io")])
def test_the_architecture_names_every_folder(part, package):
    folders = {x.parent.name for x in ROOT.glob(f"{package}/*/__init__.py")}
    text = PAGES[ROOT / "docs/architecture.md"].split("## Inside `io/`")[part]
    table = re.findall(r"^\| (`.*?) \|", text, re.M)
    assert set(re.findall(r"`(\w+)/`", " ".join(table))) == folders


def test_no_peer_is_needed_to_run():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    for_users = [x for name in extras.keys() - {"test", "lint", "bench"} for x in extras[name]]
    needed = {re.match(r"[\w-]+", each)[0] for each in project["dependencies"] + for_users}
    assert not needed & set(extras["bench"])
