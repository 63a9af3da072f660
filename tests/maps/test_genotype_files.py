import gzip
import struct
import zlib

import numpy as np
import pytest
from bed_reader import open_bed
from numpy.testing import assert_array_equal

from fewparts import InputError, PCAMap, filter_variants
from fewparts.core import limits
from fewparts.io import read_genotypes, read_samples

HEADER = """##fileformat=VCFv4.2
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT a b c
"""


@pytest.fixture
def vcf(tmp_path):
    def write(*sites, name="calls.vcf"):
        text = (HEADER + "".join(f"{site}\n" for site in sites)).replace(" ", "\t").encode()
        (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith("gz") else text)
        return tmp_path / name

    return write


@pytest.mark.parametrize("n_samples", [1, 4, 7])
@pytest.mark.parametrize("ending", [".bed", ".fam", ""])
def test_plink_calls_come_back(n_samples, ending, populations, write_bed):
    copies, _ = populations(n_samples, 20, missing=0.2)
    genotypes = read_genotypes(str(write_bed(copies, "set.v2")).removesuffix(".bed") + ending)
    assert_array_equal(genotypes.to_array(), copies)
    assert_array_equal(
        genotypes.select(samples=[-1, 0], variants=[5, 2]).to_array(), copies[[-1, 0]][:, [5, 2]]
    )


def test_the_wolves_are_read_as_bed_reader_reads_them(real_data):
    ours = read_genotypes(real_data / "genetics/wolves.bed")
    with open_bed(real_data / "genetics/wolves.bed") as theirs:
        assert_array_equal(ours.to_array(), theirs.read())
        assert_array_equal(ours.variants.counted_alleles, theirs.allele_1)
    assert "on 38 chromosomes" in ours.summary


@pytest.mark.parametrize(
    ("names", "left_out"),
    [
        ("1 22 23 24 25 26", "23 24 25 26"),
        ("chr1 chrX chrY chrM", "chrX chrY chrM"),
        ("1 23 26 38", ""),
        ("1 23 26 X", "X"),
        ("chr1 chr23 chr24 chr25", ""),
        ("1 1A Z W scaffold_12 NW_0031.1", "Z W"),
    ],
)
def test_sex_chromosomes_are_left_out(names, left_out, write_bed):
    names = names.split()
    path = write_bed(np.ones((3, len(names))), chromosome=names)
    assert sorted(set(names) - set(read_genotypes(path).variants.chromosomes)) == sorted(
        left_out.split()
    )
    assert read_genotypes(path, skip_chromosomes=[]).shape == (3, len(names))
    assert read_genotypes(path, skip_chromosomes=[1]).shape == (3, len(names) - 1)


def test_a_long_chromosome_26_is_no_mitochondrion(write_bed):
    path = write_bed(np.ones((3, 2)), chromosome=["23", "26"], bp_position=[1, 4 * 10**7])
    assert read_genotypes(path).shape == (3, 2)


def test_ids_that_repeat_across_families_are_told_apart(write_bed):
    genotypes = read_genotypes(write_bed(np.ones((3, 2)), fid=list("ABB"), iid=["1", "1", "007"]))
    assert genotypes.ids.tolist() == ["A:1", "B:1", "007"]
    assert "2 samples share their id" in genotypes.summary


@pytest.mark.parametrize(
    ("suffix", "change", "message"),
    [
        (".bed", lambda data: data[:-1], "truncated"),
        (".bed", lambda data: data[:2], "truncated"),
        (".bed", lambda data: data + b"xx", "belongs to another"),
        (".bed", lambda data: b"chr1\t1\t5\n", "no PLINK .bed"),
        (".bed", lambda data: data[:2] + b"\0" + data[3:], "old order"),
        (".bim", None, r"set\.bim: it is missing"),
        (".bim", lambda data: data + b"1 v\n", "line 5 has 2 fields"),
        (".fam", lambda data: b"My herd\n" + data, "line 2 has 6 fields, but line 1 has 2"),
        (".fam", lambda data: b"\n", r"set\.fam: it is empty"),
    ],
)
def test_damaged_plink_sets(suffix, change, message, write_bed):
    path = write_bed(np.ones((6, 4)))
    part = path.with_suffix(suffix)
    part.write_bytes(change(part.read_bytes())) if change else part.unlink()
    with pytest.raises(InputError, match=message):
        read_genotypes(path)


