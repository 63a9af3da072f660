"""Sparse coding: one pursuit engine, and the dictionaries and kernels that feed it."""

from fewparts.sparse._code import sparse_code

__all__ = ["sparse_code"]
