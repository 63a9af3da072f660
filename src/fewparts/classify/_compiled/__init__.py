"""Passes over queries."""