@pytest.mark.parametrize("name", ["calls.vcf", "calls.vcf.gz"])
def test_vcf_calls(name, vcf):
    genotypes = read_genotypes(
        vcf(
            "s1 5 rs1 A G . . . GT 0/0 0|1 1/1",
            "s1 6 . C T . . . GT ./. ./1 1|0",
            "s1 7 . C T,G . . . GT 0/2 1/2 2/2",
            "s1 8 . C . . . . GT 0/0 0/0 .",
            "s2 9 . c t . . . GT 0 1 .",
            "s2 10 . C T,<NON_REF> . . . GT 0/1 0/2 1/1",
            name=name,
        )
    )
    gap = np.nan
    expected = [[0, 1, 2], [gap, gap, 1], [0, 0, gap], [0, 2, gap], [1, gap, 2]]
    assert_array_equal(genotypes.to_array().T, expected)
    assert genotypes.variants.names()[:2] == ["rs1", "s1:6"]
    assert genotypes.variants.counted_alleles.tolist() == ["G", "T", "", "T", "T"]
    assert "left out 1 site with more than two alleles" in genotypes.summary


@pytest.mark.parametrize(
    ("site", "message"),
    [
        ("1 5 . A G . . . GT 0/0/1 0/1/1 1/1/1", "polyploid"),
        ("1 5 . A G . . . DP 1 1 2", "1 site without calls"),
        ("1 5 . A G . . . GT 0/0 0/1", "damaged"),
        ("1 5 . A G . . . GT 0/0 0/1 0/2", "allele that the site does not list"),
        ("1 5 . A", "without calls|damaged"),
    ],
)
def test_bad_vcf_sites(site, message, vcf):
    with pytest.raises(InputError, match=message):
        read_genotypes(vcf(site))


def test_a_truncated_vcf_is_refused(vcf):
    calls = np.random.default_rng(0).choice(["0/0", "0/1", "1/1"], (9000, 3))
    path = vcf(
        *(f"1 {j + 1} . A G . . . GT {' '.join(c)}" for j, c in enumerate(calls)), name="c.vcf.gz"
    )
    path.write_bytes(path.read_bytes()[:-3000])
    with pytest.raises(InputError, match="damaged"):
        read_genotypes(path)


def test_genotypes_are_not_read_as_a_table(vcf):
    with pytest.raises(InputError, match="for fewparts map"):
        read_samples(vcf("1 5 . A G . . . GT 0/0 0/1 1/1"))


@pytest.mark.parametrize("n_lost", [1, 2, 3])
def test_a_fam_that_lost_lines_does_not_shift_the_ids(n_lost, populations, write_bed):
    fam = write_bed(populations(8, 50)[0]).with_suffix(".fam")
    fam.write_text("".join(fam.read_text().splitlines(keepends=True)[n_lost:]))
    with pytest.raises(InputError, match="has calls for more"):
        read_genotypes(fam)


