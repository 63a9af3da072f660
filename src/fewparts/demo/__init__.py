"""The demo's input files, and the commands that it runs on them."""

from fewparts.demo._inputs import CREDITS, input_files
from fewparts.demo._jobs import JOBS, Job

__all__ = ["CREDITS", "JOBS", "Job", "input_files"]
