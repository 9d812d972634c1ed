"""Listing and running the benchmarks of asv and of pytest-benchmark."""
