"""The demo's input files, and the jobs that it runs on them."""

from fewparts.demo._inputs import CREDITS, input_files
from fewparts.demo._steps import STEPS
