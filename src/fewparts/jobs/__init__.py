"""A function for each command, with the command's options as its keywords.

Data may be a path, a DataFrame or what a reader returned. Each result has ``to_dict()``, which is
what ``--json`` prints, and ``to_html(path)``, which is what ``--report`` writes, and it shows in a
notebook. A job's file imports NumPy and the rest only once it runs, so that help is quick.
"""

from fewparts.jobs._compress import compress, restore
from fewparts.jobs._decompose import decompose
from fewparts.jobs._demo import demo
from fewparts.jobs._evaluate import evaluate
from fewparts.jobs._fill import fill
from fewparts.jobs._fit import fit
from fewparts.jobs._index import index, search
from fewparts.jobs._info import info
from fewparts.jobs._map import map, project
from fewparts.jobs._predict import predict
from fewparts.jobs._scene import scene

# In the order of the command's help.
__all__ = [  # noqa: RUF022
    "demo",
    "evaluate",
    "fit",
    "predict",
    "scene",
    "decompose",
    "fill",
    "compress",
    "restore",
    "index",
    "search",
    "map",
    "project",
    "info",
]
