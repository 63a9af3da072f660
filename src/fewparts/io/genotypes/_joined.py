"""Files of the same samples, such as one for each chromosome, as one set of genotypes."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from fewparts.core.genotypes import Genotypes, chromosome_key
from fewparts.core.text import count, listing, quoted
from fewparts.io._source import Source


def joined(parts: Sequence[Genotypes], sources: Sequence[Source]) -> Genotypes:
    """In memory, with the samples in the first file's order."""
    first, name = parts[0], sources[0].given
    parts = [
        _in_order(part, first, source, name) for part, source in zip(parts, sources, strict=True)
    ]
    seen: dict[tuple[Any, ...], str] = {}
    for part, source in zip(parts, sources, strict=True):
        sites = part.variants
        own = {
            *zip(
                map(chromosome_key, sites.chromosomes),
                sites.positions.tolist(),
                sites.ids,
                strict=True,
            )
        }
        if 2 * len(shared := own & seen.keys()) > len(own):
            raise source.error(f"its variants are in {seen[shared.pop()]} too; give each once")
        seen |= dict.fromkeys(own, source.given)
    ends = np.cumsum([len(part.rows) for part in parts])
    calls = np.empty((ends[-1], first.calls.shape[1]), np.uint8)
    for part, own_calls in zip(parts, np.split(calls, ends[:-1]), strict=True):
        own_calls[:] = part.calls[part.rows]
    variants, blocks = [x.variants for x in parts], [x.blocks for x in parts if x.blocks]
    whole = {"variants": _stacked(variants), "blocks": _stacked(blocks) if blocks else None}
    return replace(first, calls=calls, rows=np.arange(len(calls)), **whole)


def _stacked(parts: list[Any]) -> Any:
    names = [each.name for each in fields(parts[0])]
    return type(parts[0])(*(np.concatenate([getattr(x, name) for x in parts]) for name in names))


def _in_order(part: Genotypes, first: Genotypes, source: Source, name: str) -> Genotypes:
    own, wanted = part.ids.tolist(), first.ids.tolist()
    if own == wanted:
        return part
    if sorted(own) == sorted(wanted):
        return part.select(samples=np.argsort(part.ids)[np.argsort(np.argsort(first.ids))])
    differences = {"lacks": set(wanted) - set(own), "adds": set(own) - set(wanted)}
    words = [
        f"{verb} {count(len(ids), 'sample')} ({listing(map(quoted, sorted(ids)), 5)})"
        for verb, ids in differences.items()
        if ids
    ]
    raise source.error(
        f"against {name}, it {' and '.join(words) or 'repeats a sample'}; the files must hold the "
        "same samples, and different variants"
    )
