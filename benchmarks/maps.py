"""PCA maps against plink2, which must be on the PATH and linked with OpenBLAS."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.harness import SEEDS, THREADS, NoData, Rows, data_path
from fewparts import PCAMap, align, jobs
from fewparts.core.genotypes import Genotypes, pack
from fewparts.io import read_genotypes, read_sample_table, read_samples

N_VARIANTS, N_ROUNDS = 100_000, 3


class Run(NamedTuple):
    seconds: float
    gigabytes: float
    eigenvalues: np.ndarray


def simulate(stem: Path, n_samples: int, n_populations: int = 5) -> None:
    """Balding-Nichols populations with F = 0.01, so that six of ten components are noise."""
    random, groups = np.random.default_rng(SEEDS[0]), np.arange(n_samples) % n_populations
    with stem.with_suffix(".bed").open("wb") as file:
        file.write(b"\x6c\x1b\x01")
        for _ in range(N_VARIANTS // 200):
            common = random.uniform(0.05, 0.95, (200, 1))
            own = random.beta(99 * common, 99 * (1 - common), (200, n_populations))
            edges = (np.array([own**2, 1 - (1 - own) ** 2]) * 65535).astype(np.uint16)[..., groups]
            draws = random.integers(65535, size=(200, n_samples), dtype=np.uint16)
            file.write(pack((draws >= edges[0]) * np.uint8(2) + (draws >= edges[1])).tobytes())
    lines = (f"{j * 22 // N_VARIANTS + 1}\tv{j}\t0\t{j + 1}\tA\tG\n" for j in range(N_VARIANTS))
    stem.with_suffix(".bim").write_text("".join(lines))
    stem.with_suffix(".fam").write_text("".join(f"s{i} s{i} 0 0 0 -9\n" for i in range(n_samples)))


def timed(command: list[object]) -> tuple[float, float, bytes]:
    environment, start = os.environ | {"OMP_NUM_THREADS": str(THREADS)}, time.perf_counter()
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, env=environment
    ) as child:
        output, (_, status, usage) = child.stdout.read(), os.wait4(child.pid, 0)
    assert not status, output
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9, output


def ours(stem: Path, folder: str, *options: str) -> Run:
    command = [sys.executable, "-m", "fewparts", "map", f"{stem}.bed", "--json", "--quiet"]
    *costs, output = timed([*command, "--csv", Path(folder, "scores.csv"), *options])
    return Run(*costs, np.array(json.loads(output)["eigenvalues"]))


def plink_study(stem: Path, folder: str) -> Run:
    """As geneticists run it: prune, drop relatives, and find the components."""
    out, program = Path(folder, "pruned"), shutil.which("plink2") or "plink2"
    common = ["--bfile", stem, "--threads", THREADS, "--maf", 0.05, "--geno", 0.2]
    seconds = timed([program, *common, "--indep-pairwise", 100, 10, 0.2, "--out", out])[0]
    last = plink(stem, folder, "--extract", f"{out}.prune.in", "--king-cutoff", "0.0884")
    return last._replace(seconds=seconds + last.seconds)


def plink(stem: Path, folder: str, *options: str) -> Run:
    if not (program := shutil.which("plink2")):
        raise NoData("plink2 is not installed")
    out = Path(folder, "plink")
    command = [program, "--bfile", stem, "--threads", THREADS, "--out", out, "--pca", 10, *options]
    return Run(*timed(command)[:2], np.loadtxt(out.with_suffix(".eigenval")))


def disagreement(first: Run, second: Run, part: slice) -> str:
    return f"{np.abs(first.eigenvalues / second.eigenvalues - 1)[part].max():.0e}"


def against_plink() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        simulate(stem := Path(folder, "simulated"), 3000)
        sides = [(ours, "--no-filter"), (ours,), (plink,), (plink_study,)]
        rounds = [[run(stem, folder, *rest) for run, *rest in sides] for _ in range(N_ROUNDS + 1)]
    plain, filtered, theirs, study = np.median(
        [[run.seconds for run in each] for each in rounds[1:]], 0
    )
    mine, _, peer, _ = rounds[-1]
    yield (
        "`fewparts map --no-filter` against `plink2 --pca`, 3,000 × 100,000",
        f"{theirs / plain:.1f}×",
        f"{plain:.2f} s against {theirs:.2f} s; {mine.gigabytes:.2f} GB against "
        f"{peer.gigabytes:.2f} GB; ten eigenvalues within {disagreement(mine, peer, slice(10))}",
    )
    yield (
        "The default command against plink2's pruning, `--king-cutoff` and `--pca`",
        f"{study / filtered:.1f}×",
        f"{filtered:.2f} s against {study:.2f} s",
    )


def many_samples() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        simulate(stem := Path(folder, "simulated"), 30_000)
        mine, peer = ours(stem, folder, "--no-filter"), plink(stem, folder, "approx")
        checked = ours(stem, folder)
    yield (
        "`fewparts map`, 30,000 × 100,000: time over that of `--no-filter`",
        f"{checked.seconds / mine.seconds:.2f}×",
        f"{checked.seconds:.0f} s; {checked.gigabytes:.2f} GB",
    )
    yield (
        "`fewparts map --no-filter` against `plink2 --pca approx`, 30,000 × 100,000",
        f"{peer.seconds / mine.seconds:.1f}×",
        f"{mine.seconds:.0f} s against {peer.seconds:.0f} s; {mine.gigabytes:.2f} GB, with the "
        f"mapped 0.75 GB file, against {peer.gigabytes:.2f} GB; four clear eigenvalues within "
        f"{disagreement(mine, peer, slice(4))}, six of noise within "
        f"{disagreement(mine, peer, slice(4, 10))}",
    )


def accuracy() -> Rows:
    yield from _geography()
    world = read_genotypes(data_path("genetics/1000genomes.bed"))
    yield from _held_out_europeans(world)
    yield from _shared_people(world)
    yield from _study(world)
    with tempfile.TemporaryDirectory() as folder:
        stem = data_path("genetics/1000genomes.bed").with_suffix("")
        runs = ours(stem, folder, "--no-filter"), plink(stem, folder)
    yield "1000 Genomes: ten eigenvalues against plink2's", disagreement(*runs, slice(10)), ""


def _study(world: Genotypes) -> Rows:
    table, hapmap = data_path("genetics/1000genomes_samples.csv"), "genetics/hapmap3"
    made = jobs.map(world, samples=table)
    pairs, squares = made.to_frame("pairs"), made.model.scores_**2
    with tempfile.TemporaryDirectory() as folder:
        stem = data_path("genetics/1000genomes.bed").with_suffix("")
        plink(stem, folder, "--make-king-table", "--king-table-filter", "0.0884")
        theirs = pd.read_csv(Path(folder, "plink.kin0"), sep="\t")
    both = pairs.merge(theirs, left_on=["id1", "id2"], right_on=["IID2", "IID1"])
    worst = (both.kinship - both.KINSHIP).abs().max()
    gap = f"of our {len(pairs)} and its {len(theirs)}; within {worst:.0e}"
    yield "1000 Genomes: related pairs shared with plink2", str(len(both)), gap
    shares = squares[np.isin(world.ids, pairs[["id1", "id2"]])].sum(axis=0) / squares.sum(axis=0)
    yield "The same: their greatest share of a component", f"{shares.max():.0%}", ""
    peoples, found = read_sample_table(table, world.ids).texts("population"), []
    unrelated = np.flatnonzero(made.model.fitted_)
    for held in np.array_split(np.random.default_rng(SEEDS[0]).permutation(unrelated), 10):
        part = jobs.map(world.select(samples=np.setdiff1d(unrelated, held)), samples=table)
        new = jobs.project(part, world.select(samples=held)).to_frame()
        found.append(new.assign(right=new.group == peoples[held]))
    right, sure, known = pd.concat(found)[["right", "probability", "known"]].mean()
    said = made.reference.held_out_accuracy
    detail = f"mean probability {sure:.1%}; {known:.0%} known; `map` says {said:.1%}"
    yield "The same: assigned rightly, in ten folds", f"{right:.1%}", detail
    new = jobs.project(made, data_path(f"{hapmap}.bed"), samples=data_path(f"{hapmap}_samples.tsv"))
    known = new.to_frame().groupby("population").known.mean()
    others = f"the other nine populations {known.drop(['GIH', 'MKK']).min():.0%} or more"
    yield "HapMap's Gujarati and Maasai: known", f"{known.GIH:.0%}; {known.MKK:.0%}", others


def _geography() -> Rows:
    drop = ["plabels", "alabels", "RotNS", "RotEW"]
    europe = read_samples(data_path("genetics/novembre2008_pcs.tsv"), drop=drop, labels="optional")
    found = {"the published European components": align(europe.X[:, 2:], europe.X[:, :2])}
    for name, file in (("wolves", "wolves.bed"), ("anolis", "anolis.vcf.gz")):
        table = data_path(f"genetics/{name}_samples.csv")
        made = jobs.map(
            data_path(f"genetics/{file}"), samples=table, align=("longitude", "latitude")
        )
        found[name] = made.source.alignment
    for name, each in found.items():
        error = f"median held-out error {each.median_error:,.0f} km"
        yield f"Similarity to geography, {name}", f"{each.similarity:.3f}", error


def _held_out_europeans(world: Genotypes) -> Rows:
    table = read_sample_table(data_path("genetics/1000genomes_samples.csv"), world.ids)
    europeans, peoples = (
        np.flatnonzero(table.texts("region") == "Europe"),
        table.texts("population"),
    )
    random = np.random.default_rng(SEEDS[0])

    def ratios(order: np.ndarray) -> list[float]:
        def apart(scores: np.ndarray, rows: np.ndarray) -> float:
            return np.subtract(
                *(scores[peoples[rows] == p, 0].mean() for p in ("Finnish", "Toscani"))
            )

        trained, held = order[::2], order[1::2]
        model = PCAMap(scaling="genotype").fit(world.select(samples=trained))
        whole = world.select(samples=held).to_array()
        gappy = np.where(random.random(whole.shape) < 0.7, np.nan, whole)
        placed = model.transform(whole), model.project(whole), model.project(gappy)
        return [apart(each, held) / apart(model.scores_, trained) for each in placed]

    shuffled = np.transpose([ratios(random.permutation(europeans)) for _ in range(10)])
    ways = ("`transform`", "`project`", "`project`, 70% missing")
    for way, ratio, others in zip(ways, ratios(europeans), shuffled, strict=True):
        detail = f"{others.min():.2f} to {others.max():.2f} in ten random halves"
        yield (
            f"Held-out Finn-to-Tuscan distance over the training one, {way}",
            f"{ratio:.2f}",
            detail,
        )


def _shared_people(world: Genotypes) -> Rows:
    model = PCAMap(scaling="genotype").fit(world)
    hapmap = read_genotypes(data_path("genetics/hapmap3.bed"))
    _, old, new = np.intersect1d(world.ids, hapmap.ids, return_indices=True)
    third, variants = np.arange(hapmap.shape[1]) % 3 == 0, hapmap.variants
    first, second = variants.counted_alleles, variants.other_alleles
    alleles = {
        "counted_alleles": np.where(third, second, first),
        "other_alleles": np.where(third, first, second),
    }
    homozygous = ~(hapmap.calls ^ hapmap.calls >> 1) & 0x55
    calls = hapmap.calls ^ 3 * homozygous * third[:, None]
    swapped = replace(hapmap, calls=calls, variants=replace(variants, **alleles))
    for how, genotypes in (("", hapmap), (", a third of the alleles swapped", swapped)):
        pairs = list(zip(model.scores_[old, :2].T, model.project(genotypes)[new].T, strict=False))
        yield (
            f"HapMap 3 on the 1000 Genomes map{how}: slopes of PC1 and PC2",
            ", ".join(f"{np.polyfit(*pair, 1)[0]:.3f}" for pair in pairs),
            f"correlation at least {min(np.corrcoef(*pair)[0, 1] for pair in pairs):.5f} for the "
            f"{len(old)} people in both",
        )
