"""Read genotypes, and leave out what a map cannot use."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from fewparts.core.genotypes import Genotypes, Variants
from fewparts.core.text import count
from fewparts.io._messages import listing, quoted
from fewparts.io._samples import Request

_PLINK = re.compile(r"(?i)\.(bed|bim|fam)$")
_VCF = re.compile(r"(?i)\.(vcf|vcf\.b?gz|bcf)$")
_OTHER_FORMATS = re.compile(r"(?i)\.(pgen|pvar|psam|ped|bgen)$")
_NOT_AUTOSOMES = frozenset(["x", "y", "xy", "z", "w", "m", "mt", "par1", "par2"])
_HUMAN_CODES = frozenset(["23", "24", "25", "26"])
_LONGEST_MITOCHONDRION = 20_000


def holds_genotypes(path: str | os.PathLike[str]) -> bool:
    """Whether the name is that of genotypes, or is what the names of a PLINK set begin with."""
    name = os.fspath(path)
    if any(pattern.search(name) for pattern in (_PLINK, _VCF, _OTHER_FORMATS)):
        return True
    return not Path(name).exists() and Path(f"{name}.bed").is_file()


def genotype_files(path: str | os.PathLike[str]) -> list[str]:
    """All the files that reading `path` opens."""
    name = os.fspath(path)
    if _VCF.search(name) or not holds_genotypes(name):
        return [name]
    suffixes = (
        ("BED", "BIM", "FAM") if name.endswith((".BED", ".BIM", ".FAM")) else ("bed", "bim", "fam")
    )
    return [f"{_PLINK.sub('', name)}.{suffix}" for suffix in suffixes]


def read_genotypes(
    path: str | os.PathLike[str],
    *,
    skip_chromosomes: Iterable[str | int] | None = None,
    encoding: str | None = None,
) -> Genotypes:
    """Read a PLINK set (.bed, .bim and .fam), which stays on disk, or a VCF or BCF file.

    Parameters
    ----------
    path
        The file; for PLINK, any of the three or what their names begin with.
    skip_chromosomes
        The chromosomes to leave out. By default the sex chromosomes and mitochondria.
    encoding
        Of the .bim and .fam; detected by default.

    Raises
    ------
    InputError
        For anything wrong with the files.
    """
    request = Request(os.fspath(path), encoding=encoding)
    if _VCF.search(request.given):
        from fewparts.io._genotypes._vcf import read_vcf

        genotypes, notes = read_vcf(request)
    elif holds_genotypes(request.given) and not _OTHER_FORMATS.search(request.given):
        from fewparts.io._genotypes._plink import read_plink

        genotypes, notes = read_plink(genotype_files(request.given), request), []
    else:
        raise request.error(
            "genotypes are read from .bed, .vcf, .vcf.gz or .bcf files; plink2 --make-bed converts "
            "other forms"
        )
    genotypes = _with_distinct_ids(genotypes, notes)
    genotypes = _without_chromosomes(genotypes, skip_chromosomes, notes, request)
    n_samples, n_variants = genotypes.shape
    n_chromosomes = len(set(genotypes.variants.chromosomes.tolist()))
    sizes = f"{count(n_samples, 'sample')}, {count(n_variants, 'variant')}"
    parts = [f"{sizes} on {count(n_chromosomes, 'chromosome')}", *notes]
    return replace(genotypes, summary=f"{request.given}: {'; '.join(parts)}")


def _with_distinct_ids(genotypes: Genotypes, notes: list[str]) -> Genotypes:
    uses = Counter(genotypes.ids.tolist())
    if not (n_repeats := sum(n for n in uses.values() if n > 1)):
        return genotypes
    pairs = zip(genotypes.families.tolist(), genotypes.ids.tolist(), strict=True)
    ids = [f"{family}:{name}" if uses[name] > 1 else name for family, name in pairs]
    notes.append(f"{n_repeats} samples share their id, and are called family:id")
    return replace(genotypes, ids=np.array(ids))


def _without_chromosomes(
    genotypes: Genotypes, wanted: Iterable[str | int] | None, notes: list[str], request: Request
) -> Genotypes:
    chromosomes = genotypes.variants.chromosomes.tolist()
    keys = {name: _key(name) for name in dict.fromkeys(chromosomes)}
    if wanted is None:
        is_human = _has_human_codes(genotypes.variants, keys)
        skipped = _NOT_AUTOSOMES | (_HUMAN_CODES if is_human else set())
    else:
        skipped = frozenset(map(_key, [wanted] if isinstance(wanted, str | int) else wanted))
        if absent := sorted(skipped - set(keys.values())):
            raise request.error(
                f"it has no chromosome {quoted(absent[0])}; give --skip-chromosomes some of "
                f"{listing(keys)}"
            )
    if not (names := [name for name, key in keys.items() if key in skipped]):
        return genotypes
    is_kept = np.array([keys[name] not in skipped for name in chromosomes])
    if not is_kept.any():
        raise request.error(
            f"all its variants are on {listing(names)}; to use them, give --skip-chromosomes none"
        )
    why = " (as sex chromosomes or mitochondria; see --skip-chromosomes)" * (wanted is None)
    notes.append(f"left out {count(int((~is_kept).sum()), 'variant')} on {listing(names)}{why}")
    return genotypes.select(variants=is_kept)


def _key(name: str | int) -> str:
    return str(name).strip().lower().removeprefix("chr")


def _has_human_codes(variants: Variants, keys: dict[str, str]) -> bool:
    """Whether 23 to 26 may stand for X, Y, XY and MT.

    In doubt they do: a map loses little with a few autosomes, but gains an axis of sex with X.
    """
    names = set(keys.values())
    if names.isdisjoint(_HUMAN_CODES) or not names.isdisjoint(_NOT_AUTOSOMES):
        return False
    if any(name.isdecimal() and len(name) < 4 and int(name) > 26 for name in names):
        return False
    if any(keys[name] in _HUMAN_CODES and not name.isdecimal() for name in keys):  # "chr23"
        return not names & {"24", "25", "26"}
    on_last = variants.positions[variants.chromosomes == "26"]
    is_dbsnp = np.mean([name.startswith("rs") for name in variants.ids.tolist()]) > 0.5
    return bool(is_dbsnp or on_last.max(initial=0) <= _LONGEST_MITOCHONDRION)
