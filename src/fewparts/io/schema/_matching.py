"""Find the training data's features in new data: by their axis, their names or their places."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from fewparts.core.options import option, worded
from fewparts.core.text import count, fold, listing, quoted
from fewparts.io._blocks import Blocks
from fewparts.io._data import Layout
from fewparts.io._rows import Rows
from fewparts.io.schema._axes import (
    Interpolation,
    as_axis,
    axis_values,
    described_axis,
    wavelengths,
)
from fewparts.io.schema._columns import ROLES, Columns
from fewparts.io.schema._names import Means


def match_by_name(columns: Columns, free: list[int], like: Layout) -> bool:
    """Set the features, unless either side has neither names nor an axis."""
    rows, names, wanted = columns.rows, columns.rows.names or (), like.feature_names or ()
    if (names or rows.axis) and (axis := like.axis or wavelengths(wanted)):
        points = np.array(rows.axis, float) if rows.axis else axis_values(names)
        on_axis = [j for j in free if not np.isnan(points[j])]
        if as_axis(np.unique(points[on_axis]).tolist()):
            _match_axes(columns, on_axis, points[on_axis], np.array(axis))
            return True
    if not (names and wanted):
        return False
    # Case tells columns apart only where the training table relied on it.
    key = fold if len(set(map(fold, wanted))) == len(set(wanted)) else str
    available = defaultdict(list)
    for j in free:
        available[key(names[j])].append(j)
    columns.features = [(available[key(name)] or [-1]).pop(0) for name in wanted]
    if missing := [quoted(x) for x, j in zip(wanted, columns.features, strict=True) if j < 0]:
        decoded = "".join(f". It was {x}" for x in rows.notes if x.startswith("decoded"))
        raise rows.source.error(
            f"it lacks {count(len(missing), 'column')} of the original data, {listing(missing)}; "
            f"add or rename them{decoded}"
        )
    if repeated := [name for name in wanted if available[key(name)]]:
        remedy = worded("name one with {}", "{} one").format(option("drop"))
        raise rows.source.error(f"several columns are named {quoted(repeated[0])}; {remedy}")
    return True


def _match_axes(columns: Columns, on_axis: list[int], own: np.ndarray, axis: np.ndarray) -> None:
    found = Interpolation(own, axis, "the model's", columns.request)
    its = f"its axis ({described_axis(own)})"
    if not np.allclose(own[found.low], axis, rtol=1e-6):
        columns.features, columns.interpolation = on_axis, found
        columns.remarks += [f"interpolated from {its} onto the model's ({described_axis(axis)})"]
        return
    columns.features = np.take(on_axis, found.low).tolist()
    if columns.features != on_axis:
        columns.remarks += [f"{its} holds the model's points, so no value is interpolated"]


def match_by_place(columns: Columns, free: list[int], like: Layout) -> None:
    """Revise the features, which are as yet those that training data would have."""
    rows, roles, names, features = columns.rows, columns.roles, columns.rows.names, columns.features
    if len(features) == like.n_features and (names or rows.index is None):
        return
    # Training data without names had nothing left out for its name.
    doubted = [j for j in columns.reasons if names and not columns.means(j, Means.ID | Means.INDEX)]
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
        features, places = original, {role: getattr(like, f"{role}_column") for role in ROLES}
        open_roles = [role for role in ROLES if roles.get(role) in (None, *features)]
        roles |= {role: places[role] for role in open_roles if places[role] in free}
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
    columns.features = features


def from_first_index(rows: Rows, like: Layout | None) -> Rows:
    """svmlight's features count from 0 or 1, and its zeros are not written, so widths vary."""
    X, first = rows.values.whole(), rows.form["first_index"]
    width = max(X.shape[1] - first, like.n_features if like else 0)
    if like and like.first_index is not None:
        if first < like.first_index:
            raise rows.source.error("its features count from 0, the model's from 1; renumber them")
        first, width = like.first_index, like.n_columns
    notes = [f"{rows.notes[0]}, features from {first}"]
    if n_beyond := len(np.unique(X.indices[X.indices >= first + width])):
        notes.append(f"ignored {count(n_beyond, 'feature')} beyond the original data's")
    X.resize((X.shape[0], first + width))
    return replace(rows, values=Blocks.of(X[:, first:]), notes=notes, form={"first_index": first})
