"""Compiled loops over packed bags."""
