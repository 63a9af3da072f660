"""AnnData, as in a .h5ad file: the matrix X, and the columns of its table of samples."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array

from fewparts.io._datasets import Attributes
from fewparts.io._encoding import as_words
from fewparts.io._labels import as_text
from fewparts.io._variables import Variable, check_size, checked, sparse_bytes

GROUP_ATTRIBUTES = ("encoding-type", "shape", "h5sparse_format", "h5sparse_shape", "_index")
#: What describes X, or was computed from it.
_SLOTS = frozenset(["layers", "obsm", "obsp", "raw", "uns", "var", "varm", "varp"])


def join_parts(
    variables: list[Variable], groups: Mapping[str, Attributes], path: Path
) -> list[Variable]:
    """One variable for each group that holds a sparse matrix, or a column of a table."""
    found = {v.name: v for v in variables}
    for name, attributes in groups.items():
        kind = as_words(attributes.get("encoding-type", attributes.get("h5sparse_format", "")))
        if kind[:3] in ("csr", "csc"):
            parts = [found.pop(f"{name}/{part}") for part in ("data", "indices", "indptr")]
            shape = tuple(map(int, attributes.get("shape", attributes.get("h5sparse_shape"))))
            load = partial(_sparse, kind, parts, shape, path)
            found[name] = Variable(name, shape, f"sparse {parts[0].dtype}", load)
        elif kind.startswith("nullable"):
            values, mask = found.pop(f"{name}/values"), found.pop(f"{name}/mask")
            found[name] = Variable(name, values.shape, "text", partial(_masked, values, mask))
    for name, codes in list(found.items()):
        folder, _, column = name.rpartition("/")
        if as_words(groups.get(folder, {}).get("encoding-type", "")) == "categorical":
            name, words = folder, f"{folder}/categories"
        else:  # as versions before 0.8 wrote them
            words = f"{folder}/__categories/{column}"
        if codes.name != words and words in found:
            del found[codes.name]
            found[name] = Variable(
                name, codes.shape, "text", partial(_coded, codes, found.pop(words))
            )
    if "_index" not in groups.get("obs", {}):
        return list(found.values())
    # Beside X, the columns are found as labels, ids and groups in any other file are.
    index = f"obs/{as_words(groups['obs']['_index'])}"
    bare = {name: name.removeprefix("obs/") for name in found} | {index: "id"}
    taken = set(found) | ({"id"} if "obs/id" in found else set())
    return [
        replace(v, name=bare[name]) if bare[name] not in taken or name == "obs/id" else v
        for name, v in found.items()
    ]


def slot_names(variables: list[Variable]) -> set[str]:
    """The embeddings, graphs, layers and notes of AnnData, which are not its data."""
    slots = {v.name: set(v.name.split("/")[:-1]) for v in variables}
    if not any({"obsm", "obsp", "var", "varm"} & folders for folders in slots.values()):
        return set()
    return {name for name, folders in slots.items() if folders & _SLOTS}


def _sparse(kind: str, parts: list[Variable], shape: tuple[int, ...], path: Path) -> Any:
    check_size(sparse_bytes(shape) + 4 * sum(math.prod(part.shape) for part in parts), path)
    layout = csr_array if kind.startswith("csr") else csc_array
    return csr_array(checked(layout(tuple(part.load() for part in parts), shape=shape)))


def _masked(values: Variable, mask: Variable) -> np.ndarray:
    return np.where(mask.load(), "", as_text(values.load()))


def _coded(codes: Variable, words: Variable) -> np.ndarray:
    return np.append(as_text(words.load()), "")[codes.load()]  # −1 is missing
