"""Untimed calls of a study's kernel, for the profilers."""

import sys
import traceback

from scalesweep.worker.function.runtimes.xla_trace import XlaTrace
from scalesweep.worker.function.timing import Sampler
from scalesweep.worker.function.xla_programs import live_programs
from scalesweep.worker.protocol import OperationShare, Rehearsed, Symbol


def rehearse(sampler: Sampler, seconds: float) -> Rehearsed:
    """Both look into their libraries further than those promise, and must not fail the round."""
    trace, operations, symbols = None, list[OperationShare](), list[Symbol]()
    try:
        trace = XlaTrace() if live_programs() else None
    except Exception:
        traceback.print_exc()
    windows, calls = sampler.rehearse(seconds)
    try:
        operations = trace.stop(windows, live_programs()) if trace else []
        if "numba.core.dispatcher" in sys.modules:
            from scalesweep.worker.function.runtimes import numba_symbols

            symbols = numba_symbols.symbols()
    except Exception:
        traceback.print_exc()
    return Rehearsed(windows=windows, calls=calls, operations=operations, symbols=symbols)
