"""A pipeline of our own steps as plain values and arrays. These names are the file format."""

from itertools import pairwise
from typing import Any

from sklearn.pipeline import Pipeline

from fewparts.models.source import bare_layout
from fewparts.store._archive import Contents, Kind
from fewparts.store._chains import check_links
from fewparts.store._kinds import packed, unpacked


def pack_pipeline(pipeline: Pipeline, contents: Contents) -> None:
    contents.values["steps"] = [name for name, _ in pipeline.steps]
    for place, (_, step) in enumerate(pipeline.steps):
        if step not in (None, "passthrough"):
            contents.put_part(f"step{place}", packed(step, pipeline))


def unpack_pipeline(kind: type[Pipeline], contents: Contents) -> Pipeline:
    names = list(map(str, contents.values["steps"]))
    steps: list[Any] = [
        unpacked(contents.part(key)) if key in contents.values else "passthrough"
        for key in (f"step{place}" for place in range(len(names)))
    ]
    for step, following in pairwise(step for step in steps if step != "passthrough"):
        if bare_layout(following).feature_names:  # so it was given frames
            step.set_output(transform="pandas")
    check_links(pipeline := kind(list(zip(names, steps, strict=True))))
    return pipeline


KINDS = {"pipeline": Kind(Pipeline, pack_pipeline, unpack_pipeline)}
