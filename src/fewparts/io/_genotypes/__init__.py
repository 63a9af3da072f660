"""Readers of genotypes."""
