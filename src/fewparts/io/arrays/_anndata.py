"""AnnData, as in a .h5ad file: the matrix X, and the columns of its table of samples."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array

from fewparts.io._cells import as_text
from fewparts.io.arrays._encoding import as_words
from fewparts.io.arrays._variable import Attributes, Variable, check_size, checked, sparse_bytes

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
    slots = {name: set(name.split("/")[:-1]) for name in found}
    if any({"obsm", "obsp", "var", "varm"} & folders for folders in slots.values()):
        found |= {x: replace(found[x], is_auxiliary=True) for x in found if slots[x] & _SLOTS}
    indexes = {
        x: f"{x}/{as_words(each['_index'])}" for x, each in groups.items() if "_index" in each
    }
    if "obs" not in indexes:
        return list(found.values())
    # Beside X, the columns are found as labels, ids and groups in any other file are.
    bare = {name: name.removeprefix("obs/") for name in found if name.startswith("obs/")}
    bare |= {} if "obs/id" in found else {indexes["obs"]: "id"}
    obs = [replace(found.pop(name), name=name if x in found else x) for name, x in bare.items()]
    for name, matrix in found.items():
        if matrix.folder in ("", "layers", "raw", "obsm"):
            genes = (
                "" if matrix.folder == "obsm" else "raw/var" if matrix.folder == "raw" else "var"
            )
            found[name] = replace(matrix, beside=obs, names=found.get(indexes.get(genes, "")))
    return [*found.values(), *obs]


def _sparse(kind: str, parts: list[Variable], shape: tuple[int, ...], path: Path) -> Any:
    check_size(sparse_bytes(shape) + 4 * sum(math.prod(part.shape) for part in parts), path)
    layout = csr_array if kind.startswith("csr") else csc_array
    return csr_array(checked(layout(tuple(part.load() for part in parts), shape=shape)))


def _masked(values: Variable, mask: Variable) -> np.ndarray:
    return np.where(mask.load(), "", as_text(values.load()))


def _coded(codes: Variable, words: Variable) -> np.ndarray:
    return np.append(as_text(words.load()), "")[codes.load()]  # −1 is missing