def test_mutated_plink_sets_give_a_map_or_a_message(populations, write_bed):
    bed, random = write_bed(populations(10, 30, missing=0.1)[0]), np.random.default_rng(0)
    model, n_mapped = PCAMap(2, scaling="genotype").fit(read_genotypes(bed)), 0
    pieces = [
        b"",
        b"\n",
        b"\t",
        b" ",
        b"\0",
        b"\xff",
        b"-",
        b"X",
        b"0",
        b"nan",
        b"1e999",
        b"9" * 30,
    ]
    for _ in range(300):
        path = bed.with_suffix(random.choice([".bed", ".bim", ".fam"]))
        whole = path.read_bytes()
        start, n_cut = random.integers(len(whole)), random.choice([0, 1, 1, 1, 5, 999])
        piece = pieces[random.integers(len(pieces))] if random.random() < 0.7 else random.bytes(1)
        path.write_bytes(whole[:start] + piece + whole[start + n_cut :])
        try:
            genotypes = read_genotypes(bed)
            PCAMap(2, scaling="genotype").fit(filter_variants(genotypes)[0])
            assert model.project(genotypes).shape == (len(genotypes.ids), 2)
            n_mapped += 1
        except InputError:
            pass
        path.write_bytes(whole)
    assert 50 < n_mapped < 250


def bgzip(data):
    blocks = []
    for start in (*range(0, len(data), 60_000), len(data)):  # an empty block ends the file
        part = data[start : start + 60_000]
        packed = zlib.compress(part, wbits=-15)
        blocks += [
            b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0",
            struct.pack("<H", len(packed) + 25),
        ]
        blocks += [packed, struct.pack("<II", zlib.crc32(part), len(part))]
    return b"".join(blocks)


@pytest.mark.parametrize(
    "pack", [gzip.compress, bgzip, lambda x: bgzip(x[:99]) + gzip.compress(x[99:])]
)
@pytest.mark.parametrize("name", ["packed.vcf.gz", "packed.vcf"])
def test_an_endless_line_is_refused(pack, name, vcf, monkeypatch):
    path = vcf(f"1 5 . A G . . {'A' * 2**21} GT 0/0 0/1 1/1")
    (packed := path.with_name(name)).write_bytes(pack(path.read_bytes()))
    monkeypatch.setattr(limits, "FREELY_UNPACKED", 2**20)
    with pytest.raises(InputError, match="it unpacks to over"):
        read_genotypes(packed)


@pytest.mark.parametrize("pack", [gzip.compress, bgzip])
def test_a_long_line_within_the_limit_is_read(pack, vcf, monkeypatch):
    path = vcf(f"1 5 . A G . . {'A' * 2**21} GT 0/0 0/1 1/1")
    path.write_bytes(pack(path.read_bytes()))
    monkeypatch.setattr(limits, "FREELY_UNPACKED", 2**21 + 2**18)
    monkeypatch.setattr("fewparts.io.genotypes._packed_size._MOST_DEFLATED", 10**6)
    assert read_genotypes(path).to_array().tolist() == [[0], [1], [2]]


@pytest.mark.parametrize(
    ("start", "end", "message"),
    [
        (b"\xef\xbb\xbf", b"", "byte-order mark"),
        (b"Title\n", b"", "no VCF or BCF"),
        (b"", b"1\t6\t.\tA\tG\t.\t.\t.\tGT\t0/0", "damaged after 1:5.*cut-off"),
    ],
)
def test_an_edited_vcf_is_refused_with_the_cause(start, end, message, vcf):
    path = vcf("1 5 . A G . . . GT 0/0 0/1 1/1")
    path.write_bytes(start + path.read_bytes() + end)
    with pytest.raises(InputError, match=message):
        read_genotypes(path)


def test_a_blank_line_is_no_site(vcf):
    assert read_genotypes(vcf("1 5 . A G . . . GT 0/0 0/1 1/1", "")).summary.endswith("chromosome")


def test_the_allele_that_was_seen_is_counted_wherever_it_is_listed(vcf):
    genotypes = read_genotypes(
        vcf("1 5 . A <*>,C . . . GT 0/2 2/2 0/1", "1 6 . A <NON_REF>,T . . . GT 0/0 2 1/2")
    )
    assert_array_equal(genotypes.to_array().T, [[1, 2, np.nan], [0, 2, np.nan]])
    assert genotypes.variants.counted_alleles.tolist() == ["C", "T"]


