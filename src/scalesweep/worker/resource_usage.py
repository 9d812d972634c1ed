"""Adding up what the system counts for a kernel, read just outside its clock."""

import resource
import time
from dataclasses import dataclass

from scalesweep.core.report import ResourceUsage

_FILTER_SHARE = 0.1
"""The most that a seccomp filter adds to a system call which it does not hold."""
_SECONDS_PER_FAULT, _SECONDS_PER_WAIT = 2e-4, 2e-5
_LEAST_SYSTEM_SHARE, _LEAST_SYSTEM_SECONDS = 0.15, 0.02


@dataclass
class Tally:
    cpu_seconds: float = 0.0
    system_seconds: float = 0.0
    page_faults: int = 0
    waits: int = 0
    preemptions: int = 0

    def add(self, usage: resource.struct_rusage, sign: int = 1) -> None:
        self.cpu_seconds += sign * (usage.ru_utime + usage.ru_stime)
        self.system_seconds += sign * usage.ru_stime
        self.page_faults += sign * (usage.ru_minflt + usage.ru_majflt)
        self.waits += sign * usage.ru_nvcsw
        self.preemptions += sign * usage.ru_nivcsw

    def add_this_process(self, sign: int) -> None:
        """With the children that have ended. Subtract it before a call, and add it after."""
        own = resource.getrusage(resource.RUSAGE_SELF)
        self.add(own, sign)
        self.add(resource.getrusage(resource.RUSAGE_CHILDREN), sign)
        # This clock is finer than the two times in the usage.
        self.cpu_seconds += sign * (time.process_time() - own.ru_utime - own.ru_stime)

    def slowed_share(
        self, seconds_lost: float, wall_seconds: float, own_seconds: float = 0
    ) -> float:
        """Of a traced process. Much time in the system, but not in faults, means many calls."""
        explained = self.page_faults * _SECONDS_PER_FAULT + self.waits * _SECONDS_PER_WAIT
        in_calls = self.system_seconds - explained - own_seconds
        if in_calls > max(_LEAST_SYSTEM_SECONDS, _LEAST_SYSTEM_SHARE * wall_seconds):
            seconds_lost += _FILTER_SHARE * in_calls
        return seconds_lost / wall_seconds if wall_seconds else 0.0

    def usage(self, calls: int, wall_seconds: float) -> ResourceUsage:
        return ResourceUsage(calls=calls, wall_seconds=wall_seconds, **vars(self))
