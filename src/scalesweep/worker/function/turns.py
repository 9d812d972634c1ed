"""A study's answers to its supervisor's turns, and what those calls leave running."""

import copy
from contextlib import suppress
from dataclasses import replace

from scalesweep.worker import host
from scalesweep.worker.background import ENDING, Background, Servers, least_work, tasks_in_pools
from scalesweep.worker.function import accelerators
from scalesweep.worker.function.checks.inputs import Inputs
from scalesweep.worker.function.compiling import Compilations
from scalesweep.worker.function.runtimes.base import Team
from scalesweep.worker.function.timing import Sampler
from scalesweep.worker.protocol import Samples, TakeTurn

_SERIAL = 1.1
"""CPU time over wall time. A parallel call's thread could land on one of its own team."""
_LEAST_REST = 1e-3
"""The share of a call that remains, should its libraries report more compiling than it took."""


class Turns:
    """Make it before the first call."""

    def __init__(self, sampler: Sampler, team: Team, compilations: Compilations) -> None:
        self._sampler, self._team, self._compilations = sampler, team, compilations
        self._standing_tasks, self._left_work = tasks_in_pools(), list[bool]()
        self._servers = Servers()
        self._servers.are_busy()  # It notes who waits before any task has come.
        self.leave_work = False
        """True if its calls leave work running, which is then not timed."""

    def take(self, command: TakeTurn) -> Samples:
        # Cores differ in speed, and only on the same one do turns cancel that.
        if command.cpu is not None and self._sampler.cpu_ratio <= _SERIAL:
            host.move_to(command.cpu)
        background = Background(self._standing_tasks, self._servers)
        samples = self._sampler.turn(command.seconds, command.lead_in)
        least, on_the_gpu = (
            least_work(self._sampler.call_wall_seconds),
            accelerators.seconds_until_idle(),
        )
        self._left_work.append(max(on_the_gpu, background.wait(max(least, ENDING))) >= least)
        self.leave_work = sum(self._left_work) > max(2, len(self._left_work) / 2)
        return samples

    def take_the_only_one(self, inputs: Inputs | None) -> Samples:
        """Without its compiling. If that was most of it, the small rest is measured once more."""
        background, sampler = Background(self._standing_tasks, self._servers), self._sampler
        samples, compiled = self._call()
        if inputs and inputs.is_whole and compiled > sampler.first_call_work / 2:
            first = sampler.result
            with suppress(Exception):  # It may have given away its input.
                first = copy.deepcopy(first)
                inputs.restore()
                samples, compiled = self._call()
            sampler.result = first
        is_gpu_busy = accelerators.seconds_until_idle() >= ENDING
        self.leave_work = background.has_work_left(samples.finished[0]) or is_gpu_busy
        if sampler.own_seconds is not None:
            return samples
        finished, returned = (
            [max(each - compiled, _LEAST_REST * each)]
            for each in (*samples.finished, *samples.returned)
        )
        return replace(samples, finished=finished, returned=returned)

    def _call(self) -> tuple[Samples, float]:
        before, samples = self._compilations.seconds(), self._sampler.once()
        return samples, self._team.largest([self._compilations.seconds() - before])[0]
