"""Many-way arrays as a few low-order terms."""
