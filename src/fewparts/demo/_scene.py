"""A simulated scene: fields of six covers under uneven light, with a few labelled pixels."""

import io

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from fewparts.io import csv_text

COVERS = ("barley", "beet", "meadow", "soil", "wheat", "wood")
_SIDE, _N_BANDS, _N_FIELDS, _PER_FIELD = 96, 60, 60, 2


def simulated_scene(random: np.random.Generator) -> dict[str, bytes]:
    wavelengths = np.linspace(400, 2400, _N_BANDS)
    centres, widths = random.uniform(400, 2400, (12, 1)), random.uniform(80, 300, (12, 1))
    bumps = np.exp(-(((wavelengths - centres) / widths) ** 2))
    green = 0.1 + 0.3 / (1 + np.exp((720 - wavelengths) / 25)) * np.exp((800 - wavelengths) / 1500)
    cover_of_field = np.arange(_N_FIELDS) % len(COVERS)
    amounts = random.normal(0, 0.015, (len(COVERS), 12))[cover_of_field] + random.normal(
        0, 0.006, (_N_FIELDS, 12)
    )
    places = np.indices((_SIDE, _SIDE)).reshape(2, -1).T
    fields = KDTree(random.uniform(0, _SIDE, (_N_FIELDS, 2))).query(places)[1]
    light = 1 + ndimage.gaussian_filter(random.normal(0, 1.5, (_SIDE, _SIDE, 1)), (12, 12, 0))
    cube = light * (green + amounts @ bumps)[fields].reshape(_SIDE, _SIDE, -1)
    cube += random.normal(0, 0.025, cube.shape)
    file = io.BytesIO()
    np.savez(file, cube=cube.astype(np.float32), wavelength=wavelengths)
    drawn = [
        k
        for field in np.unique(fields)[: 2 * _N_FIELDS // 3]
        for k in random.choice(np.flatnonzero(fields == field), _PER_FIELD)
    ]
    rows = [[*places[k].tolist(), COVERS[cover_of_field[fields[k]]]] for k in drawn]
    table = csv_text(["row", "column", "class"], rows).encode()
    return {"simulated-scene.npz": file.getvalue(), "simulated-labels.csv": table}
