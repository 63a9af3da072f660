"""Loops over packed genotypes."""
