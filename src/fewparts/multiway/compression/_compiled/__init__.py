"""Compiled loops. They check no bounds."""
