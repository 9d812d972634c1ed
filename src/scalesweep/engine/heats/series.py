"""The turns of one round, as its supervisor gathers them."""

import statistics
from dataclasses import replace

from scalesweep.core.rounds import STOPPED_EARLY, CommandRun, Measurement, Transcript, Turn
from scalesweep.engine.heats.disturbance import Disturbance, which_disturbed
from scalesweep.engine.heats.threads import ThreadTally
from scalesweep.stats.timelines import Timeline
from scalesweep.worker.protocol import Samples


class Series(Timeline):
    def __init__(self) -> None:
        super().__init__()
        self._samples: list[Samples] = []
        self._disturbances: list[Disturbance] = []
        self._runs: list[CommandRun] = []
        self.wall_seconds, self.calls = 0.0, 0
        self.threads = ThreadTally()
        self.stopped_early = False
        self.kept_text = 0
        """The characters that a command's runs have left."""

    def add(self, samples: Samples, disturbance: Disturbance) -> None:
        self.add_turn(samples.finished)
        self._samples.append(samples)
        self._disturbances.append(disturbance)
        self.wall_seconds += disturbance.wall
        self.calls += samples.calls
        self.calm = [at for at, hit in enumerate(which_disturbed(self._disturbances)) if not hit]

    @property
    def is_batched(self) -> bool:
        return any(each.calls > len(each.finished) for each in self._samples[:1])

    def keep(self, run: CommandRun) -> None:
        self._runs.append(run)
        self.kept_text += len(run.output) + sum(len(text or "") for text in run.files.values())

    def transcript(self) -> Transcript:
        return Transcript(runs=self._runs, calm=self.calm, shared=self.shared)

    def counted(self) -> Samples:
        places = self.counted_places
        returned = [value for at in places for value in self._samples[at].returned]
        return Samples(
            self.samples(places), returned, sum(self._samples[at].calls for at in places)
        )

    def complete(self, found: Measurement) -> Measurement:
        """Adds the times to what the worker reported."""
        found, calm = self.timed(found), set(self.calm)
        return replace(
            found,
            return_seconds=statistics.median(self.counted().returned),
            threads=self.threads.shares(),
            flags=[*found.flags, *[STOPPED_EARLY] * self.stopped_early],
            turns=[self._turn(at, disturbed=at not in calm) for at in range(len(self))],
        )

    def _turn(self, at: int, disturbed: bool) -> Turn:
        disturbance = self._disturbances[at]
        return Turn(
            seconds=self.medians[at],
            wall_seconds=round(disturbance.wall, 6),
            wait_seconds=round(disturbance.longest_wait, 6),
            steal_seconds=round(disturbance.steal, 6),
            throttled_seconds=round(disturbance.throttled, 6),
            disturbed=disturbed,
        )
