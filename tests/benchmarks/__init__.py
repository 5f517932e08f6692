"""Benchmarks. Each runs as `python -m tests.benchmarks.NAME` and prints ratios measured in one run."""