def test_a_variant_at_a_negative_position_is_left_out(write_bed):
    genotypes = read_genotypes(write_bed(np.eye(3), bp_position=[7, -9, 0]))
    assert_array_equal(genotypes.to_array(), np.eye(3)[:, [0, 2]])
    assert "1 variant with a negative position" in genotypes.summary


@pytest.mark.parametrize(
    ("n_autosomes", "n_males", "others"),
    [(38, 20, 1), (38, 5, 4), (22, 20, 4), (29, 40, 1), (7, 20, 1), (24, 0, 0), (25, 0, 0)],
)
def test_the_calls_show_a_numbered_sex_chromosome(
    n_autosomes, n_males, others, populations, write_bed
):
    numbers = np.repeat(np.arange(1, n_autosomes + others + 1), 60)
    copies, _ = populations(40, len(numbers), missing=0.02)
    is_male, is_inbred = np.arange(40)[:, None] < n_males, np.arange(40)[:, None] % 5 == 0
    x, y, mitochondrion = (numbers == n_autosomes + k for k in (1, 2, 4))
    runs = np.random.default_rng(0).random((40, numbers.max() + 1))[:, numbers] < 0.2
    once = (is_male & (x | y)) | mitochondrion | (is_inbred & runs)
    copies[once & (copies == 1)] = 0
    copies[~is_male & y] = np.nan
    genotypes = read_genotypes(write_bed(copies, chromosome=numbers.astype(str)))
    assert set(genotypes.variants.chromosomes) == set(map(str, range(1, n_autosomes + 1)))


@pytest.fixture
def left_out(write_bed, tmp_path):
    """Which of equal chromosomes, numbered from 1, a file of these calls loses."""

    def find(copies, n_chromosomes, form="bed", megabases=10):
        each = copies.shape[1] // n_chromosomes
        numbers = np.repeat(np.arange(1, n_chromosomes + 1), each)
        steps = np.broadcast_to(megabases, n_chromosomes) * 10**6 // each
        positions = np.outer(steps, np.arange(1, each + 1)).ravel()
        path = write_bed(copies, chromosome=numbers.astype(str), bp_position=positions)
        if form == "vcf":
            calls = np.array(["0/0", "0/1", "1/1"])[copies.T.astype(int)]
            rows = zip(numbers, positions, map(" ".join, calls), strict=True)
            text = HEADER.replace("a b c", " ".join(f"s{i}" for i in range(len(copies))))
            text += "".join(f"{number} {at} . G A . . . GT {own}\n" for number, at, own in rows)
            (path := tmp_path / "set.vcf").write_text(text.replace(" ", "\t"))
        return sorted(set(numbers) - set(map(int, read_genotypes(path).variants.chromosomes)))

    return find


@pytest.mark.parametrize("n_samples", [100, 300])
@pytest.mark.parametrize("n_chromosomes", [5, 7, 10, 25])
def test_an_f2_cross_keeps_its_autosomes(n_chromosomes, n_samples, left_out):
    morgans = np.linspace(1.5, 0.7, n_chromosomes)[:, None]
    for random in map(np.random.default_rng, range(3)):
        crossovers = random.random((2, n_samples, n_chromosomes, 60)) < morgans / 60
        gametes = (
            crossovers.cumsum(axis=3) + random.integers(2, size=crossovers.shape)[..., :1]
        ) % 2
        copies = gametes.sum(axis=0).reshape(n_samples, -1).astype(float)
        assert left_out(copies, n_chromosomes) == []


def test_x_shows_among_autosomes_that_are_often_homozygous(populations, left_out):
    copies = populations(100, 39 * 60)[0]
    once = np.random.default_rng(0).random((100, 39)) < 0.2
    once[:50, -1] = True
    copies[once.repeat(60, axis=1) & (copies == 1)] = 0
    assert left_out(copies, 39) == [39]


@pytest.mark.parametrize("form", ["bed", "vcf"])
def test_inbred_lines_keep_25_autosomes(form, populations, left_out):
    assert left_out(2.0 * (populations(30, 25 * 40)[0] > 1), 25, form) == []


