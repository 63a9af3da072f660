"""Passes over held-out scores."""
