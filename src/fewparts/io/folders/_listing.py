"""Tell what a folder holds, and what its subfolders and its table say of each file."""

import os
import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fewparts.core.options import option
from fewparts.core.text import count, file_name, listing, quoted
from fewparts.io._formats import by_suffix, format_of
from fewparts.io._rows import Rows, bare_rows, fact
from fewparts.io._source import Request, Source, decoding
from fewparts.io.folders._walk import list_files
from fewparts.io.schema._sheets import named_file

_LABEL_FILE = re.compile(
    r"(?i)((.*[ _.-])?labels?|classes|targets|metadata|manifest|samples|sample.?sheet)"
    r"\.((csv|tsv|txt)(\.gz)?|xls[xmb]?|ods|parquet|pq)"
)
_SET_ASIDE = re.compile(r"(?i)(~|\.(bad|bak|old|orig|part|thm|thumb|tmp))$")
_SPLITS = re.compile(r"(?i)(train|test|val|valid)(ing|ation)?([ _-]?set)?")


@dataclass(frozen=True)
class Folder:
    """Paths within it."""

    request: Request
    names: list[str]  # of all its files

    @classmethod
    def of(cls, request: Request) -> "Folder":
        with decoding(request.given, "folder"):
            return cls(request, list_files(request.path))

    @cached_property
    def visible(self) -> list[str]:
        """Excel keeps a lock file beside a workbook that is open."""
        return [x for x in self.names if not file_name(x).startswith((".", "~$"))]

    @cached_property
    def images(self) -> list[str]:
        """Also those that only their first bytes give away, such as Yale's subject01.happy."""

        def is_image(name: str) -> bool:
            if known := by_suffix(name):
                return known.kind == "images"
            # A name such as 1.pgm.bad or 1.png.bak is how people take an image out of a set.
            is_set_aside = _SET_ASIDE.search(name) or by_suffix(Path(name).stem)
            return not is_set_aside and format_of(self.request.path / name).kind == "images"

        return list(filter(is_image, self.visible))

    @cached_property
    def data(self) -> list[str]:
        """The tables and arrays. Text files are more often notes."""
        kinds = ((x, by_suffix(x)) for x in self.visible if not x.lower().endswith(".txt"))
        return [x for x, known in kinds if known and known.kind in ("tables", "arrays")]

    def refuse_unread(self) -> None:
        """Name what it holds, if that is mostly of a format that is not read."""
        files = [
            x for x in sorted(set(self.visible) - set(self.images)) if not _LABEL_FILE.fullmatch(x)
        ]
        if len(files) > 2 * len(self.images) and 3 * len(self.data) <= len(files) + 3:
            some = [format_of(self.request.path / x) for x in files[:: len(files) // 25 + 1]]
            found, n_found = Counter(some).most_common(1)[0]
            if 2 * n_found > len(some) and found.remedy and not found.holds:
                raise self.request.error(f"{found.name} cannot be read; {found.remedy}")
            if found.name == "ENVI cube":
                raise self.request.error("it holds ENVI cubes; give one of them")

    def with_table(self, files: list[str], *, seeks: bool) -> tuple[list[str], Request]:
        """The files without the table of their labels, and the request with it as `samples`."""
        request, sheet = self.request, self.request.samples
        if found := named_file(request.label, request):
            sheet, request = Source(found[0]), replace(request, label=found[1])
        elif request.label and by_suffix(request.label.rpartition(":")[0] or request.label):
            raise request.error(
                f"there is no file {quoted(request.label)}; check the path of {option('label')}"
            )
        top = [x for x in self.visible if "/" not in x and seeks and not sheet]
        named = [x for x in top if _LABEL_FILE.fullmatch(x)]
        named = [x for x in named if x.lower().startswith("labels.")] or named
        tables = [x for x in top if x in self.data and kind_of(x) != "arrays"]
        # A lone table among other files, or above folders, is none of them.
        if (
            len(named := named or tables * (len(tables) == 1 and len(set(files) - set(tables)) > 1))
            > 1
        ):
            raise request.error(
                f"several tables could hold the labels; give {option('samples')} one of {listing(named)}"
            )
        if sheet := sheet or (Source(str(request.path / named[0])) if named else None):
            own = sheet.sheet or (request.sheet if kind_of(sheet.given) == "workbook" else None)
            sheet = replace(sheet, sheet=own, encoding=request.encoding)
            files = [
                x
                for x in files
                if os.path.realpath(request.path / x) != os.path.realpath(sheet.given)
            ]
        return files, replace(request, samples=sheet)

    def rows(self, files: list[str], request: Request, X: Any = None, **fields: Any) -> Rows:
        """With a folder's name for the label, and that of one inside it for the group."""
        parts = [name.split("/") for name in files]
        depths, sheet = Counter(map(len, parts)), request.samples and Path(request.samples.given)
        splits = [x for own in parts for x in own[:-1] if _SPLITS.fullmatch(x)]
        is_regular = len(depths) == 1 and max(depths) <= 3 and not (splits and max(depths) == 3)
        if not is_regular and request.needs_labels and not sheet:
            odd = next(
                (
                    x
                    for x, own in zip(files, parts, strict=True)
                    if len(own) != depths.most_common(1)[0][0]
                ),
                files[0],
            )
            raise request.error(
                f"{odd} is not directly inside a class's folder, nor in that of a patient there; "
                "give a folder that holds one folder for each class, all laid out alike"
            )
        facts = [fact("", files, "the file's name", "")]
        if is_regular and max(depths) > 1:
            facts.append(fact("folder", [own[0] for own in parts], "the folder's name", "group"))
        if is_regular and max(depths) > 2:
            facts.append(
                fact("subfolder", [own[1] for own in parts], "the inner folder's name", "person")
            )
        strays = sorted(set(self.names).difference(files))
        strays = [
            x
            for x in strays
            if not sheet or os.path.realpath(request.path / x) != os.path.realpath(sheet)
        ]
        notes = [
            *fields.pop("notes"),
            *[f"skipped {count(len(strays), 'stray file')} ({listing(strays, 4)})"] * bool(strays),
        ]
        width = 0 if X is None else X.shape[1]
        fields = {"ids": np.array(files), "unit": "file", "are_features": True} | fields
        declared = {"label": width + 1} if facts[1:] else {}
        return bare_rows(
            request,
            len(files) if X is None else X,
            facts=facts,
            declared=declared,
            notes=notes,
            **fields,
        )


def kind_of(name: str) -> str:
    """By its suffix: "workbook", "tables", "arrays", and so on."""
    known = by_suffix(name)
    return "" if not known else known.name if known.name == "workbook" else known.kind
