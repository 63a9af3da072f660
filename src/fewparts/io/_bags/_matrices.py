"""Choose the features of bags that come as one bare matrix each."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from fewparts.core.text import dimensions
from fewparts.io._arrays import float_features
from fewparts.io._bags._assemble import empty_bag
from fewparts.io._columns import Columns
from fewparts.io._messages import quoted
from fewparts.io._samples import Request


def as_instances(array: Any, name: str, request: Request) -> Any:
    """A bag's array with a row for each instance."""
    if 0 in array.shape:
        raise request.error(empty_bag(name))
    if array.ndim == 1 or (array.ndim == 3 and array.shape[0] == 1):  # one instance; a batch of 1
        array = array.reshape(-1, array.shape[-1])
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise request.error(
            f"bag {quoted(name)} is {dimensions(array.shape)} {array.dtype.name}; "
            "save it as a matrix of real numbers with a row for each instance"
        )
    return array


def bare_columns(width: int, request: Request) -> Columns:
    columns = Columns(width)
    without_roles = replace(request, bag=None, label=None, id=None, group=None)
    columns.assign(replace(without_roles, needs_labels=False, wants="one bag"))
    return columns


def features_of(matrix: Any, columns: Columns, name: str, request: Request) -> Any:
    if not isinstance(matrix, np.ndarray):
        matrix = csr_array(matrix)
    return float_features(matrix, columns, f"bag {quoted(name)}", replace(request, wants="bags"))
