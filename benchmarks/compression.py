"""`compress` against other codecs, at equal Frobenius error."""

import io
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
from PIL import Image

from benchmarks.harness import Rows, data_path, race
from benchmarks.tridiagonal import PHOTOGRAPHS, photograph
from fewparts import Compressed, compress, save
from fewparts.io import read_array
from fewparts.multiway.compression import METHODS
from fewparts.multiway.compression._format.blocks import BlockModel
from fewparts.multiway.compression._format.stream import Reader

#: A setting gives the size in bytes and the restored array.
Codec = Callable[[float], tuple[int, np.ndarray]]
CUBE_ERROR = 0.03
PHOTOGRAPH_ERRORS = (0.04, 0.08)


def against_sz3() -> Rows:
    cube = read_array(data_path("arrays/indian_pines.npz")).values
    ours = compress(cube, error=CUBE_ERROR)
    bounds = np.geomspace(np.ptp(cube), 1, 2**13)
    codecs = [partial(_sz3, cube.astype(dtype)) for dtype in (cube.dtype, np.float32)]
    (size, bound), codec = min(
        ((_fit(c, bounds, cube, CUBE_ERROR), c) for c in codecs), key=itemgetter(0)
    )
    n_bytes, largest = _file_size(ours), np.abs(codec(bound)[1] - cube.astype(float)).max()
    name = f"Indian Pines at {CUBE_ERROR:.0%} error against SZ3"
    yield f"{name}: times smaller", f"{size / n_bytes:.1f}×", f"{n_bytes:,} bytes against {size:,}"
    yield f"{name}: largest single error", f"{ours.max_error:.0f}", f"SZ3 {largest:.0f}"
    yield f"{name}: our integers that belong to terms", f"{_share_of_terms(ours):.0%}", ""
    timing = race(lambda: compress(cube, error=CUBE_ERROR).to_array(), partial(codec, bound), 3)
    yield (
        f"{name}: speed there and back, given its bound",
        f"{timing.ratio:.2f}×",
        timing.cells()[1],
    )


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
                shares.append(_file_size(compress(image, error=reached)) / size)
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


def _share_of_terms(compressed: Compressed) -> float:
    """Of one tile without gaps."""
    reader = Reader(*compressed.tiles)
    reader.numbers(f"Bh?{2 * compressed.dtype.itemsize}x")
    cuts = BlockModel.read(reader, compressed.shape).cuts
    return sum(np.count_nonzero(cut.terms) for cut in cuts) / compressed.n_values


def _error(X: np.ndarray, restored: np.ndarray) -> float:
    return np.linalg.norm(X.astype(float) - restored) / np.linalg.norm(X.astype(float))


def _file_size(compressed: Compressed) -> int:
    with tempfile.TemporaryDirectory() as folder:
        save(compressed, Path(folder, "array"))
        return Path(folder, "array").stat().st_size


def _sz3(X: np.ndarray, bound: float) -> tuple[int, np.ndarray]:
    """As one chunk, and without HDF5's own bytes."""
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        file.create_dataset("X", data=X, chunks=X.shape, **hdf5plugin.SZ3(absolute=float(bound)))
    with h5py.File(buffer) as file:  # anew, or the chunk would come from the cache
        return file["X"].id.get_storage_size(), file["X"][...]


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
