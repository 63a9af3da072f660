"""The options of maps: filters, what is known about each sample, and the picture."""

import re
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from fewparts.core.errors import InputError
from fewparts.core.options import is_command, option, renamed
from fewparts.jobs._reading import Reading
from fewparts.jobs._run import Run
from fewparts.jobs.job import Options

if TYPE_CHECKING:
    import numpy as np

    from fewparts.io import Genotypes, Samples, SampleTable

_GROUP_NAMES = ("population", "pop", "group", "label", "class", "region", "country", "species")


@dataclass(frozen=True, kw_only=True)
class Filters(Options):
    """Genotypes.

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
    skip_chromosomes: str | object = None

    def __post_init__(self) -> None:
        for name, end in (("min_frequency", 0.499), ("max_missing", 1), ("max_r2", 1)):
            if not 0 <= (getattr(self, name) or 0) <= end:
                raise InputError(f"{option(name)} is a share between 0 and {end:.1g}.")
        if self.max_r2 == 0:
            raise InputError(f"{option('max_r2')} must be above 0; 1 turns pruning off.")

    def skipped(self) -> list[str] | None:
        given: Any = self.skip_chromosomes
        if given is None:
            return None
        names = (
            str(x).strip()
            for x in (given if isinstance(given, list | tuple) else str(given).split(","))
        )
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
            f"missing, {counts['rare']:,} rare and {counts['linked']:,} linked "
            f"(see {option('no_filter', True)})"
        )
        return kept, counts

    def refuse(self, path: str) -> None:
        for each in fields(self):
            if getattr(self, each.name) is not each.default:
                raise InputError(f"{path}: {option(each.name)} is for genotypes only.")


class Known(NamedTuple):
    """About each sample."""

    groups: "np.ndarray | None"
    group_name: str
    coordinates: "np.ndarray | None"


@dataclass(frozen=True, kw_only=True)
class About(Options):
    """About the samples.

    Parameters
    ----------
    color
        The column to colour by, in the data or in `samples`; by default the label, or a column
        named like population.
    align
        Two such columns to turn the map onto: longitude and latitude, or another map's axes.
    """

    color: str | None = None
    align: tuple[str, str] | None = None

    def __post_init__(self) -> None:
        first, second = (name.lower() for name in self.align or ("", ""))
        if self.align and first == second:
            raise InputError(f"{option('align')} takes two different columns.")
        if first.startswith("lat") and second.startswith(("lon", "lng")):
            raise InputError(f"{option('align')} takes the longitude first, and then the latitude.")

    @property
    def is_geographic(self) -> bool | None:
        """By the columns' names; None if they do not tell."""
        first, second = (name.lower() for name in self.align or ("", ""))
        if first.startswith(("lon", "lng")) and second.startswith("lat"):
            return True
        return False if re.match(r"(pc|dim|umap|tsne|mds|x\b)", first) else None

    def read(
        self, given: Any, reading: Reading, filters: Filters, run: Run
    ) -> tuple["Genotypes | Samples", Known]:
        import numpy as np

        from fewparts.io import Genotypes, Samples, as_numbers, read_sample_table
        from fewparts.jobs._inputs import holds_genotypes, name_of

        data: Genotypes | Samples
        path, is_read = name_of(given), holds_genotypes(given) or isinstance(given, Samples)
        if holds_genotypes(given):
            data = reading.read_genotypes(given, run, filters.skipped())
        else:
            filters.refuse(path)
            # With a table, a number counts its columns and not the data's.
            wanted = filter(None, () if is_read else (self.color, *(self.align or ())))
            aside = [name for name in wanted if reading.samples is None or not name.isdecimal()]
            own_options = replace(reading, samples=None, samples_id=None, samples_sheet=None)
            with renamed(aside="color"):
                data = (own_options if is_read else reading).read_samples(given, run, aside=aside)
        families: Any = data.families if isinstance(data, Genotypes) else None
        table = None if isinstance(data, Genotypes) else data.table
        if is_read and reading.samples is not None:
            with renamed(id="samples_id", sheet="samples_sheet"):
                table = read_sample_table(
                    reading.samples,
                    data.ids.tolist(),
                    id=reading.samples_id,
                    sheet=reading.samples_sheet,
                    families=families,
                    encoding=reading.encoding,
                )
            run.note(table.summary)
        own = {} if isinstance(data, Genotypes) else data.aside
        if families is not None and self.color and self.color.lower() in ("family", "fid"):
            own = {self.color: families}

        def column(name: str, purpose: str) -> "np.ndarray":
            """From the table, unless it is only in the data."""
            if table and (table.has(name) or name not in own):
                return (table.texts if purpose == "color" else table.numbers)(name, purpose)
            if name not in own:
                raise InputError(
                    f"{path}: it has no column {name!r} for {option(purpose)}; check the name, or "
                    f"give a table that has it with {option('samples')}."
                )
            if purpose == "color":
                return own[name]
            return as_numbers(own[name], lambda i: f"{path}: {name} of sample {data.ids[i]}")

        groups = (column(self.color, "color"), self.color) if self.color else _groups(data, table)
        places = self.align and np.column_stack([column(name, "align") for name in self.align])
        return data, Known(*groups, places)


def _groups(data: Any, table: "SampleTable | None") -> tuple["np.ndarray | None", str]:
    """By default."""
    from fewparts.io import Samples, as_text

    if table and (name := next(filter(table.has, _GROUP_NAMES), None)):
        return table.texts(name), name
    if isinstance(data, Samples) and data.y is not None:
        return as_text(data.y), data.layout.label_name or "label"
    if isinstance(data, Samples) and (label := data.layout.label_name or "label") in data.aside:
        return data.aside[label], label  # some samples have none
    if isinstance(data, Samples) and data.groups is not None:
        names = data.groups.astype(str)
        if 2 * len(set(names.tolist())) <= len(names):  # a few repeated ids would label every mark
            return names, data.layout.group_name or "group"
    return None, ""


@dataclass(frozen=True, kw_only=True)
class MapPlot(Options):
    """Pictures: PNG, SVG or PDF.

    Parameters
    ----------
    plot
        Draw the map to this file.
    axes
        The two components to draw, if not 1 and 2. Such a picture is not aligned.
    ellipses
        Outline where 95% of each group would lie, if it were Gaussian.
    """

    plot: str | None = None
    axes: tuple[int, int] | None = None
    ellipses: bool = False

    def __post_init__(self) -> None:
        if self.axes and self.axes[0] == self.axes[1]:
            raise InputError(f"{option('axes')} takes two different components.")

    @property
    def components(self) -> list[int]:
        """The two that are drawn, from 0."""
        return [k - 1 for k in self.axes or (1, 2)]

    def check_use(self, run: Run) -> None:
        """In Python, the result can still be drawn."""
        if is_command() and self.plot is None and not run.report and (self.axes or self.ellipses):
            raise InputError(
                f"{option('axes')} and {option('ellipses')} are for a picture; add "
                f"{option('plot')} or {option('report')}."
            )

    def check_components(self, n_components: int) -> None:
        if (self.plot or self.axes) and not all(0 <= k < n_components for k in self.components):
            first, second = self.axes or (1, 2)
            raise InputError(
                f"the picture needs components {first} and {second}, but the map has "
                f"{n_components}; check {option('components')} and {option('axes')}."
            )
