"""`compress` against other codecs, at equal root mean square error or under one bound."""

import io
import math
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.stats import gmean

from benchmarks import peer_codecs as codecs
from benchmarks.harness import Rows, data_path, race
from benchmarks.tridiagonal import PHOTOGRAPHS, photograph
from fewparts import Compressed, compress, fill, save
from fewparts.io import read_array
from fewparts.multiway.compression import METHODS

#: A setting gives the size in bytes and the restored array.
Codec = Callable[[float], tuple[int, np.ndarray]]
ARRAYS = {
    "Indian Pines": "indian_pines.npz",
    "Jasper": "jasper.npz",
    "Dorrit": "dorrit.npz",
    "air": "A1B_north_america.nc",
    "sea": "ostia_monthly.nc",
    "wind": "era_wind.npz",
    "CT": "CT_pitch.nii.gz",
    "video": "carphone.npz",
    "kinetic": "kinetic.npy",
}
ERRORS, BOUNDS = (0.1, 0.03, 0.01), (0.01, 0.001)
LEAST_COUNTED = 10_000  # bytes, below which a file is mostly its container
PHOTOGRAPH_ERRORS = (0.04, 0.08)


def array(name: str) -> np.ndarray:
    return read_array(data_path(f"arrays/{ARRAYS[name]}")).values


def against_scientific_codecs() -> Rows:
    """A peer gets the gaps filled, and pays for no mask."""
    found = []
    for name in ARRAYS:
        filled, cells = fill(X := array(name)).to_array(), []
        for error in ERRORS:
            ours = compress(X, error=error)
            rmse, n_bytes = _rmse(X, ours.to_array()), _file_size(ours)
            peers = codecs.peers_for(X.shape)
            least, best = min((_bytes_at(codec, X, filled, rmse), peer) for peer, codec in peers)
            there = race(partial(compress, X, error=error), partial(codecs.sperr, filled, rmse), 1)
            back = race(ours.to_array, codecs.sperr(filled, rmse)[1], 1)
            cells.append((f"{n_bytes:,}", f"{n_bytes / least:.2f} of {best}'s"))
            found += [(n_bytes / least, there.ratio, back.ratio)] * (n_bytes >= LEAST_COUNTED)
        yield f"{name}: bytes at {ERRORS}", *("; ".join(each) for each in zip(*cells, strict=True))
    shares, there, back = np.transpose(found)
    wins = f"smallest in {(shares < 1).sum()} of {len(shares)}"
    yield "Bytes over the best peer's", f"{gmean(shares):.2f}", wins
    for work, ratios in ("Compressing, search included", there), ("Restoring", back):
        spread = f"{ratios.min():.1f} to {ratios.max():.1f}"
        yield f"{work}: speed against one run of SPERR", f"{gmean(ratios):.1f}×", spread


def under_a_bound() -> Rows:
    for share in BOUNDS:
        ratios = []
        for name in ARRAYS:
            filled = fill(X := array(name)).to_array()
            bound = share * float(np.nanmax(X) - np.nanmin(X))
            least = min(codec(filled, bound)[0] for codec in (codecs.sz3, codecs.sperr_bounded))
            if (n_bytes := _file_size(compress(X, max_error=bound))) >= LEAST_COUNTED:
                ratios.append(n_bytes / least)
        work = f"Within {share:.1%} of the range: bytes over the better of SZ3 and SPERR"
        yield work, f"{gmean(ratios):.2f}", ", ".join(f"{each:.2f}" for each in ratios)


def _rmse(X: np.ndarray, restored: np.ndarray) -> float:
    return math.sqrt(np.nanmean((X.astype(float) - restored.reshape(X.shape)) ** 2))


