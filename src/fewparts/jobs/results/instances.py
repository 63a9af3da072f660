"""What predict writes of single instances: a table of them all, and heat maps."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from fewparts.core.errors import InputError
from fewparts.core.text import count, listing, quoted
from fewparts.io import as_text, atomic_write, check_output, csv_text, writing
from fewparts.jobs._run import Run
from fewparts.models.answers import Case

_UNSAFE = re.compile(
    r"[^\w.()+ -]|^[. ]|^(?=(?i:con|prn|aux|nul|com\d|lpt\d)(\.|$))"
)  # on any system


class InstanceWriter:
    """It takes a bag at a time, as all the instances may not fit in memory."""

    def __init__(self, table: BinaryIO | None, folder: Path | None) -> None:
        self.table, self.folder = table, folder
        self.drawn, self.unplaced = set[str](), list[str]()

    def add(self, case: Case) -> None:
        if self.table:
            header, rows = _table(case)
            text = csv_text(header, rows)
            text = text.removeprefix(csv_text(header, ())) if self.table.tell() else text
            self.table.write(text.encode(errors="backslashreplace"))
        if self.folder:
            self._draw(case, self.folder)

    def _draw(self, case: Case, folder: Path) -> None:
        from fewparts.report import save_figure
        from fewparts.report.pages._cases import verdict
        from fewparts.report.pages._heat_maps import heat_maps

        maps, bag = heat_maps(case), case.answer.id
        self.unplaced += [] if maps else [bag]
        for each in maps:
            with writing(folder):
                folder.mkdir(exist_ok=True)
            lines = [f"{bag}: {verdict(case.answer)}", *{each.name} - {"", bag}]
            save_figure(
                each.draw(*lines),
                folder
                / self._free_name(each.name if bag in each.name else f"{bag} {each.name}".strip()),
            )

    def _free_name(self, name: str) -> str:
        stem = _UNSAFE.sub("_", name).encode()[-200:].decode(errors="ignore")
        names = (f"{stem}{f'_{k}' * (k > 1)}.png" for k in range(1, len(self.drawn) + 2))
        self.drawn.add(
            (found := next(x for x in names if x.casefold() not in self.drawn)).casefold()
        )
        return found


def _table(case: Case) -> tuple[list[str], Iterator[Sequence[Any]]]:
    (coordinates, files), scores = case.places, case.why.class_scores
    points = np.full((len(scores), 2), np.nan) if coordinates is None else coordinates
    columns = {
        "bag": [case.answer.id] * len(scores),
        "file": [""] * len(scores) if files is None else files.tolist(),
        "instance": case.instance_ids.tolist(),
        **{axis: as_text(own).tolist() for axis, own in zip("xy", points.T, strict=True)},
        **{f"score_{k}": x.round(4).tolist() for k, x in zip(case.classes, scores.T, strict=True)},
    }
    return list(columns), zip(*columns.values(), strict=True)


def check_folder(folder: str, inputs: Sequence[Any]) -> None:
    """Pictures among the bags would be taken for data."""
    path = Path(folder).resolve()
    if any(isinstance(x, str) and path.is_relative_to(Path(x).resolve()) for x in inputs):
        raise InputError(f"{folder}: it is an input, or lies in one; choose another folder.")
    if path.is_file() or path.suffix.lower() in (".png", ".svg", ".pdf", ".jpg"):
        raise InputError(f"{folder}: each bag gets a picture, so give the name of a folder.")
    check_output(path / "probe" if path.is_dir() else path)


@contextmanager
def instance_writer(table: str | None, folder: str | None, run: Run) -> Iterator[InstanceWriter]:
    with nullcontext() if table is None else atomic_write(table) as file:
        yield (writer := InstanceWriter(file, None if folder is None else Path(folder)))
    if writer.drawn:
        run.record.saved.append(f"{count(len(writer.drawn), 'heat map')} in {folder}")
    if writer.unplaced:
        names = listing(map(quoted, writer.unplaced), 4)
        run.warn(
            f"No heat map for {names}, whose instances have no coordinates: a variable named "
            "coords, or columns x and y."
        )
