"""The ``fewparts`` command. It parses, runs one of `fewparts.jobs`, and prints the result."""

from fewparts.cli._app import main

__all__ = ["main"]