def _bytes_at(codec: codecs.Codec, X: np.ndarray, filled: np.ndarray, rmse: float) -> float:
    """Between its nearest sizes around that error. It is clipped and rounded as ours is."""
    setting, points = rmse, []
    for _ in range(10):
        n_bytes, decode = codec(filled, setting)
        restored = np.clip(decode(), np.nanmin(X), np.nanmax(X))
        reached = _rmse(X, restored if X.dtype.kind == "f" else np.rint(restored))
        points.append((math.log(max(reached / rmse, 0.1)), math.log(n_bytes)))
        if abs(points[-1][0]) < 0.02 and min(points)[0] < 0 < max(points)[0]:
            break
        setting *= math.exp(-1.3 * points[-1][0])
    return math.exp(np.interp(0, *np.transpose(sorted(points))))


def by_method() -> Rows:
    amino = read_array(data_path("arrays/amino.mat"), variable="X").values
    for method in METHODS:
        arrays = photograph("chelsea"), amino
        image, spectra = (_file_size(compress(X, error=0.05, method=method)) for X in arrays)
        yield f"Bytes at 5% error by `{method}`, chelsea", f"{image:,}", f"amino {spectra:,}"


def against_image_codecs() -> Rows:
    qualities, ratios = range(1, 101), np.geomspace(500, 2, 2**9)
    peers = {
        "JPEG": [(partial(_jpeg, subsampling=kind), qualities) for kind in ("4:2:0", "4:4:4")],
        "JPEG 2000": [(_jpeg_2000, ratios)],
        "AVIF": [(_avif, qualities)],
    }
    images = [photograph(name) for name in PHOTOGRAPHS]
    for error in PHOTOGRAPH_ERRORS:
        for peer, variants in peers.items():
            shares = []
            for image in images:
                fits = []
                for encode, settings in variants:
                    codec = partial(encode, image)
                    size, setting = _fit(codec, settings, image, error)
                    fits.append((_error(image, codec(setting)[1]), size))
                # Qualities come in steps, so we are held to the error that the peer reached.
                reached, size = min((fit for fit in fits if fit[0] <= error), key=itemgetter(1))
                shares.append(
                    _file_size(
                        compress(
                            image,
                            error=reached
                            * np.linalg.norm(image)
                            / np.linalg.norm(image - image.mean()),
                        )
                    )
                    / size
                )
            name = f"Four photographs at about {error:.0%} error: our file's size over {peer}'s"
            yield name, f"{np.mean(shares):.2f}", f"{min(shares):.2f} to {max(shares):.2f}"


def _fit(codec: Codec, settings: Sequence[float], X: np.ndarray, error: float) -> tuple[int, float]:
    """The size at the first of ever finer `settings` that meets the error, and that setting."""
    low, high = 0, len(settings) - 1
    while low < high:
        middle = (low + high) // 2
        is_met = _error(X, codec(settings[middle])[1]) <= error
        low, high = (low, middle) if is_met else (middle + 1, high)
    return codec(settings[high])[0], settings[high]


def _error(X: np.ndarray, restored: np.ndarray) -> float:
    return np.linalg.norm(X.astype(float) - restored) / np.linalg.norm(X.astype(float))


def _file_size(compressed: Compressed) -> int:
    with tempfile.TemporaryDirectory() as folder:
        save(compressed, Path(folder, "array"))
        return Path(folder, "array").stat().st_size


def _through_pillow(image: np.ndarray, kind: str, **options: object) -> tuple[int, np.ndarray]:
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, kind, **options)
    return len(buffer.getvalue()), np.asarray(Image.open(buffer))


def _jpeg(image: np.ndarray, quality: int, subsampling: str) -> tuple[int, np.ndarray]:
    return _through_pillow(image, "JPEG", quality=quality, subsampling=subsampling, optimize=True)


def _jpeg_2000(image: np.ndarray, ratio: float) -> tuple[int, np.ndarray]:
    return _through_pillow(image, "JPEG2000", quality_layers=[ratio], irreversible=True, mct=1)


def _avif(image: np.ndarray, quality: int) -> tuple[int, np.ndarray]:
    options = {"subsampling": "4:4:4", "advanced": {"tune": "psnr"}}
    return _through_pillow(image, "AVIF", quality=quality, **options)
