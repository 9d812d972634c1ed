"""The expected value: computed before the kernel's first call, and kept out of its way."""

import gc
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scalesweep.interface import Skip, Trial, memory_limit_bytes
from scalesweep.worker.function.checks.inputs import Inputs
from scalesweep.worker.function.checks.parts import Row, is_spread, map_parts, plain
from scalesweep.worker.function.reach import reads_only_singles, within_reach
from scalesweep.worker.function.waiting import awaited
from scalesweep.worker.heap import release_freed_memory
from scalesweep.worker.protocol import DiskFailure, explain_write_error

_GUARDED_SHARE = 0.2
"""Of the memory limit: the most that copies of the inputs may take."""
_ON_DISK = object()


class Expectation:
    """Its arrays wait in a file, so they neither share the kernel's memory nor count toward it."""

    def __init__(self, trial: Trial, scratch: Path | None) -> None:
        self._trial, self._scratch = trial, scratch
        self._tree: Any = None
        self._file: Any = None
        self.has_single_inputs = reads_only_singles(trial.check or trial.expected)
        self.is_early = False
        """False for an `expected` that works only after a run."""

    def compute(self) -> None:
        try:
            self._reset()
            # A reference that works in place or fills a cache must not do the kernel's work.
            inputs = Inputs(self._trial.run, _GUARDED_SHARE * memory_limit_bytes())
            try:
                value = self._called()
                self._put_away(value)
            finally:
                inputs.restore()
                del inputs
        except (Skip, MemoryError, DiskFailure):
            raise
        except Exception:  # If it is broken, it fails again after the run, and is reported then.
            return
        del value
        gc.collect()
        release_freed_memory()

    def now(self) -> Any:
        """From the inputs as `reset` leaves them, or else as they are."""
        self._reset()
        return self._called()

    def _reset(self) -> None:
        if self._trial.reset:
            awaited(self._trial.reset())

    def _called(self) -> Any:
        assert self._trial.expected is not None
        value = awaited(self._trial.expected())
        return plain(list(value) if isinstance(value, Iterator) else value)

    def kept(self) -> Any:
        if self._file is None:
            return self._tree
        import pickle

        self._file.seek(0)
        return map_parts(lambda p: pickle.load(self._file) if p is _ON_DISK else p, self._tree)

    def _put_away(self, value: Any) -> None:
        try:
            self._file = None
            self._tree = map_parts(self._put_part_away, value)
        except OSError as error:
            raise DiskFailure(explain_write_error(error)) from error
        self.is_early = True

    def _put_part_away(self, part: Any) -> Any:
        if is_spread(part) or not (isinstance(part, Row | set | bytearray) or _is_array(part)):
            return part
        import pickle  # A single number needs no file, and these imports cost it a tenth more.
        import tempfile

        self._file = self._file or tempfile.TemporaryFile(dir=self._scratch)  # noqa: SIM115
        pickle.dump(part, self._file, pickle.HIGHEST_PROTOCOL)
        self._file.flush()
        return _ON_DISK


def _is_array(part: Any) -> bool:
    return hasattr(part, "shape") or hasattr(part, "data_vars")


def share_compiled_code(trial: Trial) -> bool:
    """Then what `expected` compiled, the kernel would have had to."""
    compiled = {
        id(value)
        for value in within_reach(trial.run)
        if callable(value) and (hasattr(value, "py_func") or hasattr(value, "lower"))
    }
    return any(id(value) in compiled for value in within_reach(trial.expected))
