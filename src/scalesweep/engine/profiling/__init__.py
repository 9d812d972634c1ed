"""Untimed calls under py-spy, perf and XLA's profiler, of the points that a verdict compares."""
