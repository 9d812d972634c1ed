"""Adding up what the system counts for a kernel, read just outside its clock."""

import resource
import time
from dataclasses import dataclass

from scalesweep.worker.report import ResourceUsage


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

    def usage(self, calls: int, wall_seconds: float) -> ResourceUsage:
        return ResourceUsage(calls=calls, wall_seconds=wall_seconds, **vars(self))
