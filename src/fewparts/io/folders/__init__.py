"""Folders with a file for each sample: images and spectra."""
