"""Run the study, print its tables in Markdown and draw its curves."""

import argparse
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from benchmarks.harness import NoData
from benchmarks.study.methods import NAMES
from benchmarks.study.panels import PANELS, Panel
from fewparts.io import atomic_write
from fewparts.report import Curves, draw_curves, save_figure

FIGURES = list(dict.fromkeys(panel.figure for panel in PANELS))


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.study", description=__doc__)
    add = parser.add_argument
    add("--figures", nargs="+", choices=FIGURES, default=FIGURES, help="all by default")
    add("--methods", nargs="+", choices=NAMES, default=list(NAMES), help="all by default")
    add("--cache", type=Path, help="a folder that keeps results, so that only new ones are run")
    add("--again", nargs="+", choices=NAMES, default=[], help="run these even if they are kept")
    add("--images", type=Path, default=Path(__file__).resolve().parents[2] / "docs" / "images")
    options = parser.parse_args(arguments)
    methods = [method for method in NAMES if method in options.methods]
    with TemporaryDirectory() as scratch:
        cache = options.cache or Path(scratch)
        for folder in (cache, options.images):
            folder.mkdir(parents=True, exist_ok=True)
        for figure in options.figures:
            curves = []
            for panel in (panel for panel in PANELS if panel.figure == figure):
                draws = {NAMES[m]: _draws(panel, m, cache, m in options.again) for m in methods}
                curves.append(_curves(panel, draws))
                _print_table(curves[-1])
            _draw(curves, options.images / f"study-{figure}.png")


def _draws(panel: Panel, method: str, cache: Path, again: bool) -> np.ndarray:
    """Accuracies, with a row per seed and a column per value."""
    path = cache / f"{panel.name}-{method}.json"
    question = {"values": list(panel.values), "seeds": list(panel.seeds)}
    kept = json.loads(path.read_text()) if path.exists() and not again else {}
    if kept.get("question") != question:
        print(f"Running {method} on {panel.name}", file=sys.stderr, flush=True)
        accuracies = [list(panel.measure(panel, method, seed)) for seed in panel.seeds]
        kept = {"question": question, "accuracies": accuracies}
        with atomic_write(path) as file:
            file.write(json.dumps(kept).encode())
    return np.array(kept["accuracies"])


def _curves(panel: Panel, draws: dict[str, np.ndarray]) -> Curves:
    has_numbers = not isinstance(panel.values[0], str)
    return Curves(
        title=panel.title,
        axis=panel.axis,
        values=panel.values if has_numbers else range(len(panel.values)),
        ticks=[str(value) for value in panel.values],
        accuracies={name: each.mean(axis=0) for name, each in draws.items()},
        spreads={name: each.std(axis=0, ddof=1) for name, each in draws.items() if len(each) > 1},
        logarithmic=panel.logarithmic,
    )


def _draw(curves: list[Curves], path: Path) -> None:
    save_figure(draw_curves(*curves), path, dpi=80)
    with Image.open(path) as picture:  # a palette makes the file far smaller
        small = picture.convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE)
    with atomic_write(path) as file:
        small.save(file, "PNG", optimize=True)


def _print_table(curves: Curves) -> None:
    print(f"| {curves.title} |", " | ".join(curves.ticks), "|")
    print("|---|" + "--:|" * len(curves.ticks))
    for name, accuracies in curves.accuracies.items():
        print(f"| {name} |", " | ".join(f"{100 * each:.1f}" for each in accuracies), "|")
    print(flush=True)


if __name__ == "__main__":
    try:
        main()
    except NoData as error:
        sys.exit(f"The study cannot run: {error}.")
