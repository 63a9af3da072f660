"""The page of each result. It is in the file that is named like the result's own."""

from dataclasses import replace
from functools import singledispatch
from importlib import import_module

from fewparts.jobs.results.base import Result
from fewparts.report import Page


@singledispatch
def page(result: Result) -> Page:
    raise NotImplementedError


def page_of(result: Result) -> Page:
    # Importing them all would cost a report on an array the import of scikit-learn.
    import_module(f"{__name__}.{type(result).__module__.rpartition('.')[2]}")
    return replace(page(result), record=result.record)
