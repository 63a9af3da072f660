"""Multiple-instance learning: `python -m benchmarks.bags` scores every method on 11 sets."""
