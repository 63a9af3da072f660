"""Reading what fewparts map is given: the data, and what is known about each sample."""

import re
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from cyclopts import Group, Parameter

from fewparts.cli._maps import read_genotype_file
from fewparts.cli._options import Reading
from fewparts.cli._run import Run
from fewparts.core.errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from fewparts.core.genotypes import Genotypes
    from fewparts.io import Samples, SampleTable

_GROUP_NAMES = ("population", "pop", "group", "label", "class", "region", "country", "species")


@Parameter(name="*", group=Group("Genotypes", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class Filters:
    """Which variants a map rests on.

    Parameters
    ----------
    no_filter
        Keep rare, often missing and linked variants, unless one of the next options is given.
    min_frequency
        Of the minor allele; 0.05 by default.
    max_missing
        The share of a variant's calls; 0.2 by default.
    max_r2
        With a neighbouring variant; 0.2 by default, and more for under 50 samples.
    skip_chromosomes
        Such as 39,40, or none; by default the sex chromosomes and mitochondria.
    """

    no_filter: bool = False
    min_frequency: float | None = None
    max_missing: float | None = None
    max_r2: float | None = None
    skip_chromosomes: str | None = None

    def __post_init__(self) -> None:
        for name, end in (("min_frequency", 0.499), ("max_missing", 1), ("max_r2", 1)):
            if not 0 <= (getattr(self, name) or 0) <= end:
                raise InputError(f"--{name.replace('_', '-')} is a share between 0 and {end:.1g}.")
        if self.max_r2 == 0:
            raise InputError("--max-r2 must be above 0; 1 turns pruning off.")

    def skipped(self) -> list[str] | None:
        if self.skip_chromosomes is None:
            return None
        names = (name.strip() for name in self.skip_chromosomes.split(","))
        return [name for name in names if name.lower() not in ("none", "")]

    def apply(self, genotypes: "Genotypes", run: Run) -> tuple["Genotypes", dict[str, int] | None]:
        from fewparts.maps import filter_variants

        off: dict[str, Any] = {"min_frequency": 0, "max_missing": 1, "max_r2": 1}
        given = {name: getattr(self, name) for name in off if getattr(self, name) is not None}
        if self.no_filter and not given:
            return genotypes, None
        settings = off | given if self.no_filter else given
        kept, counts = filter_variants(genotypes, **settings, n_jobs=run.jobs)
        run.note(
            f"Filters keep {kept.shape[1]:,} variants, and leave out {counts['missing']:,} often "
            f"missing, {counts['rare']:,} rare and {counts['linked']:,} linked (see --no-filter)"
        )
        return kept, counts

    def refuse(self, path: str) -> None:
        for each in fields(self):
            if getattr(self, each.name) is not each.default:
                raise InputError(f"{path}: --{each.name.replace('_', '-')} is for genotypes only.")


class Known(NamedTuple):
    """About each sample."""

    groups: "np.ndarray | None"
    group_name: str
    coordinates: "np.ndarray | None"


@Parameter(name="*", group=Group("About the samples", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class About:
    """Where groups and coordinates come from.

    Parameters
    ----------
    samples
        A table with a row for each sample, in any order, joined by id.
    samples_id
        Its column of ids, if several could be meant.
    samples_sheet
        Its sheet, if it is a workbook in which several could be meant.
    color
        The column to colour by, in that table or in the data; by default the label, or a column
        named like population.
    align
        Two such columns to turn the map onto: longitude and latitude, or another map's axes.
    """

    samples: str | None = None
    samples_id: str | None = None
    samples_sheet: str | None = None
    color: Annotated[str | None, Parameter(alias="--colour")] = None
    align: Annotated[tuple[str, str] | None, Parameter(show_default=False)] = None

    def __post_init__(self) -> None:
        if self.samples_id and not self.samples:
            raise InputError("--samples-id names a column of --samples; add that table.")
        if self.samples_sheet and not self.samples:
            raise InputError("--samples-sheet names a sheet of --samples; add that workbook.")
        first, second = (name.lower() for name in self.align or ("", ""))
        if self.align and first == second:
            raise InputError("--align takes two different columns.")
        if first.startswith("lat") and second.startswith(("lon", "lng")):
            raise InputError("--align takes the longitude first, and then the latitude.")

    @property
    def is_geographic(self) -> bool | None:
        """By the columns' names; None if they do not tell."""
        first, second = (name.lower() for name in self.align or ("", ""))
        if first.startswith(("lon", "lng")) and second.startswith("lat"):
            return True
        return False if re.match(r"(pc|dim|umap|tsne|mds|x\b)", first) else None

    def read(
        self, path: str, reading: Reading, filters: Filters, run: Run
    ) -> tuple["Genotypes | Samples", Known]:
        from fewparts.io import holds_genotypes, read_sample_table

        wanted = [name for name in (self.color, *(self.align or ())) if name]
        data: Genotypes | Samples
        if holds_genotypes(path):
            data = read_genotype_file(path, reading, run, filters.skipped())
        else:
            filters.refuse(path)
            # With a table, a number counts its columns and not the data's.
            aside = [name for name in wanted if not (self.samples and name.isdecimal())]
            data = reading.read_samples(path, run, labels="optional", aside=aside)
        table = None
        if self.samples:
            table = read_sample_table(
                self.samples,
                data.ids.tolist(),
                id=self.samples_id,
                sheet=self.samples_sheet,
                families=getattr(data, "families", None),
                encoding=reading.encoding,
            )
            run.note(table.summary)
        return data, Known(*self._groups(path, data, table), self._coordinates(path, data, table))

    def _groups(
        self, path: str, data: Any, table: "SampleTable | None"
    ) -> tuple["np.ndarray | None", str]:
        if self.color is None:
            if table and (name := next(filter(table.has, _GROUP_NAMES), None)):
                return table.texts(name), name
            for own, name in (
                (getattr(data, "y", None), "label"),
                (getattr(data, "groups", None), "group"),
            ):
                if own is not None:
                    return own.astype(str), getattr(data.layout, f"{name}_name") or name
            return None, ""
        if (
            self.color.lower() in ("family", "fid")
            and hasattr(data, "families")
            and not (table and table.has(self.color))
        ):
            return data.families, self.color
        if table := self._source(self.color, "color", path, data, table):
            return table.texts(self.color), self.color
        return data.aside[self.color], self.color

    def _coordinates(
        self, path: str, data: Any, table: "SampleTable | None"
    ) -> "np.ndarray | None":
        import numpy as np

        from fewparts.io import as_numbers

        def numbers(name: str) -> np.ndarray:
            if source := self._source(name, "align", path, data, table):
                return source.numbers(name)
            return as_numbers(data.aside[name], lambda i: f"{path}: {name} of sample {data.ids[i]}")

        return self.align and np.column_stack(list(map(numbers, self.align)))

    @staticmethod
    def _source(
        name: str, option: str, path: str, data: Any, table: "SampleTable | None"
    ) -> "SampleTable | None":
        """The table, unless the column is only in the data."""
        is_in_data = name in getattr(data, "aside", ())
        if not table and not is_in_data:
            raise InputError(
                f"{path}: it has no column {name!r} for --{option}; check the name, or give a "
                "table that has it with --samples."
            )
        return None if is_in_data and not (table and table.has(name)) else table
