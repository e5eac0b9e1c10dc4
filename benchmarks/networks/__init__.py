"""Error rates of the edge test: `python -m benchmarks.networks`."""
