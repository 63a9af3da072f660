"""What is particular to bags."""
