"""Sparse coding: one pursuit engine, and the dictionaries and kernels that feed it.

`sparse_code` is for users; the rest is what the classifiers build on.
"""

from fewparts.sparse._atoms import Atoms, LinearAtoms, Queries, products
from fewparts.sparse._code import compile_engine, sparse_code
from fewparts.sparse._kernel_atoms import KernelAtoms, PrecomputedAtoms, ProjectedAtoms
from fewparts.sparse._kernels import (
    Custom,
    Gaussian,
    Kernel,
    Polynomial,
    is_semidefinite,
    kernel_matrix,
    natural_gamma,
    positive_part,
)
from fewparts.sparse._pursuit import Codes, pursue
from fewparts.sparse._ridge import Ridge
from fewparts.sparse._solver import PENALISED_SOLVERS, SOLVERS, Solver
