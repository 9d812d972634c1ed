"""Scaling studies that say which setting is fastest while still right, and why."""

from scalesweep.interface import Check, Output, Skip, Study, Trial, shared_reference
from scalesweep.lazy import lazy_names

__version__ = "0.4.0"
__all__ = [
    "Check",
    "Output",
    "Skip",
    "Study",
    "Trial",
    "best",
    "load",
    "open_point",
    "open_sweep",
    "predict",
    "race",
    "run",
    "shared_reference",
    "workflow_path",
]

# Lazy, so that a kernel's process neither loads them nor takes them into its id. Their types are
# in __init__.pyi.
__getattr__ = lazy_names(
    __name__,
    {
        "best": "advice",
        "predict": "present.predicting",
        "race": "racing.functions",
        "run": "pipeline.local",
        "load": "present.files",
        "open_point": "store.datasets",
        "open_sweep": "present.datasets",
        "workflow_path": "pipeline.starter_files",
    },
)
