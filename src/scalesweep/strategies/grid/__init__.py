"""Every combination of a sweep's values."""
