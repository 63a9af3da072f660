"""What the readers of samples and bags return."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from types import UnionType
from typing import Any, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from fewparts.core.errors import InputError


class NoLabels(InputError):
    """Nothing in the data is named as its label, so it may be meant to have none."""


@dataclass(frozen=True)
class Layout:
    """How training data was read, so that new data can be read the same way.

    Positions count from 0 and serve files without a header; names serve the others.
    """

    n_features: int
    feature_names: tuple[str, ...] | None = None
    image_shape: tuple[int, ...] | None = None  # (height, width[, 3]), flattened row by row
    resized: bool = False
    byte_scale: bool = False  # pixels run from 0 to 255, as those read from image files do
    matlab_rows: bool = False  # flat MATLAB samples, whose pixels may run down the columns
    samples_in_columns: bool = False
    text_labels: bool = False
    label_name: str | None = None
    id_name: str | None = None
    group_name: str | None = None
    label_column: int | None = None
    id_column: int | None = None
    group_column: int | None = None
    other_columns: tuple[int, ...] = ()  # every column that is no feature, those with a role too
    is_bags: bool = False
    bag_name: str | None = None
    bag_column: int | None = None
    other_names: tuple[str, ...] = ()  # of the other columns of bags, or dropped ones of samples
    positive_if_any: bool = False
    variable_name: str | None = None  # what held the instances in each bag's own file
    first_index: int | None = None  # 0 or 1, if the data was svmlight
    kept_columns: tuple[int, ...] = ()  # features on request
    classes: tuple[str, ...] = ()  # if they are text, so that new labels can be spelled alike
    exact_names: bool = False
    nominals: tuple[str, ...] = ()  # "attribute=value", in the order of each attribute's codes
    has_amounts: bool = False  # the labels are measurements, as float64, and no classes
    axis: tuple[float, ...] = ()  # the features' wavelengths or the like, if they are known

    @property
    def n_columns(self) -> int:
        """The full width of the training table."""
        return self.n_features + len(self.other_columns)

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON values."""
        return {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Layout":
        """Undo `to_dict`; raise TypeError or ValueError for what it cannot have written."""
        if not isinstance(fields, Mapping):
            raise TypeError("a layout must be a mapping")
        values: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in fields.items()
        }
        layout = cls(**values)
        for name, hint in get_type_hints(cls).items():
            if not _has_type(getattr(layout, name), hint):
                raise TypeError(f"the layout's {name} has the wrong type")
        if not layout._is_consistent():
            raise ValueError("the layout's sizes and positions contradict each other")
        return layout

    def _is_consistent(self) -> bool:
        names, shape, others = self.feature_names, self.image_shape, self.other_columns
        roles = {self.bag_column, self.label_column, self.id_column, self.group_column}
        return (
            self.n_features > 0
            and (names is None or len(names) == self.n_features)
            and len(self.axis) in (0, self.n_features)
            and all(map(math.isfinite, self.axis))
            and (shape is None or (len(shape) > 1 and min(shape) > 0))
            and (shape is None or math.prod(shape) == self.n_features)
            and len({j for j in others if 0 <= j < self.n_columns}) == len(others)
            and roles <= {None, *others}
            and self.first_index in (None, 0, 1)
        )


def _has_type(value: object, hint: Any) -> bool:
    if get_origin(hint) is UnionType:
        return any(_has_type(value, option) for option in get_args(hint))
    if get_origin(hint) is tuple:
        return isinstance(value, tuple) and all(type(item) is get_args(hint)[0] for item in value)
    return type(value) is hint


@dataclass(frozen=True)
class Data:
    """What samples and bags have in common."""

    X: Any  # a C-ordered float32 or float64 array, or a csr_array; NaN is a missing value
    y: np.ndarray | None
    ids: np.ndarray
    groups: np.ndarray | None
    layout: Layout
    name: str  # the path as given, "DataFrame" or "array"
    counts: str  # such as "40 samples, 10 features, 2 classes"
    notes: tuple[str, ...]  # on how it was read
    like: Layout | None  # what it was read to match
    aside: dict[str, np.ndarray]  # texts, by the name asked for

    @property
    def summary(self) -> str:
        """One line on how the input was read."""
        return f"{self.name}: {'; '.join([self.counts, *self.notes])}"

    def __repr__(self) -> str:
        return f"<{type(self).__name__} from {self.summary}>"


@dataclass(frozen=True, repr=False)
class Samples(Data):
    """Samples as rows, with what the file says about them."""

    words: tuple[str, ...] = ()  # the columns that were left out for standing among wavelengths
    table: Any = None  # the `SampleTable` that was joined, for these samples


class Places(NamedTuple):
    """Where the instances of a bag lie."""

    coordinates: np.ndarray | None = None  # x and y; NaN for those of a file that has none
    files: np.ndarray | None = None  # each one's file or slide, if the bag may join several


@dataclass(frozen=True, repr=False)
class Bags(Data):
    """Sets of instances, in order of first appearance, with what the file says about them."""

    X: list[Any]  # a matrix for each bag
    instance_ids: list[np.ndarray]  # for each bag, texts by which to find its instances
    places: list[Places]


Either = TypeVar("Either", Samples, Bags, Samples | Bags)


def taken(data: Either, rows: Any) -> Either:
    """These samples or bags of `data`."""
    fields = {"X": data.X, "y": data.y, "ids": data.ids, "groups": data.groups}
    if isinstance(data, Bags):
        fields |= {"instance_ids": data.instance_ids, "places": data.places}
    places = np.arange(len(data.ids))[rows]
    parts: dict[str, Any] = {
        name: [values[i] for i in places] if isinstance(values, list) else values[rows]
        for name, values in fields.items()
        if values is not None
    }
    parts["aside"] = {name: texts[rows] for name, texts in data.aside.items()}
    if isinstance(data, Samples):
        parts["table"] = None
    return replace(data, **parts)
