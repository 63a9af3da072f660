"""fewparts beside its peers. ``python -m benchmarks [NAME ...]`` prints the table."""
