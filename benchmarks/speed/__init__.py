"""The speed benchmark: `python -m benchmarks.speed DATA`. docs/benchmarks.md has its figures."""
