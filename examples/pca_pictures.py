"""Draw the pictures of docs/maps.md.

    python examples/pca_pictures.py DATA -o docs/images

DATA is the folder of public data sets. Without it, only the first picture is drawn.
"""

import argparse
import shlex
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from fewparts import PCAMap, cli
from fewparts.report import draw_map, save_figure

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?")
    parser.add_argument("-o", "--output", default=".")
    options = parser.parse_args()
    save_figure(draw_gaussian(), Path(options.output, "map-gaussian.png"))
    for line in COMMANDS if options.data else ():
        cli.main([word.format(data=options.data, out=options.output) for word in shlex.split(line)])


if __name__ == "__main__":
    main()
