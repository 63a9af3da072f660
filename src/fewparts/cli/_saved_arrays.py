"""Loading and describing saved decompositions, compressed arrays and image indexes."""

from pathlib import Path
from typing import Any

from fewparts.core.errors import InputError
from fewparts.core.text import dimensions

Description = tuple[dict[str, Any], list[str]]
_SETTINGS = ("order", "rank", "block", "row_axes", "support_kind")


def load_made_by(command: str, path: str, attribute: str) -> Any:
    """What `path` holds, which must have `attribute` as the files of that command do."""
    from fewparts.store import load, looks_saved

    remedy = f"make one with fewparts {command}"
    if Path(path).is_file() and not looks_saved(path):
        raise InputError(f"{path}: this is not a saved fewparts file; {remedy}.")
    saved = load(path)
    if not hasattr(saved, attribute):
        raise InputError(
            f"{path}: this is another kind of saved file ({type(saved).__name__}); {remedy}."
        )
    return saved


def is_array_or_index(saved: Any) -> bool:
    return hasattr(saved, "to_array") or hasattr(saved, "search")


def describe_saved(saved: Any, path: str) -> Description:
    """Facts for JSON, and lines for a reader."""
    if hasattr(saved, "search"):
        return _describe_index(saved)
    if hasattr(saved, "tiles"):
        return _describe_compressed(saved, Path(path))
    return _describe_decomposition(saved)


def _describe_compressed(array: Any, file: Path) -> Description:
    n_bytes = file.stat().st_size if file.is_file() else 0
    n_bytes = n_bytes if 0 < n_bytes <= array.n_bytes else array.n_bytes  # a stream has no size
    names = ("method", "shape", "n_values", "relative_error", "centred_error", "max_error")
    facts = {name: getattr(array, name) for name in (*names, "array_bytes", "is_lossless")}
    facts["notes"] = array.notes_at(array.array_bytes / n_bytes)
    facts |= {"dtype": array.dtype.name, "n_bytes": n_bytes, "ratio": array.array_bytes / n_bytes}
    how = "stored exactly" if array.is_lossless else f"compressed by {array.method}"
    return facts, [
        f"{dimensions(array.shape)} {array.dtype.name}, {how}",
        f"Size: {n_bytes:,} bytes for {array.array_bytes:,}, a ratio of {facts['ratio']:,.2f}",
        f"Error: {_percent(array.relative_error)} of the array, {_percent(array.centred_error)} "
        f"of the centred array; at most {array.max_error:.4g} in one entry",
    ]


def _describe_decomposition(found: Any) -> Description:
    settings = {name: getattr(found, name) for name in _SETTINGS if hasattr(found, name)}
    figures = {name: getattr(found, name) for name in ("shape", "n_values", "relative_error")}
    shown = ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in settings.items())
    return {"method": type(found).__name__} | settings | figures, [
        f"{type(found).__name__} of a {dimensions(found.shape)} array: {shown}",
        f"{found.n_values:,} stored values; error {_percent(found.relative_error)}",
    ]


def _describe_index(index: Any) -> Description:
    n_images, shape = len(index.names_), index.image_shape_
    facts = {
        "method": type(index).__name__,
        "basis": index.basis,
        "n_components": index.n_components_,
        "n_images": n_images,
        "image_shape": shape,
    }
    return facts, [
        f"Index of {n_images:,} image{'s' * (n_images > 1)} of {'x'.join(map(str, shape[::-1]))} "
        f"pixels, on {index.n_components_} {index.basis} components"
    ]


def _percent(share: float) -> str:
    return f"{100 * share:.4g}%"
