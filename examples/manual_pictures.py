"""Draw the pictures of the README and docs/maps.md.

    python examples/manual_pictures.py DATA -o docs/images

DATA is the folder of public data sets. Without it, only the first two are drawn.
"""

import argparse
import shlex
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from fewparts import AutoClassifier, PCAMap, align, cli
from fewparts.demo import input_files
from fewparts.io import read_genotypes, read_samples
from fewparts.report import draw_explanation, draw_map, save_figure

COMMANDS = (
    "map {data}/faces/orl --components 11 --loadings {out}/map-eigenfaces.png",
    "map {data}/genetics/wolves.bed --samples {data}/genetics/wolves_samples.csv "
    "--align longitude latitude --color latitude --plot {out}/map-wolves.png",
    "map {data}/genetics/novembre2008_pcs.tsv --drop plabels --drop RotNS --drop RotEW "
    "--scaling none --color alabels --align longitude latitude --plot {out}/map-europe.png",
)


def draw_gaussian() -> Figure:
    points = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 2000)
    model = PCAMap(scaling="none").fit(points)
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    draw_map(points, axis_names=("x", "y"), title="Correlation 0.8", ax=left)
    for k, variance in enumerate(model.explained_variance_):
        tip = model.mean_ + 2 * np.sqrt(variance) * model.components_[k]
        left.annotate("", tip, model.mean_, arrowprops={"arrowstyle": "-|>", "lw": 2})
        left.annotate(
            f"PC{k + 1}: variance {variance:.1f}",
            tip,
            (8, -16),
            textcoords="offset points",
            backgroundcolor="#FFFFFFCC",
        )
    draw_map(model.scores_, title="The same points on their components", ax=right)
    return figure


def draw_front() -> Figure:
    """From the demo's files."""
    figure = Figure(figsize=(11, 4.3), layout="constrained")
    panels = figure.subplot_mosaic([["c.png", "map"], ["specks.png", "map"]])
    with TemporaryDirectory() as folder, chdir(folder):
        for name, content in input_files(seed=0).items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content)
        known = read_samples("digits")
        model = AutoClassifier().fit(known.X, known.y)
        for name, n_parts in (("c.png", 4), ("specks.png", 3)):
            query = read_samples(f"new-digits/{name}", like=known.layout, labels="optional").X
            (why,), image, ax = model.explain(query), query.reshape(8, 8), panels[name]
            draw_explanation(why, image, known.X, known.ids, n_parts=n_parts, ax=ax)
            title = f"Called “{why.prediction}” with probability {why.probability:.3f}, because of"
            ax.set_title(title, loc="left", size="medium")
        scores = PCAMap(scaling="genotype").fit(read_genotypes("simulated.bed")).scores_
        people = pd.read_csv("simulated-samples.csv")
    alignment = align(scores, people[["longitude", "latitude"]])
    title = "Simulated genotypes find their place on the land"
    return draw_map(scores, people.region, alignment=alignment, title=title, ax=panels["map"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?")
    parser.add_argument("-o", "--output", default=".")
    options = parser.parse_args()
    save_figure(draw_gaussian(), Path(options.output, "map-gaussian.png"))
    save_figure(draw_front(), Path(options.output, "front.png"), dpi=110)
    for line in COMMANDS if options.data else ():
        cli.main([word.format(data=options.data, out=options.output) for word in shlex.split(line)])


if __name__ == "__main__":
    main()
