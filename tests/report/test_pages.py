"""The demo, and pages as a browser shows them."""

import io
import json
import os
import shlex
import shutil
from contextlib import chdir, redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from fewparts.cli import main
from fewparts.demo import STEPS

LABELS = ["<script>", "$x$", "a&b é 日本"]
PHONE = {"width": 360, "height": 700}


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def show(browser):
    """Opens a page, which may ask for nothing else and log nothing."""
    context = browser.new_context(viewport=PHONE, offline=True)
    troubles = []

    def show(path):
        tab, address = context.new_page(), Path(path).resolve().as_uri()
        tab.on("console", lambda message: troubles.append(message.text))
        tab.on("pageerror", troubles.append)
        tab.on("request", lambda request: request.url == address or troubles.append(request.url))
        tab.goto(address)
        assert tab.evaluate("[...document.images].every(image => image.naturalWidth)")
        assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        assert not tab.locator("script").count()
        return tab

    yield show
    context.close()
    assert not troubles


def figure_texts(tab):
    return set(
        tab.evaluate("""[...document.images].flatMap(image => {
            const bytes = Uint8Array.from(atob(image.src.split(',')[1]), c => c.charCodeAt(0));
            const source = new TextDecoder().decode(bytes);
            const svg = new DOMParser().parseFromString(source, 'text/xml');
            return [...svg.querySelectorAll('text')].map(text => text.textContent);
        })""")
    )


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    with redirect_stdout(io.StringIO()) as out:
        assert main(["demo", "-o", str(folder), "--json", "--seed", "3"]) == 0
    return folder, {Path(job["report"]).stem: job for job in json.loads(out.getvalue())["jobs"]}


def test_the_demo_uses_every_command(demo):
    commands = {job["command"].split()[1] for job in demo[1].values()}
    every = "evaluate fit predict decompose compress restore index search map project info"
    assert commands == {*every.split(), "fill", "scene"}


def test_the_demo_finds_what_it_planted(demo, run):
    folder, jobs = demo
    answers = pd.read_csv(folder / "predictions.csv", index_col="id")
    assert not answers.known["noise.png"]
    assert answers.repaired["specks.png"]
    assert "simulated" in jobs["genotypes"]["command"]
    facts = json.loads(run("info --json", folder / "simulated.fewparts").out)
    assert facts["alignment"]["similarity"] > 0.9


@pytest.mark.parametrize("name", [job.name for job in STEPS])
def test_a_page_opens_with_its_answer_and_ends_with_its_command(demo, show, name):
    folder, jobs = demo
    tab = show(folder / f"{name}.html")
    assert tab.inner_text(".answer") == jobs[name]["answer"]
    assert tab.text_content("footer pre") == jobs[name]["command"]
    assert jobs[name]["command"] in (folder / "commands.sh").read_text().splitlines()
    assert tab.inner_text("footer").endswith("seed 3")
    assert tab.locator("nav a[href='index.html']").count() == 1


def test_the_index_links_every_page(demo, show):
    links = show(demo[0] / "index.html").locator("h3 a").all()
    assert [link.get_attribute("href") for link in links] == [job.report for job in STEPS]


def test_a_command_gives_its_page_again(demo, show):
    folder, jobs = demo
    before = show(folder / "predictions.html").inner_html("main")
    with chdir(folder):
        assert main([*shlex.split(jobs["predictions"]["command"])[1:-1], "again.html"]) == 0
    assert show(folder / "again.html").inner_html("main") == before


def test_the_demo_writes_over_nothing_of_the_users(run):
    Path("wine.csv").write_text("mine")
    status, out, err = run("demo -o .")
    assert (status, out) == (2, "")
    assert "wine.csv" in err
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]


@pytest.fixture
def table(run):
    random = np.random.default_rng(0)
    y = np.arange(60) % 3
    frame = pd.DataFrame(random.normal(size=(60, 4)) + 2.5 * np.eye(4)[y], columns=[*LABELS, "b"])
    frame["id"] = [f'"><img src=//x>{i}' for i in range(60)]
    frame["label"] = np.array(LABELS)[y]
    frame.to_csv("<b>$y$.csv", index=False)
    frame.assign(bag=frame.label + (frame.index // 6).astype(str)).to_csv("bags.csv", index=False)
    return frame


@pytest.mark.parametrize(
    "lines",
    [
        ["evaluate <b>$y$.csv --method src --folds 2"],
        ["evaluate bags.csv --method drs --folds 2"],
        ["fit <b>$y$.csv --method src -o m", "predict m <b>$y$.csv"],
        ["map <b>$y$.csv"],
    ],
)
def test_labels_are_shown_as_typed(lines, table, run, show):
    for line in lines:
        assert run(line, "--report", "page.html").status == 0
    tab = show("page.html")
    assert set(LABELS) <= figure_texts(tab)
    assert shlex.split(tab.text_content("footer pre"))[1:-2] == lines[-1].split()
    assert not tab.locator("b").count()
    if lines[-1].startswith("predict"):
        assert {*LABELS, table.id[0]} <= set(tab.locator("td").all_inner_texts())


def test_a_pointer_on_a_sample_shows_its_id(table, run, show):
    table[:9].drop(columns="label").to_csv("few.csv", index=False)
    assert run("map few.csv --report page.html").status == 0
    tab = show("page.html")
    picture = Image.open(io.BytesIO(tab.screenshot(full_page=True))).convert("RGB")
    for name, mark in zip(table.id[:9], tab.locator(".marks i").all(), strict=True):
        box = mark.bounding_box()
        red, _, blue = picture.getpixel((int(box["x"] + 6), int(box["y"] + 6)))
        assert blue > red + 80  # it lies on the sample's mark
        assert mark.get_attribute("data-name") == name
    shown = "mark => getComputedStyle(mark, '::after').content"
    assert mark.evaluate(shown) == "none"
    mark.hover()
    assert json.loads(mark.evaluate(shown)) == name


def test_a_printed_page_hides_no_part_of_a_table(demo, show):
    tab = show(demo[0] / "predictions.html")
    tab.set_viewport_size({"width": 700, "height": 1000})
    tab.emulate_media(media="print")
    assert not tab.locator("nav").is_visible()
    assert tab.evaluate("document.documentElement.scrollWidth") <= 700
