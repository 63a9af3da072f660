"""Find the training data's features in new data: by their axis, their names or their places."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fewparts.core.checks import as_dense
from fewparts.core.options import option, worded
from fewparts.core.text import count, fold, listing, quoted
from fewparts.io._blocks import Blocks
from fewparts.io._data import Layout
from fewparts.io._rows import Rows
from fewparts.io._source import Source
from fewparts.io.schema._names import as_axis, axis_values, names_an_id, wavelengths

if TYPE_CHECKING:
    from fewparts.io.schema._columns import Columns

_WIDEST_GAP = 5  # in steps of the original axis


class Matching(NamedTuple):
    features: list[int]
    change: Callable[[Any], Any] | None = None  # that makes the original features of them
    notes: Sequence[str] = ()


def match_by_name(rows: Rows, free: list[int], like: Layout, source: Source) -> Matching | None:
    """None if either side has neither names nor an axis."""
    names, wanted = rows.names or (), like.feature_names or ()
    own = axis_values(names) if not rows.axis else np.array(rows.axis, float)
    if len(own) and (axis := like.axis or wavelengths(wanted)):
        on_axis = [j for j in free if not np.isnan(own[j])]
        is_axis = as_axis(own[on_axis].tolist()) or as_axis(np.unique(own[on_axis]).tolist())
        if is_axis and (rows.axis or len(on_axis) > 4):
            return _onto_axis(on_axis, own[on_axis], np.array(axis), source)
    if not (names and wanted):
        return None
    # Case tells columns apart only where the training table relied on it.
    key = fold if len(set(map(fold, wanted))) == len(set(wanted)) else str
    available = defaultdict(list)
    for j in free:
        available[key(names[j])].append(j)
    found = [(available[key(name)] or [-1]).pop(0) for name in wanted]
    if missing := [quoted(name) for name, j in zip(wanted, found, strict=True) if j < 0]:
        decoded = "".join(f". It was {x}" for x in rows.notes if x.startswith("decoded"))
        raise source.error(
            f"it lacks {count(len(missing), 'column')} of the original data, {listing(missing)}; "
            f"add or rename them{decoded}"
        )
    if repeated := [name for name in wanted if available[key(name)]]:
        remedy = worded("name one with {}", "{} one").format(option("drop"))
        raise source.error(f"several columns are named {quoted(repeated[0])}; {remedy}")
    return Matching(found)


def _onto_axis(columns: list[int], own: np.ndarray, axis: np.ndarray, source: Source) -> Matching:
    low, high, weights = neighbours(own, axis, "the model's", source)
    if not weights.any():
        is_same = len(own) == len(axis) and (np.diff(low) > 0).all()
        note = f"its axis ({described_axis(own)}) holds the model's, so no value is interpolated"
        return Matching(np.take(columns, low).tolist(), None, [] if is_same else [note])
    note = f"interpolated from its axis ({described_axis(own)}) onto the model's ({described_axis(axis)})"
    return Matching(columns, lambda X: interpolated(as_dense(X), low, high, weights), [note])


def described_axis(axis: np.ndarray) -> str:
    return f"{len(axis)} points from {axis[0]:g} to {axis[-1]:g}"


def neighbours(
    own: np.ndarray, axis: np.ndarray, whose: str, source: Source
) -> tuple[np.ndarray, ...]:
    """For each point of `axis`: the places in `own` on its two sides, and the second's weight."""
    order, spacing = np.argsort(own, kind="stable"), np.abs(np.diff(axis))
    points, step = own[order], np.fmin(np.r_[np.nan, spacing], np.r_[spacing, np.nan])
    high = np.searchsorted(points, axis - 1e-3 * step).clip(0, len(points) - 1)
    # A point that is there, but for rounding, or lies just beyond an end, has one neighbour.
    is_single = (points[high] <= axis + 1e-3 * step) | (high == 0)
    low = np.where(is_single, high, high - 1)
    gap = points[high] - points[low]
    is_bare = (gap > _WIDEST_GAP * step * 1.01) | (
        is_single & (np.abs(points[high] - axis) > 0.99 * step)
    )
    if is_bare.any():
        raise source.error(
            f"its axis ({described_axis(own)}) does not cover {whose} ({described_axis(axis)}): "
            f"it has no points near {listing((f'{x:g}' for x in axis[is_bare]), 5)}; measure the "
            f"same range in the same unit, or train on a part of it with {option('columns')}"
        )
    return (
        order[low],
        order[high],
        np.where(is_single, 0, axis - points[low]) / np.where(is_single, 1, gap),
    )


def interpolated(
    X: np.ndarray, low: np.ndarray, high: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    below = X.take(low, axis=-1)
    return below + (X.take(high, axis=-1) - below) * weights.astype(X.dtype)


def match_by_place(
    columns: "Columns", features: list[int], free: list[int], like: Layout
) -> list[int]:
    """Among the `free` columns, of which the `features` would be those of training data."""
    rows, roles, names = columns.rows, columns.roles, columns.rows.names
    if len(features) == like.n_features and (names or rows.index is None):
        return features
    # Training data without names had nothing left out for its name.
    doubted = [j for j in columns.reasons if names and not names_an_id(names[j])]
    original = sorted(set(range(like.n_columns)).difference(like.other_columns))
    label_fits = "label" in roles and roles["label"] == like.label_column
    if doubted and len(features) + len(doubted) == like.n_features:
        features = sorted([*features, *doubted])
    elif len(free) == like.n_features and not names:
        features = free
    elif like.is_bags and len(features) == like.n_columns != rows.width:
        # The training bags were bare matrices, so their columns count from the first feature.
        features = [features[k] for k in original]
    elif rows.width == like.n_columns and set(original) <= set(free if label_fits else features):
        features = original
        for role in ("bag", "label", "id", "group"):
            if (j := getattr(like, f"{role}_column")) in free and roles.get(role) in (
                None,
                *features,
            ):
                roles[role] = j
    if len(features) != like.n_features:
        options = listing(map(option, ["bag"] * like.is_bags + ["label", "id"]))
        full = f" in {like.n_columns} columns" if like.other_columns else ""
        raise rows.source.error(
            f"it has {count(len(features), 'feature column')} but the original data had "
            f"{count(like.n_features, 'feature')}{full}; give the same columns, or name "
            f"extra ones with {options} or {option('drop')}"
        )
    if roles.get("id") in features:  # it only happened to count the rows
        del roles["id"]
    return features


def from_first_index(rows: Rows, like: Layout | None) -> Rows:
    """svmlight's features count from 0 or 1, and its zeros are not written, so its width may vary."""
    X, first = rows.values.whole(), rows.form["first_index"]
    width = max(X.shape[1] - first, like.n_features if like else 0)
    if like and like.first_index is not None:
        if first < like.first_index:
            raise rows.source.error(
                "its features count from 0, the original data's from 1; renumber them"
            )
        first, width = like.first_index, like.n_columns
    notes = [f"{rows.notes[0]}, features from {first}"]
    if n_beyond := len(np.unique(X.indices[X.indices >= first + width])):
        notes.append(f"ignored {count(n_beyond, 'feature')} beyond the original data's")
    X.resize((X.shape[0], first + width))
    return replace(rows, values=Blocks.of(X[:, first:]), notes=notes, form={"first_index": first})
