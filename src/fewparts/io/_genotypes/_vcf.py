"""VCF and BCF through cyvcf2, packed to two bits a call as they are read."""

import gzip
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from fewparts.core.genotypes import MISSING_CODE, Genotypes, Variants, pack
from fewparts.core.text import count
from fewparts.io._genotypes._packed_size import check_gzip
from fewparts.io._messages import decoding
from fewparts.io._samples import Request

_CODE_OF_TYPE = np.array([3, 2, 0, 1], np.uint8)  # 0, 1 or 2 ALT alleles; unknown
_BLOCK_CALLS = 2**22


def read_vcf(request: Request) -> tuple[Genotypes, list[str]]:
    if not request.path.is_file():
        raise request.error("there is no such file; check the path")
    try:
        import cyvcf2
    except ImportError:
        raise request.error("VCF files need an extra; run pip install 'fewparts[vcf]'") from None
    cyvcf2.cyvcf2.set_htslib_log_level(0)  # it warns of each contig that the header lacks
    with decoding(request.given, "VCF file"):
        _check_contents(request)
        # In full, so that htslib cannot take the name for an address.
        reader = cyvcf2.VCF(str(request.path.resolve()), gts012=True, strict_gt=True)
        try:
            if not (ids := list(reader.samples)):
                raise request.error("it lists sites but no samples; give a VCF with genotypes")
            calls, sites, left_out = _read_sites(reader, len(ids), request)
        finally:
            reader.close()
    notes = [f"left out {count(n, 'site')} {why}" for why, n in left_out.items()]
    if not sites:
        raise request.error("; ".join(["it has no sites with two alleles and GT calls", *notes]))
    names, chromosomes, positions, counted, other = np.array(sites, object).T
    variants = Variants(names, chromosomes, positions.astype(np.int64), counted, other)
    samples = np.array(ids)
    return Genotypes(
        np.concatenate(calls), np.arange(len(sites)), variants, samples, samples
    ), notes


def _check_contents(request: Request) -> None:
    """htslib goes by a file's contents, and opens other formats too."""
    with request.path.open("rb") as file:
        is_packed = file.read(2) == b"\x1f\x8b"
    with gzip.open(request.path) if is_packed else request.path.open("rb") as stream:
        start = stream.read(32)
    if start.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):
        raise request.error("a VCF cannot have a byte-order mark; save it as UTF-8 without one")
    if not start.startswith((b"##fileformat=VCF", b"BCF")):
        raise request.error("it is no VCF or BCF file; a VCF's first line is ##fileformat=VCFv4.x")
    if is_packed:
        check_gzip(request)


def _sites(reader: Any, request: Request) -> Iterator[Any]:
    last = None
    try:
        for site in reader:
            if site.CHROM:  # htslib makes a site of a blank line
                yield (last := site)
    except MemoryError:
        raise
    except Exception as error:  # cyvcf2 raises no narrower kind
        where = "at its first site" if last is None else f"after {last.CHROM}:{last.POS}"
        raise request.error(
            f"it is damaged {where}; look for a cut-off or blank line, or spaces in place of tabs"
        ) from error


def _read_sites(
    reader: Any, n_samples: int, request: Request
) -> tuple[list[np.ndarray], list[tuple[Any, ...]], Counter[str]]:
    calls, block, sites, left_out = [], [], [], Counter[str]()
    for site in _sites(reader, request):
        # <NON_REF> and <*> stand for any allele that was not seen.
        alternatives = [allele for allele in site.ALT if allele not in ("<NON_REF>", "<*>")]
        if len(alternatives) > 1:
            left_out["with more than two alleles"] += 1
        elif "GT" not in site.FORMAT:
            left_out["without calls"] += 1
        elif site.ploidy > 2:
            raise request.error(
                f"the calls at {site.CHROM}:{site.POS} are polyploid; give a table of dosages"
            )
        else:
            codes, alleles = _CODE_OF_TYPE[site.gt_types], site.genotype.array()[:, :-1]
            if (highest := alleles.max()) > len(site.ALT):
                raise request.error(
                    f"a call at {site.CHROM}:{site.POS} has an allele that the site does not list; "
                    "write the file again"
                )
            if highest > len(alternatives):
                codes[(alleles > len(alternatives)).any(axis=1)] = MISSING_CODE
            block.append(codes)
            counted = alternatives[0].upper() if alternatives else ""
            sites.append((site.ID or "", site.CHROM, site.POS, counted, site.REF.upper()))
            if len(block) * n_samples >= _BLOCK_CALLS:
                calls.append(pack(np.array(block)))
                block.clear()
    return [*calls, pack(np.array(block).reshape(-1, n_samples))], sites, left_out
