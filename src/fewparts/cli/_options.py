"""Options that several commands share."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

from fewparts.cli._run import Run
from fewparts.core.errors import InputError

if TYPE_CHECKING:
    from fewparts.bags import BagClassifier
    from fewparts.classify import ResidualClassifier
    from fewparts.io import Bags, Samples


@Parameter(name="*", group=Group("Reading the data", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read a data file.

    Parameters
    ----------
    label
        The column (a name, or a number from 1) or variable with the classes.
    bag
        The column that names each row's bag, where a bag of rows has one label.
    id
        The column that names each sample, or each instance of a bag.
    group
        The column that ties samples together, such as a patient. No split divides a group.
    drop
        A column to leave out; may be repeated.
    keep
        A column to use as a feature although it seems to be an id or bookkeeping, or to give the
        labels away; may be repeated.
    task
        Take each number of the label for a class, although they look like amounts.
    exact_names
        Labels, groups and bags that differ by case or spaces are different, and NA is a class.
    positive_if_any
        The rows of a bag have labels of their own, and it is positive if any of them is.
    variable
        The variable with the samples in a .mat, .npz or HDF5 file.
    sheet
        The sheet of a workbook (a name, or a number from 1), if several could be meant.
    encoding
        The encoding of a text file, if it is not recognised.
    size
        Resize images to WIDTHxHEIGHT, such as 32x32.
    """

    label: str | None = None
    bag: str | None = None
    id: str | None = None
    group: str | None = None
    drop: Annotated[list[str] | None, Parameter(consume_multiple=False)] = None
    keep: Annotated[list[str] | None, Parameter(consume_multiple=False)] = None
    task: Literal["classes"] | None = None
    exact_names: bool = False
    positive_if_any: bool = False
    variable: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    size: str | None = None

    def read(self, path: str, run: Run | None, **more: Any) -> "Samples | Bags":
        from fewparts.io import read_data

        samples = read_data(path, **self.options(), **more)
        if run:
            run.note(samples.summary)
        return samples

    def options(self) -> dict[str, Any]:
        """As the readers take them."""
        size = None
        if self.size is not None:
            if not (sides := re.fullmatch(r"([0-9]{1,5})[xX×]([0-9]{1,5})", self.size)):
                raise InputError(
                    f"--size needs a width and a height, such as 32x32, not {self.size!r}."
                )
            size = int(sides[1]), int(sides[2])
        return vars(self) | {"drop": self.drop or (), "keep": self.keep or (), "size": size}

    def read_samples(self, path: str, run: Run, **more: Any) -> "Samples":
        """For a command that has no use for bags."""
        from fewparts.io import Bags

        try:
            found = self.read(path, run, **more)
        except InputError as error:  # a map or an index is made, and not trained
            raise InputError(str(error).replace("training data", "original data")) from error
        if isinstance(found, Bags):
            raise InputError(f"{path}: it holds bags, but this command takes one row a sample.")
        return found

    def files(self) -> list[str]:
        """What may name further input files."""
        table = self.label and self.label.rpartition(":")[0]  # of TABLE:COLUMN
        return [name for name in (self.label, table, self.bag, self.id, self.group) if name]