@pytest.mark.parametrize("n_chromosomes", [23, 24, 25])
def test_a_vcf_of_fish_keeps_its_autosomes(n_chromosomes, populations, left_out):
    assert left_out(populations(40, n_chromosomes * 60)[0], n_chromosomes, "vcf") == []


@pytest.mark.parametrize(("form", "n_males"), [("bed", 0), ("bed", 6), ("vcf", 6)])
def test_human_x_is_left_out_though_males_are_few(form, n_males, populations, left_out):
    copies = populations(200, 23 * 60)[0]
    copies[:n_males, -60:] = 2 * (copies[:n_males, -60:] > 1)
    assert left_out(copies, 23, form) == [23]


@pytest.mark.parametrize(
    ("x", "form", "is_inbred"), [(23, "vcf", 0), (23, "bed", 1), (39, "bed", 0)]
)
def test_a_mammals_x_is_known_by_its_length(x, form, is_inbred, populations, left_out):
    copies = populations(20, x * 40)[0]
    copies = 2.0 * (copies > 1) if is_inbred else copies
    assert left_out(copies, x, form, np.append(np.linspace(240, 50, x - 1, dtype=int), 150)) == [x]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("set.geno", b"012\n291\n110\n"),
        ("set.geno.gz", gzip.compress(b"012\r\n291\r\n")),
        ("calls.txt", b"0129012210\n2210099101\n" * 999),
        ("set.geno", b"GENO      10    2000 ab cd\0\0\x1b"),
    ],
    ids=["text", "gzip", "renamed", "packed"],
)
def test_eigenstrat_calls_alone_are_taken_for_no_table(name, data, run, tmp_path):
    (tmp_path / name).write_bytes(data)
    outcome = run(f"map {name}")
    assert outcome.status
    assert ".snp and .ind" in outcome.err


@pytest.mark.parametrize(
    ("calls", "message"),
    [
        ("|0|1 /1/1 0/0", r"line 4 \(1:5\).*VCF 4\.4"),
        ("0/1 0/0 1/", r"damaged in line 4 \(1:5\)"),
        ("0/1 0/0 1/1 0/1", "names 3 samples, but its first record has 4"),
    ],
)
def test_a_record_that_htslib_cannot_take_is_named(calls, message, vcf):
    with pytest.raises(InputError, match=message):
        read_genotypes(vcf(f"1 5 . A C . . . GT {calls}"))


@pytest.mark.parametrize("name", ["calls.vcf", "calls.vcf.gz", "calls.bcf"])
def test_mutated_records_give_genotypes_or_a_message(name, vcf):
    from cyvcf2 import VCF, Writer

    path = vcf(*(f"1 {j} . A C,<*> . . . GT 0/1 1|1 ./." for j in (5, 6)))
    whole, start = path.read_bytes(), len(HEADER)
    if name.endswith("bcf"):
        reader = VCF(str(path))
        reader.add_to_header("##contig=<ID=1>")
        writer = Writer(str(path.with_name(name)), reader, mode="wb")
        for record in reader:
            writer.write_record(record)
        writer.close()
        whole = gzip.decompress(path.with_name(name).read_bytes())
        start = 9 + int.from_bytes(whole[5:9], "little")
    path, pack = path.with_name(name), bytes if name.endswith("vcf") else bgzip
    path.write_bytes(pack(whole))
    assert_array_equal(read_genotypes(path).to_array().T, [[1, 2, np.nan]] * 2)
    random, n_refused = np.random.default_rng(len(name)), 0
    pieces = [b"", b"/", b"|", b"\t", b":", b"\n", b"\0", b"\xff", b"-", b"9" * 12]
    for _ in range(6):
        data = bytearray(whole)
        for at in random.integers(start, len(whole), 2):
            data[at : at + 1] = pieces[random.integers(len(pieces))]
        path.write_bytes(pack(data))
        try:
            assert read_genotypes(path).shape[0] == 3
        except InputError:
            n_refused += 1
    assert n_refused
