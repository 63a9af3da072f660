"""The ``fewparts`` command. Its files import NumPy and the rest only once a command runs."""

from fewparts.cli._app import main

__all__ = ["main"]
