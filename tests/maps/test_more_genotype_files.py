"""PLINK 2's and EIGENSOFT's files, dosages, a file for each chromosome, and coordinates."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pgenlib
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fewparts import InputError, jobs
from fewparts.io import read_genotypes, read_sample_table

COPIES = np.random.default_rng(0).choice([0, 1, 2, np.nan], (7, 203))
IDS = [f"s{i}" for i in range(7)]


def write(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines))


@pytest.mark.parametrize("header", ["#IID\tSEX", "#FID\tIID\tSEX"])
def test_a_pgen(run, header):
    with pgenlib.PgenWriter(b"a.pgen", 7, variant_ct=203, nonref_flags=False) as writer:
        writer.append_biallelic_batch(np.nan_to_num(COPIES.T, nan=-9).astype("i1", order="C"))
    sites = [f"{'X' if j == 202 else 1}\t{j + 1}\tv{j}\tA\tG" for j in range(203)]
    write("a.pvar", ["##source=x", "#CHROM\tPOS\tID\tREF\tALT", *sites])
    samples = ["f\t" * ("FID" in header) + f"{name}\t1" for name in IDS]
    write("a.psam", [header, *samples])
    for name in ("a", "a.pgen", "a.psam"):
        found = read_genotypes(name)
        assert_array_equal(found.to_array(), COPIES[:, :202])
        assert (found.ids.tolist(), found.variants.counted_alleles[0]) == (IDS, "G")
    assert "also an input" in run("map a.pgen --csv a.psam").err
    if header.startswith("#"):
        write("a.psam", [f"{header}\tBMI", *(f"{x}\t{k % 2}" for k, x in enumerate(samples))])
        assert f"Kept {len(samples) // 2} samples" in run("map a.pgen --where BMI=1").err
    write("a.psam", [header, *samples[1:]])
    with pytest.raises(InputError, match="does not hold 6 samples and 203 variants"):
        read_genotypes("a.pgen")


def packed(copies):
    bits = ["".join(f"{x:02b}" for x in row) for row in np.nan_to_num(copies, nan=3).astype(int)]
    width = max(48, -(-copies.shape[1] // 4))
    return [int(row.ljust(8 * width, "0"), 2).to_bytes(width) for row in bits]


@pytest.mark.parametrize("form", ["text", "gzip", "GENO", "TGENO"])
def test_eigenstrat(run, form):
    text = "".join(
        "".join(map(str, x)) + "\r\n" for x in np.nan_to_num(COPIES.T, nan=9).astype(int)
    )
    header = f"{form} {7:7d} {203:7d} 1a 2b".encode().ljust(48, b"\0")
    records = packed(COPIES if form == "TGENO" else COPIES.T)
    data = {"text": text.encode(), "gzip": gzip.compress(text.encode())}.get(form)
    name = "a.geno" + ".gz" * (form == "gzip")
    Path(name).write_bytes(data or b"".join([header, *records]))
    sites = [f"  v{j}  {90 if j == 202 else 1}  0.01  {j + 1} C T" for j in range(203)]
    write("a.snp", sites)
    write(
        "a.ind", [f"  {x} U {group}" for x, group in zip(IDS, ["Ignore", *"aaabbb"], strict=True)]
    )
    for each in (name, "a.ind"):
        found = read_genotypes(each)
        assert_array_equal(found.to_array(), COPIES[1:, :202])
        assert found.variants.counted_alleles[0] == "C"
    assert jobs.map(name).to_frame().population.tolist() == [*"aaabbb"]
    write("a.snp", sites[1:])
    with pytest.raises(InputError, match="does not hold 7 samples and 202 variants"):
        read_genotypes(name)


def test_dosages_are_called_as_plink2_calls_them(run):
    fields = {"DS": "A", "GP": "G", "HDS": "2"}
    header = [f'##FORMAT=<ID={k},Number={n},Type=Float,Description="">' for k, n in fields.items()]
    rows = [
        "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT a b c d e",
        "1 1 . A G . . . DS 0.1 0.11 0.9 1.95 .",
        "1 2 . A G . . . GP 1,0,0 0.3,0.7,0 0,0.02,0.98 0.02,0.96,0.02 .",
        "1 3 . A G . . . HDS 0,0.05 0.5,0 1,0 1,1 .",
    ]
    write("a.vcf", ["##fileformat=VCFv4.3", *header, *(row.replace(" ", "\t") for row in rows)])
    wanted = [[0, np.nan, 1, 2, np.nan], [0, np.nan, 2, 1, np.nan], [0, np.nan, 1, 2, np.nan]]
    assert_array_equal(read_genotypes("a.vcf").to_array().T, wanted)


def test_files_of_chromosomes_are_one_set(populations, write_bed, run):
    copies, ids = populations(21, 600)[0], np.array([f"s{i}" for i in range(21)])
    order = np.random.default_rng(0).permutation(21)

    def part(name, k, rows):
        sites = {"chromosome": [str(k + 1)] * 200, "sid": [f"{k}_{j}" for j in range(200)]}
        write_bed(copies[rows, 200 * k : 200 * k + 200], name, iid=ids[rows], **sites)

    for k, rows in enumerate([slice(None), order, slice(None)]):
        part(f"chr{k + 1}", k, rows)
    assert_array_equal(read_genotypes("chr1", "chr2.bed", "chr3.bed").to_array(), copies)
    assert run("map chr1.bed chr2.bed chr3.bed -o m --csv a.csv").status == 0
    assert run("project m chr3.bed chr1.bed chr2.bed -o b.csv").status == 0
    assert_allclose(pd.read_csv("b.csv").PC1, pd.read_csv("a.csv").PC1, atol=1e-3)
    part("short", 2, slice(2, None))
    wanted = "short.bed: against chr1.bed, it lacks 2 samples ('s0', 's1')"
    assert wanted in run("map chr1.bed short.bed").err
    assert "in chr1.bed too" in run("map chr1.bed chr1.bim").err


@pytest.mark.parametrize(
    ("text", "degrees"),
    [
        ("12°30'S", -12.5),
        ("12° 30\u2032 36\u2033 N", 12.51),
        ("12°30'36''W", -12.51),
        ("W 112 30,6", -112.51),
        ("-0:30:00", -0.5),
        ("\u221212.5°", -12.5),
        ("12.5 e", 12.5),
        ("12d30m36sS", -12.51),
        ("12º30'", 12.5),
        ("", np.nan),
        *((text, None) for text in ("12°61'", "12.5°30'", "-12°S", "1230N", "12d30m36s", "north")),
    ],
)
def test_coordinates_in_degrees_and_minutes(text, degrees):
    table = read_sample_table(pd.DataFrame({"id": ["a", "b"], "lat": [text, "1"]}), ["a", "b"])
    if degrees is None:
        with pytest.raises(InputError, match="no number or angle"):
            table.numbers("lat")
    else:
        assert_allclose(table.numbers("lat"), [degrees, 1])
