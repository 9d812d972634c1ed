"""Rivals that take turns. Each is a process of its own, stopped while another has its turn."""

import importlib
import inspect
import json
import os
import random
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

PEERS = Path(__file__).parents[1] / "config/peers"
Work = Callable[[], Any]


@dataclass
class Rival:
    name: str
    work: Callable[..., Work]
    given: dict[str, Any] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)

    def start(self) -> None:
        place = Path(inspect.getfile(self.work)).stem, self.work.__name__
        self.process = subprocess.Popen(
            [sys.executable, __file__, *place, json.dumps(self.given)],
            env=os.environ | {"PYTHONPATH": str(PEERS)} | self.variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.first_seconds, self.times = self.take_turn(), []

    def take_turn(self) -> float:
        self.process.send_signal(signal.SIGCONT)
        print(file=self.process.stdin, flush=True)
        seconds, self.peak_gb = json.loads(self.process.stdout.readline())
        self.process.send_signal(signal.SIGSTOP)
        return seconds


def race(rivals: list[Rival], turns: int) -> None:
    """Ratios, with their quartiles, are to the first rival."""
    try:
        for rival in rivals:
            rival.start()
        for _ in range(turns):
            for rival in random.sample(rivals, len(rivals)):
                rival.times.append(rival.take_turn())
    finally:
        for rival in rivals:
            if hasattr(rival, "process"):
                rival.process.kill()
    for rival in rivals:
        ratios = [own / first for own, first in zip(rival.times, rivals[0].times, strict=True)]
        low, ratio, high = statistics.quantiles(ratios, method="inclusive")
        seconds = statistics.median(rival.times)
        print(
            f"{rival.name:34} {1e3 * seconds:9.2f} ms  {ratio:.3f} ({low:.3f} to {high:.3f})"
            f"  compiles {max(0, rival.first_seconds - seconds):4.1f} s  {rival.peak_gb:.2f} GB",
            flush=True,
        )


def serve(module: str, name: str, given: str) -> None:
    """A turn is the median of the calls in a twentieth of a second. The first is one call."""
    work = getattr(importlib.import_module(module), name)(**json.loads(given))
    for turn, _ in enumerate(sys.stdin):
        times: list[float] = []
        while not times or (turn and sum(times) < 0.05):
            started = time.perf_counter()
            work()
            times.append(time.perf_counter() - started)
        status = Path("/proc/self/status").read_text()  # getrusage counts the parent's peak too.
        peak_gb = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e9
        print(json.dumps([statistics.median(times), peak_gb]), flush=True)


if __name__ == "__main__":
    serve(*sys.argv[1:])