@Parameter(name="*", group=Group("The classifier", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class Method:
    """Which classifier to train.

    Parameters
    ----------
    method
        auto (the default) tunes itself; src is linear, ksrc has a kernel, and dictionary is small.
        For bags: auto, dictionary, the ensembles subspace and bagging, or the baseline drs.
    solver
        How samples are coded; ols by default. This and the next options turn off auto.
    n_nonzero
        The most training samples in one explanation: up to 30 by default, and 10 atoms for bags.
    n_atoms
        The atoms in a class's dictionary; 64 by default, and 32 for bags.
    alpha
        The penalty of lasso and ridge; 0.01 by default.
    positive
        Allow no negative weight.
    kernel
        rbf by default for ksrc.
    degree
        Of the poly kernel: any positive number, 3 by default.
    gamma
        Of the rbf or poly kernel.
    robust
        Look for corrupted values in every sample, not only in those that fit badly; or in none.
    scaling
        What is done to the features first; none by default. Bags choose asinh or sqrt.
    metric
        How instances of bags are compared; by default, several are tried.
    """

    method: Literal["auto", "src", "ksrc", "dictionary", "subspace", "bagging", "drs"] | None = None
    solver: Literal["ols", "omp", "mp", "lasso", "bp", "ridge"] | None = None
    n_nonzero: int | None = None
    n_atoms: int | None = None
    alpha: float | None = None
    positive: bool | None = None
    robust: Annotated[bool | None, Parameter(negative="--no-robust")] = None
    kernel: Literal["linear", "rbf", "poly"] | None = None
    degree: float | None = None
    gamma: float | None = None
    scaling: (
        Literal["none", "sqrt", "shift", "shift-sqrt", "center", "standard", "asinh"] | None
    ) = None
    metric: Literal["euclidean", "cosine", "inner"] | None = None

    def build(self, run: Run) -> "ResidualClassifier":
        from fewparts.classify import SparseClassifier, SparseClassifierCV
        from fewparts.classify.learned import DictionaryClassifier

        settings = self._settings()
        for option, value in (
            ("method", self.method),
            ("scaling", self.scaling),
            ("metric", self.metric),
        ):
            if value in ("subspace", "bagging", "drs", "asinh") or (value and option == "metric"):
                raise InputError(f"--{option} {value} is for bags; name their column with --bag.")
        if self.method == "dictionary":
            if unused := set(settings) - {"solver", "n_nonzero", "n_atoms", "scaling"}:
                raise InputError(
                    f"--method dictionary takes no {_option(min(unused))}; leave it out."
                )
            return DictionaryClassifier(**settings, random_state=run.seed, n_jobs=run.jobs)
        if "n_atoms" in settings:
            raise InputError("--n-atoms would have no effect; add --method dictionary.")
        settings.pop("robust", None)
        common: dict[str, Any] = {
            "robust": "auto" if self.robust is None else self.robust,
            "random_state": run.seed,
            "n_jobs": run.jobs,
        }
        if self.method == "auto" and settings:
            option = _option(next(iter(settings)))
            raise InputError(
                f"--method auto chooses its own settings; leave out either it or {option}."
            )
        if self.method in (None, "auto") and not settings:
            return SparseClassifierCV(**common)
        kernel = settings.setdefault("kernel", self._implied_kernel())
        for option, applies, needed in [
            ("alpha", self.solver in ("lasso", "ridge"), "--solver lasso or ridge"),
            ("degree", kernel == "poly", "--kernel poly"),
            ("gamma", kernel != "linear", "--kernel rbf or poly"),
        ]:
            if option in settings and not applies:
                raise InputError(f"--{option} would have no effect; add {needed}, or leave it out.")
        return SparseClassifier(**settings, **common)

    def build_for_bags(self, run: Run) -> "BagClassifier":
        from fewparts.bags import SCALINGS, BagClassifier

        settings, method = self._settings(), self.method or "auto"
        if method in ("src", "ksrc"):
            raise InputError(
                f"--method {method} is not for bags; use auto, dictionary, subspace, bagging or "
                "drs, or take the rows as samples with --group in the place of --bag."
            )
        if self.scaling not in (None, *SCALINGS):
            raise InputError(f"--scaling for bags is one of {', '.join(SCALINGS)}.")
        sizes = () if method == "drs" else ("n_atoms", "n_nonzero")
        if unused := set(settings) - {"scaling", "metric", *sizes}:
            raise InputError(
                f"--method {method} on bags takes no {_option(min(unused))}; leave it out."
            )
        return BagClassifier(method, **settings, random_state=run.seed, n_jobs=run.jobs)

    def _settings(self) -> dict[str, Any]:
        from fewparts.core.checks import check_number

        settings = {k: v for k, v in vars(self).items() if v is not None and k != "method"}
        if self.robust is False:  # which suits the methods that never repair, too
            del settings["robust"]
        for name in ("n_nonzero", "n_atoms", "alpha", "degree", "gamma"):
            if name in settings:
                check_number(settings[name], _option(name), above=0)
        return settings

    def _implied_kernel(self) -> str:
        if self.degree is not None:
            return "poly"
        return "rbf" if self.method == "ksrc" or self.gamma is not None else "linear"


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")
