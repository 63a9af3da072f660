"""The EMPR family's decompositions as plain values and arrays. These names are the file format."""

import math
from typing import Any

import numpy as np

from fewparts.core.checks import check_choice, check_number
from fewparts.multiway import check_axes
from fewparts.multiway.products import (
    SUPPORT_KINDS,
    EMPRDecomposition,
    RMADDecomposition,
    SmallScaleDecomposition,
    check_block,
    constant_block_supports,
    gridded_shape,
    subsets,
)
from fewparts.store._archive import Contents, Kind


def _component_name(axes: tuple[int, ...]) -> str:
    return "component" + "".join(f"_{axis}" for axis in axes)


def _pack_expansion(parts: Any, contents: Contents) -> None:
    contents.values |= {
        "shape": parts.shape,
        "order": parts.order,
        "support_kind": parts.support_kind,
    }
    contents.put_errors(parts)
    contents.put(shares=np.array(list(parts.shares.values())))
    contents.put(**{_component_name(axes): array for axes, array in parts.components.items()})
    contents.put(**{f"weights_{axis}": vector for axis, vector in enumerate(parts.weights)})
    if parts.support_kind != "constant":
        contents.put(**{f"support_{axis}": array for axis, array in enumerate(parts.supports)})


def _unpack_expansion(contents: Contents, most_order: int) -> dict[str, Any]:
    """All fields but the components and supports, whose shapes depend on the kind."""
    values, shape = contents.values, contents.shape("shape")
    check_choice(values["support_kind"], "support_kind", (*SUPPORT_KINDS, "given"))
    check_number(values["order"], "order", least=0, below=most_order + 1)
    # Counted before they are listed, as a few bytes could declare 2**64 components.
    contents.array("shares", sum(math.comb(len(shape), k) for k in range(values["order"] + 1)))
    keys = subsets(range(len(shape)), range(values["order"] + 1))
    return {
        "shape": shape,
        "shares": dict(zip(keys, contents.floats("shares", len(keys)).tolist(), strict=True)),
        "weights": tuple(contents.floats(f"weights_{axis}", n) for axis, n in enumerate(shape)),
        "support_kind": values["support_kind"],
        **contents.errors(),
    }


def pack_empr(parts: EMPRDecomposition, contents: Contents) -> None:
    _pack_expansion(parts, contents)
    contents.values |= {"reduction": parts.reduction, "notes": parts.notes}
    contents.values["remaining_share"] = parts.remaining_share


def unpack_empr(decomposition: type[EMPRDecomposition], contents: Contents) -> Any:
    fields = _unpack_expansion(contents, most_order=len(contents.values["shape"]))
    shape, reduction = fields["shape"], contents.values["reduction"]
    components = {}
    for axes in fields["shares"]:
        lengths = [shape[axis] for axis in axes]
        components[axes] = contents.floats(_component_name(axes), *lengths or [1]).reshape(lengths)
    is_constant = fields["support_kind"] == "constant"
    remaining = contents.values["remaining_share"]
    check_number(remaining, "remaining_share", least=0)
    return decomposition(
        **fields,
        remaining_share=remaining,
        components=components,
        supports=tuple(
            np.ones(n) if is_constant else contents.floats(f"support_{axis}", n)
            for axis, n in enumerate(shape)
        ),
        reduction=None if reduction is None else check_axes(reduction, len(shape), "reduction"),
        notes=tuple(map(str, contents.values["notes"])),
    )


def pack_small_scale(parts: SmallScaleDecomposition, contents: Contents) -> None:
    _pack_expansion(parts, contents)
    contents.values["block"] = parts.block


def unpack_small_scale(decomposition: type[SmallScaleDecomposition], contents: Contents) -> Any:
    fields = _unpack_expansion(contents, most_order=1)
    shape = fields["shape"]
    block = check_block(contents.values["block"], shape)

    def gridded(name: str, axes: tuple[int, ...]) -> np.ndarray:
        return contents.floats(name, *gridded_shape(shape, block, axes))

    if fields["support_kind"] == "constant":
        supports = constant_block_supports(shape, block)
    else:
        supports = tuple(gridded(f"support_{axis}", (axis,)) for axis in range(len(shape)))
    components = {axes: gridded(_component_name(axes), axes) for axes in fields["shares"]}
    return decomposition(**fields, block=block, components=components, supports=supports)


def pack_rmad(split: RMADDecomposition, contents: Contents) -> None:
    contents.values |= {"shape": split.shape, "row_axes": split.row_axes}
    contents.put_errors(split)
    contents.put(left=split.left, right=split.right, shares=split.shares)


def unpack_rmad(decomposition: type[RMADDecomposition], contents: Contents) -> Any:
    values, shares = contents.values, contents.floats("shares", None)
    rows = check_axes(values["row_axes"], len(values["shape"]), "row_axes")
    others = [length for axis, length in enumerate(values["shape"]) if axis not in rows]
    return decomposition(
        left=contents.floats("left", len(shares), *(values["shape"][axis] for axis in rows)),
        right=contents.floats("right", len(shares), *others),
        row_axes=rows,
        shares=shares,
        **contents.errors(),
    )


KINDS = {
    "empr": Kind(EMPRDecomposition, pack_empr, unpack_empr),
    "small_scale_empr": Kind(SmallScaleDecomposition, pack_small_scale, unpack_small_scale),
    "rmad": Kind(RMADDecomposition, pack_rmad, unpack_rmad),
}
