"""A command's rounds as its sweep reads them: values, its own clock, `require` and `agree`.

A store holds only wall times and text. All else is worked out here, each time.
"""

import math
import statistics
from contextlib import suppress
from dataclasses import dataclass, replace

from scalesweep import conditions
from scalesweep.model.rounds import UNRESERVED, Round, RoundsById, status_of
from scalesweep.model.transcripts import Transcript
from scalesweep.stats.timelines import Timeline
from scalesweep.store.names import stored_as
from scalesweep.tables.columns import PREFIX
from scalesweep.targets.base import Reading
from scalesweep.targets.command.printed import (
    Pattern,
    Printed,
    Unreadable,
    own_time,
    printed_values,
)
from scalesweep.wording import assignments
from scalesweep.worker.report import Metric, Sketch, Status

DEFAULT_TOLERANCE = 1e-9
WALL_SECONDS = "wall_seconds"


@dataclass(frozen=True, kw_only=True)
class OutputReading(Reading):
    patterns: dict[str, Pattern]
    seconds_per_unit: float
    require: list[str]

    def apply(self, problem: RoundsById, tolerance: float | None) -> RoundsById:
        reader = _Reader(self, tolerance)
        read = {key: [reader.alone(found) for found in rounds] for key, rounds in problem.items()}
        if self.time:
            read = {
                key: [reader.with_rivals(found) for found in rounds] for key, rounds in read.items()
            }
        sound = [
            key for key, rounds in read.items() if rounds and status_of(rounds, 0)[0] == Status.OK
        ]
        if self.agree and sound[1:]:
            firsts = [read[key][0] for key in sound]
            plain = next(filter(reader.agrees_with_itself, firsts), firsts[0])
            read |= {key: [reader.held_to(plain, found) for found in read[key]] for key in sound}
        return read


stored_as(OutputReading, "patterns time seconds_per_unit require agree digest")


class _Reader:
    def __init__(self, reading: OutputReading, tolerance: float | None) -> None:
        self._reading, self._tolerance = reading, tolerance
        self._values: dict[tuple[str, str], list[Printed]] = {}
        self._timelines: dict[tuple[str, str], Timeline] = {}
        """Both by id and heat."""

    def alone(self, found: Round) -> Round:
        if found.status != Status.OK:
            return found
        transcript, key = found.transcripts[found.id], (found.id, found.heat)
        try:
            runs = self._values[key] = self._read(transcript)
            if self._reading.time:
                self._timelines[key] = self._timeline(transcript, runs)
        except Unreadable as error:
            return replace(found, status=Status.ERROR, message=str(error), seconds=None)
        found = replace(found, metrics=_typical(runs), answer=self._sketch(runs[0]))
        if self._reading.require:
            unmet = (self._unmet(found.parameters | values) for values in runs)
            message = next(filter(None, unmet), "")
            found = replace(found, error=math.inf if message else 0.0, message=message)
        return _on_its_own_clock(found, self._timelines[key]) if self._reading.time else found

    def _read(self, transcript: Transcript) -> list[Printed]:
        return [printed_values(run, self._reading.patterns) for run in transcript.runs]

    def _timeline(self, transcript: Transcript, runs: list[Printed]) -> Timeline:
        timeline, reading = Timeline(), self._reading
        assert reading.time is not None
        for values in runs:
            timeline.add_turn([own_time(values, reading.time) * reading.seconds_per_unit])
        timeline.calm, timeline.shared = transcript.calm, transcript.shared
        return timeline

    def with_rivals(self, found: Round) -> Round:
        """The stored ratios are those of the wall times."""
        if found.status != Status.OK:
            return found
        own, paired_ratios = self._timelines[found.id, found.heat], {}
        for rival in found.rivals:
            with suppress(Unreadable):
                if reference := found.transcripts.get(rival):
                    paired_ratios[rival] = own.paired_ratio(
                        self._timeline(reference, self._read(reference))
                    )
                elif (rival, found.heat) in self._timelines:
                    paired_ratios[rival] = own.paired_ratio(self._timelines[rival, found.heat])
        return replace(found, rivals=paired_ratios)

    def _unmet(self, values: Printed) -> str:
        for condition in self._reading.require:
            try:
                if conditions.holds(condition, values):
                    continue
                verdict = "does not hold"
            except ValueError as error:
                verdict = f"cannot be worked out ({error})"
            used = {name: values[name] for name in sorted(conditions.names_used(condition))}
            return f"require: {condition} {verdict}, with {assignments(used)}."
        return ""

    def agrees_with_itself(self, found: Round) -> bool:
        """One that prints NaN, or another answer in each run, is no measure for the rest."""
        return not self.held_to(found, found).message

    def held_to(self, plain: Round, found: Round) -> Round:
        known = self._values[plain.id, plain.heat][0]
        misses = [
            (self._miss(values[name], known[name]), name, values[name])
            for values in self._values[found.id, found.heat]
            for name in self._reading.agree
        ]
        error, name, value = max(misses, key=lambda miss: miss[0])
        allowed = DEFAULT_TOLERANCE if self._tolerance is None else self._tolerance
        message = f"agree: {name} is {value!r}, and the plain setting's is {known[name]!r}."
        if value != value or _is_overflow(value):
            message = f"agree: {name} is {value!r}, which is no finite number."
        message = message if error > allowed else ""
        return replace(found, error=error, tolerance=DEFAULT_TOLERANCE, message=message)

    def _miss(self, value: float | str, known: float | str) -> float:
        """Counts must be equal, unless the sweep gives a tolerance."""
        if value == known:
            return math.inf if _is_overflow(value) else 0.0
        if isinstance(value, str) or isinstance(known, str) or not math.isfinite(value - known):
            return math.inf
        relative = abs(value - known) / (abs(known) or 1)
        are_counts = isinstance(value, int) and isinstance(known, int) and self._tolerance is None
        return math.inf if are_counts else relative

    def _sketch(self, values: Printed) -> Sketch | None:
        answers = [values[name] for name in self._reading.agree]
        numbers = [float(value) for value in answers if not isinstance(value, str)]
        sketch = Sketch(
            exact=repr([value for value in answers if isinstance(value, str)]),
            norms=[abs(number) for number in numbers],
            sums=numbers,
            tolerance=(self._tolerance or DEFAULT_TOLERANCE) / 4,
        )
        return sketch if answers else None


def _is_overflow(value: float | str) -> bool:
    """Fortran prints stars for a number that does not fit its field."""
    return "**" in value if isinstance(value, str) else abs(value) == math.inf


def _on_its_own_clock(found: Round, timeline: Timeline) -> Round:
    timed = timeline.timed(replace(found, flags=[f for f in found.flags if f == UNRESERVED]))
    name = PREFIX + WALL_SECONDS if WALL_SECONDS in found.metrics else WALL_SECONDS
    metrics = {name: found.seconds} | found.metrics
    return replace(timed, own_clock=True, return_seconds=timed.seconds, metrics=metrics)


def _typical(runs: list[Printed]) -> dict[str, Metric]:
    """A number's median, which is a value that was really printed, or the last text."""
    typical: dict[str, Metric] = {}
    for name, last in runs[-1].items():
        numbers = [value for values in runs if not isinstance(value := values[name], str)]
        is_orderly = len(numbers) == len(runs) and not any(map(math.isnan, numbers))
        typical[name] = statistics.median_low(numbers) if is_orderly else last
    return typical
