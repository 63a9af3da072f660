"""The readers of bags: one file for each format, and the steps that they share."""
