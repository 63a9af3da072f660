"""Mapping a scene tile by tile, and writing the map and what goes with it."""

from collections.abc import Iterator

import numpy as np

from fewparts.core.errors import InputError
from fewparts.io import (
    layer_attributes,
    place_of,
    write_array,
    write_array_in_parts,
    write_class_map,
)
from fewparts.jobs._scene_input import Scene, layer_paths
from fewparts.jobs.results.scenes import SceneMap
from fewparts.scenes import SceneClassifier

_LONGEST_PREVIEW = 900


def make_map(
    model: SceneClassifier,
    scene: Scene,
    output: str | None,
    probabilities: bool,
    reject_rate: float | None,
) -> SceneMap:
    """The probabilities are never held whole. Without a `reject_rate` there is no `known`."""
    shape, stride = scene.cube.shape, -(-max(scene.cube.shape) // _LONGEST_PREVIEW)
    classes, confidence = (
        np.zeros(shape, np.min_scalar_type(model.classes_.max())),
        np.zeros(shape, np.float16),
    )
    known = None if reject_rate is None else np.zeros(shape, bool)
    preview = np.zeros((*classes[::stride, ::stride].shape, 3), np.float32)

    def parts() -> Iterator[tuple[tuple[slice, ...], np.ndarray]]:
        for tile in model.predict_tiles(scene.cube, reject_rate):
            classes[tile.window], confidence[tile.window] = (
                tile.classes,
                tile.probabilities.max(axis=2),
            )
            if known is not None:
                known[tile.window] = tile.is_known
            own = tuple(slice(-x.start % stride, None, stride) for x in tile.window)
            there = tuple(slice(-(-x.start // stride), -(-x.stop // stride)) for x in tile.window)
            preview[there] = tile.components[own][..., np.arange(3) % tile.components.shape[2]]
            yield (*tile.window, slice(0, len(model.classes_))), tile.probabilities
        if not classes.any():
            raise InputError(
                f"{scene.source.name}: no pixel has all the model's bands; fit again "
                "without those that it lacks."
            )

    place = place_of(scene.source.attributes, scene.source.values.shape, scene.cube.band_axis)
    if output is not None and probabilities and known is not None:
        of_odds, of_known = layer_paths(output)
        attributes = layer_attributes(place, "probability", model.names_)
        write_array_in_parts(
            (*shape, len(model.classes_)),
            np.dtype(np.float32),
            parts(),
            of_odds,
            attributes=attributes,
        )
        write_array(known.view(np.uint8), of_known, attributes=layer_attributes(place, "known"))
    else:
        for _ in parts():
            pass
    if output is not None:
        write_class_map(
            classes, output, dict(zip(model.classes_.tolist(), model.names_, strict=True)), place
        )
    return SceneMap(model, scene, classes, confidence, known, preview, output)
