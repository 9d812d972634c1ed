"""Runners make a `Trial` of an entry, in the kernel's process.

Each is a module with one function, `load(entry, threads)`. It imports or builds what the point
needs, and returns a function of no arguments that prepares the trial.
"""

from collections.abc import Callable
from importlib import import_module

from scalesweep.interface import Trial
from scalesweep.model.contests import Entry

RUNNERS = {
    "python": "scalesweep.worker.function.arguments",
    "calibration": "scalesweep.runners.calibration",
}


def load(entry: Entry, threads: int) -> Callable[[], Trial]:
    prepare: Callable[[], Trial] = import_module(RUNNERS[entry.runner]).load(entry, threads)
    return prepare
