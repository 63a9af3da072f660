"""Read genotypes, and leave out what a map cannot use."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from fewparts.core.genotypes import Genotypes, chromosome_key
from fewparts.core.options import option
from fewparts.core.text import count
from fewparts.io._genotypes._chromosomes import not_autosomes
from fewparts.io._genotypes._packed_size import unpacked
from fewparts.io._messages import listing, quoted, worded
from fewparts.io._samples import Request

_PLINK = re.compile(r"(?i)\.(bed|bim|fam)$")
_VCF = re.compile(r"(?i)\.(vcf|vcf\.b?gz|bcf)$")
_OTHER_FORMATS = re.compile(r"(?i)\.(pgen|pvar|psam|ped|bgen)$")
_EIGENSTRAT = re.compile(r"(?i)\.(snp|ind)$")
# Packed, it has a header. As text it is a digit a sample, with 9 for a missing call.
_PACKED_GENO, _TEXT_GENO = re.compile(rb"T?GENO +\d+ +\d+ "), re.compile(rb"[0129]+")
_LEAST_GENO_DIGITS = 8  # in a line, if the file's name does not tell


def holds_genotypes(path: str | os.PathLike[str]) -> bool:
    """Whether it is a file of genotypes, or is what the names of a PLINK set begin with."""
    name = os.fspath(path)
    return _is_plink(name) or any(
        check(name) for check in (_VCF.search, _OTHER_FORMATS.search, _is_eigenstrat)
    )


def genotype_files(path: str | os.PathLike[str]) -> list[str]:
    """All the files that reading `path` opens."""
    name = os.fspath(path)
    if not _is_plink(name):
        return [name]
    suffixes = (
        ("BED", "BIM", "FAM") if name.endswith((".BED", ".BIM", ".FAM")) else ("bed", "bim", "fam")
    )
    return [f"{_PLINK.sub('', name)}.{suffix}" for suffix in suffixes]


def _is_plink(name: str) -> bool:
    return bool(_PLINK.search(name)) or (not Path(name).exists() and Path(f"{name}.bed").is_file())


def _is_eigenstrat(name: str) -> bool:
    """By its contents, as a reader of tables would take each line for one long number."""
    path, start = Path(_EIGENSTRAT.sub(".geno", name)), b""
    with suppress(Exception):  # whatever is wrong with the file, its own reader will say
        if path.is_file():  # a pipe can be read only once
            with unpacked(path) as stream:
                start = stream.read(2**14)
    lines = start.split()
    is_named = bool(re.search(r"(?i)geno(\.gz)?$", path.name))
    return bool(_PACKED_GENO.match(start)) or (
        len(lines) == len(start.strip().splitlines()) > 0
        and (is_named or (len(lines) > 1 and len(lines[0]) >= _LEAST_GENO_DIGITS))
        and all(len(line) == len(lines[0]) for line in lines[:-1])
        and all(map(_TEXT_GENO.fullmatch, lines))
    )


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
        The chromosomes to leave out. By default the sex chromosomes and mitochondria, which are
        known by their names or, if they are numbered, by their lengths and calls.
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
    elif _is_plink(request.given):
        from fewparts.io._genotypes._plink import read_plink

        genotypes, notes = read_plink(genotype_files(request.given), request)
    elif _is_eigenstrat(request.given):
        raise request.error(
            "it holds EIGENSTRAT genotypes, which cannot be read; make a PLINK .bed of them with "
            "EIGENSOFT's convertf and outputformat: PACKEDPED"
        )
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
    keys = {name: chromosome_key(name) for name in dict.fromkeys(chromosomes)}
    skip = partial(option, "skip_chromosomes")
    if wanted is None:
        skipped = not_autosomes(genotypes, keys, is_plink=not _VCF.search(request.given))
    else:
        skipped = set(map(chromosome_key, [wanted] if isinstance(wanted, str | int) else wanted))
        if absent := sorted(skipped - set(keys.values())):
            raise request.error(
                f"it has no chromosome {quoted(absent[0])}; give {skip()} some of {listing(keys)}"
            )
    if not (names := [name for name, key in keys.items() if key in skipped]):
        return genotypes
    is_kept = np.array([keys[name] not in skipped for name in chromosomes])
    if not is_kept.any():
        none = skip(worded([], "none"))
        raise request.error(f"all its variants are on {listing(names)}; to use them, give {none}")
    why = f" (as sex chromosomes or mitochondria; see {skip()})" * (wanted is None)
    notes.append(f"left out {count(int((~is_kept).sum()), 'variant')} on {listing(names)}{why}")
    return genotypes.select(variants=is_kept)
