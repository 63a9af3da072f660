"""The compiled side of `core.rows`."""
