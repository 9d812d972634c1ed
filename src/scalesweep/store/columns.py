"""The columns of summary.csv that are not a study's own."""

LEADING_COLUMNS = ("sweep", "study", "id", "store", "status", "message")
MEASURED_COLUMNS = (
    "seconds",
    "seconds_low",
    "seconds_high",
    "compile_seconds",
    "peak_memory_mb",
    "error",
)
DETAIL_COLUMNS = (
    "error_tolerance",
    "return_seconds",
    "warmup_seconds",
    "cpu_ratio",
    "device_memory_mb",
    "measured_rounds",
    "sample_count",
    "timing_flags",
    "ran_on",
)
ADDED_COLUMNS = (
    "verdict",
    "relative",
    "relative_low",
    "relative_high",
    "mean_seconds",
    "cores",
    "speedup",
    "efficiency",
    "core_hours",
    "machine",
)
"""A study's parameter or metric of such a name keeps it, and the column here gets `PREFIX`."""
PREFIX = "scalesweep_"
RESERVED_COLUMNS = LEADING_COLUMNS + MEASURED_COLUMNS + DETAIL_COLUMNS
"""No parameter may have one of these names."""
