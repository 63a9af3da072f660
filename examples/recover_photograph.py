"""Recover a photograph from measurements numbering 30% of its pixels, in each colour.

    python examples/recover_photograph.py [PHOTOGRAPH] [-o recovered.png]

Needs ``pip install 'fewparts[wavelets]'``.
"""

import argparse

import numpy as np
from matplotlib.figure import Figure
from PIL import Image, ImageOps
from sklearn.datasets import load_sample_image

from fewparts import InputError, measure, recover

SHARE = 0.3


def read(path: str | None, longest_side: int) -> np.ndarray:
    """The photograph with values from 0 to 1, in colour unless it is grey."""
    if path is None:
        image = Image.fromarray(load_sample_image("flower.jpg"))
    else:
        image = ImageOps.exif_transpose(Image.open(path))
    white = 65535 if image.mode.startswith("I") else 255
    image = image.convert("F" if Image.getmodebase(image.mode) == "L" else "RGB")
    image.thumbnail((longest_side, longest_side))
    return np.asarray(image, float) / white


def psnr(estimate: np.ndarray, photograph: np.ndarray) -> float:
    return -10 * np.log10(max(np.mean((estimate.clip(0, 1) - photograph) ** 2), 1e-20))


def recoveries(photograph: np.ndarray) -> dict[str, np.ndarray]:
    samples = measure(photograph, SHARE, kind="samples")
    mixtures = measure(photograph, SHARE, kind="transform")
    estimates = {
        "From the samples: DCT, l1": recover(samples, "dct"),
        "From the samples: curvelets, l1": recover(samples, "curvelet"),
        "From as many mixtures: wavelets, greedy": recover(mixtures, "wavelet", solver="omp"),
        "From as many mixtures: wavelets, l1": recover(mixtures, "wavelet"),
    }
    sampled = samples.sensor.adjoint(samples.values).reshape(photograph.shape)
    return {"The photograph": photograph, f"{SHARE:.0%} of its values, at random": sampled} | {
        f"{name}, {psnr(estimate, photograph):.1f} dB": estimate
        for name, estimate in estimates.items()
    }


def draw(pictures: dict[str, np.ndarray], path: str) -> None:
    height, width = next(iter(pictures.values())).shape[:2]
    figure = Figure((15, 10 * min(height / width, 2) + 0.8), layout="constrained")
    for axes, (title, picture) in zip(figure.subplots(2, 3).T.flat, pictures.items(), strict=True):
        axes.imshow(picture.clip(0, 1), cmap="gray", vmin=0, vmax=1)
        axes.set_title(title)
        axes.set_axis_off()
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photograph", nargs="?", help="by default, one from scikit-learn")
    parser.add_argument("-o", "--output", default="recovered.png")
    parser.add_argument("--size", type=int, default=256, help="shrink to this longest side")
    arguments = parser.parse_args()
    if arguments.size < 1:
        parser.error("--size must be at least 1")
    try:
        pictures = recoveries(read(arguments.photograph, arguments.size))
        draw(pictures, arguments.output)
    except (InputError, OSError) as error:
        parser.error(str(error))
    print(*list(pictures)[2:], f"Saved {arguments.output}", sep="\n")


if __name__ == "__main__":
    main()
