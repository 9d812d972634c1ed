"""Checking other calls than the last, since a race between threads may spoil one in a thousand."""

import marshal
import math
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from scalesweep.worker.function.checks.parts import plain
from scalesweep.worker.function.timing import Sampler
from scalesweep.worker.function.waiting import children_of

SHARE = 0.1
"""Of a round's time, which they may take."""
ENOUGH_CALLS = 3000
_ALWAYS_JUDGED = 10
_SMALL_BYTES, _BYTES_OF_AN_ITEM, _MOST_KEPT_BYTES = 300_000, 30, 50_000_000


class SpotChecks:
    """Small results are set aside between samples, each different one once, and judged later.

    Judging them at once would load the expected value, and add that to the kernel's memory.
    """

    def __init__(self, scratch: Path) -> None:
        self._path, self._seen = scratch / "results", set[int]()
        self._is_small: bool | None = None
        self._sampler: Sampler | None = None
        self._sampled = self._spent = self._deadline = self._cost = 0.0
        self._kept_bytes = self._calls = 0

    def set_aside(self, result: Any, seconds: float) -> None:
        self._sampled += seconds
        if (
            self._is_small is False
            or self._spent > SHARE * self._sampled
            or self._kept_bytes > _MOST_KEPT_BYTES
        ):
            return
        started, self._is_small = time.perf_counter(), _is_small(result)
        if self._is_small and (pickled := self._if_new(result)):
            with suppress(OSError), self._path.open("ab") as file:
                marshal.dump(pickled, file)
                self._kept_bytes += len(pickled)
        self._spent += time.perf_counter() - started

    def allow(self, sampler: Sampler | None, round_seconds: float, check_seconds: float) -> bool:
        """Starts the time for `results`. True if it allows a further call."""
        self._sampler, self._deadline = (
            sampler,
            time.perf_counter() + SHARE * round_seconds - self._spent,
        )
        call_seconds = sampler.sample_seconds / sampler.calls_per_sample if sampler else math.inf
        self._cost = call_seconds + (0 if self._is_small else check_seconds)
        return self._has_time()

    def _has_time(self) -> bool:
        return self._calls < ENOUGH_CALLS and time.perf_counter() + self._cost < self._deadline

    def results(self) -> Iterator[Any]:
        """Those that were set aside, and then those of further calls, while the time lasts."""
        for count, result in enumerate(self._set_aside()):
            if count >= _ALWAYS_JUDGED and time.perf_counter() > self._deadline:
                return
            yield result
        while self._sampler and self._has_time():
            self._sampler.call_once()
            self._calls += not self._is_small
            if not self._is_small or self._if_new(self._sampler.result) is not None:
                yield self._sampler.result

    def _if_new(self, result: Any) -> bytes | None:
        """The result as bytes, or None if the same was seen before."""
        import pickle

        self._calls += 1
        try:
            pickled = pickle.dumps(plain(result), pickle.HIGHEST_PROTOCOL)
        except Exception:  # Whatever a result's own code raises, further calls still check it.
            self._is_small = False
            return b""
        if (digest := zlib.crc32(pickled)) in self._seen:
            return None
        self._seen.add(digest)
        return pickled

    def _set_aside(self) -> Iterator[Any]:
        import pickle

        with suppress(FileNotFoundError, EOFError), self._path.open("rb") as file:
            while True:
                yield pickle.loads(marshal.load(file))


def _is_small(result: Any) -> bool:
    waiting, size = [result], 0
    while waiting and size <= _SMALL_BYTES:
        value = waiting.pop()
        size += _BYTES_OF_AN_ITEM
        if isinstance(value, list | tuple | dict | set | str | bytes | bytearray):
            size += len(value) * (
                1 if isinstance(value, str | bytes | bytearray) else _BYTES_OF_AN_ITEM
            )
        elif hasattr(value, "shape"):  # A frame or a sparse matrix does not say its bytes.
            size += getattr(value, "nbytes", _SMALL_BYTES)
        if size <= _SMALL_BYTES:
            children = (children_of(value) or {}).values()
            waiting += [child for child in children if not isinstance(child, int | float)]
    return size <= _SMALL_BYTES
