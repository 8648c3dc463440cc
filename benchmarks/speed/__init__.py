"""The speed benchmark: `python -m benchmarks.speed DATA`. docs/speed.md gives the method."""
