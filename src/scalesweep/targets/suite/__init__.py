"""A suite of asv or of pytest-benchmark, unchanged. Each benchmark is a problem."""
