"""A command's rounds as its sweep reads them: values, its own clock, `require` and `agree`.

A store holds only wall times and text. All else is worked out here, each time.
"""

import math
import statistics
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest

from scalesweep.core import conditions
from scalesweep.core.report import SLOW_FIRST_CALL, Metric, Sketch, Status
from scalesweep.core.rounds import UNRESERVED, CommandRun, Round, RoundsById, Transcript, status_of
from scalesweep.core.sweeps import PREFIX, Reading
from scalesweep.core.wording import listing
from scalesweep.masking.secrets import Secrets, mask_of, masks_in
from scalesweep.stats.timelines import Timeline
from scalesweep.store.names import stored_as
from scalesweep.targets.command.numbers import Ambiguous, Value, duration_in, typed
from scalesweep.targets.command.printed import (
    Parser,
    Pattern,
    Printed,
    Unreadable,
    as_number,
    counted_matches,
    matches,
    own_time,
    taken,
    unit_left_out,
)
from scalesweep.targets.command.requirements import EARLIER_MATCH, earlier_failure, unmet

DEFAULT_TOLERANCE = 1e-9
WALL_SECONDS = "wall_seconds"
OTHER_UNIT = "another unit"
MOST_LOOKED_AT = 1000
"""Of the matches before the last, for a warning."""


@dataclass(frozen=True, kw_only=True)
class OutputReading(Reading):
    patterns: dict[str, Pattern]
    seconds_per_unit: float
    require: list[str]

    @property
    def columns(self) -> list[str]:
        return [*self.patterns, *([WALL_SECONDS] if self.time else [])]

    def in_each_run(self, column: str, transcript: Transcript) -> list[float]:
        if column not in self.patterns:
            return [run.wall_seconds for run in transcript.runs if column == WALL_SECONDS]
        parse = partial(duration_in, self.seconds_per_unit) if column == self.time else typed
        with suppress(Unreadable):
            found = (taken(column, self.patterns[column], run, parse) for run in transcript.runs)
            return [as_number(column, _as_one(values)) for values in found]
        return []

    def as_seconds(self, value: object) -> float:
        amount = duration_in(self.seconds_per_unit, str(value))
        return math.nan if isinstance(amount, str) else amount * self.seconds_per_unit

    def masked(self, run: CommandRun, secrets: Secrets) -> CommandRun:
        if (whole := _mapped(run, secrets.in_prose)) == run:
            return run
        wanted = {n: list(map(secrets.known_in, t)) for n, t in self._texts_read(run).items()}
        sparing = partial(secrets.in_prose, sparing=[p.regex for p in self.patterns.values()])
        if self._texts_read(whole) == wanted:
            return whole
        partly = _mapped(_mapped(run, secrets.known_in), sparing)
        return partly if self._texts_read(partly) == wanted else _mapped(run, sparing)

    def misses_masked_text(self, found: Round, secrets: Secrets) -> bool:
        if found.reading == self.digest or found.id not in found.transcripts:
            return False
        certain = set(map(mask_of, secrets.certain))
        for run in found.transcripts[found.id].runs:
            if any(masks_in(text or "") for text in (run.output, *run.files.values())):
                texts = self._texts_read(run)
                is_a_mask_read = not certain.issuperset(masks_in(repr(texts)))
                if is_a_mask_read or texts != self._texts_read(_mapped(run, secrets.restored)):
                    return True
        return False

    def _texts_read(self, run: CommandRun) -> dict[str, list[str]]:
        texts = {}
        for name, pattern in self.patterns.items():
            with suppress(Unreadable):
                texts[name] = counted_matches(name, pattern, run)
        return texts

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


def _mapped(run: CommandRun, change: Callable[[str], str]) -> CommandRun:
    files = {name: text and change(text) for name, text in run.files.items()}
    return replace(run, output=change(run.output), files=files)


class _Reader:
    def __init__(self, reading: OutputReading, tolerance: float | None) -> None:
        self._reading, self._tolerance = reading, tolerance
        self._values: dict[tuple[str, str], list[Printed]] = {}
        self._timelines: dict[tuple[str, str], Timeline] = {}
        """Both by id and heat."""
        self._allowed = DEFAULT_TOLERANCE if tolerance is None else tolerance
        texts = {name for each in reading.require for name, _ in conditions.texts_in(each)}
        self._parsers: dict[str, Parser] = {
            name: partial(typed, reads_commas=name not in texts) for name in reading.patterns
        }
        if reading.time:
            self._parsers[reading.time] = partial(duration_in, reading.seconds_per_unit)

    def alone(self, found: Round) -> Round:
        if found.status != Status.OK:
            return found
        transcript, key, require = (
            found.transcripts[found.id],
            (found.id, found.heat),
            self._reading.require,
        )
        try:
            runs = self._values[key] = self._read(transcript)
            if self._reading.time:
                self._timelines[key] = self._timeline(transcript, runs)
            failure = next(
                filter(None, (unmet(require, run, found.parameters) for run in runs)), ""
            )
        except Unreadable as error:
            return replace(found, status=Status.ERROR, message=str(error), seconds=None)
        found = replace(found, metrics=_typical(runs), answer=self._sketch(runs[0]))
        found = replace(found, message=failure or _doubt(runs[0]))
        if require:
            found = replace(found, error=math.inf if failure else 0.0)
        if require and not failure and (words := self._earlier_failure(found, runs[0])):
            found = replace(found, warnings=found.warnings | {EARLIER_MATCH: words})
        if not (time := self._reading.time):
            return found
        pattern, assumed = self._reading.patterns[time], self._reading.seconds_per_unit
        if unit := unit_left_out(pattern, transcript.runs[0], assumed):
            words = (
                f"Its clock is printed in {unit}, which is not its `time_unit`. Let the pattern of "
                f"'{time}' take the unit too."
            )
            found = replace(found, warnings=found.warnings | {OTHER_UNIT: words})
        return _on_its_own_clock(found, self._timelines[key])

    def _earlier_failure(self, found: Round, values: Printed) -> str:
        run, every = found.transcripts[found.id].runs[0], dict(values)
        for name, pattern in self._reading.patterns.items():
            if pattern.take is None:
                every[name] = list(
                    map(self._parsers[name], matches(name, pattern, run)[-MOST_LOOKED_AT:])
                )
        return earlier_failure(self._reading.require, every, found.parameters)

    def _read(self, transcript: Transcript) -> list[Printed]:
        patterns = self._reading.patterns.items()
        return [
            {name: taken(name, pattern, run, self._parsers[name]) for name, pattern in patterns}
            for run in transcript.runs
        ]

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

    def agrees_with_itself(self, found: Round) -> bool:
        """One that prints NaN, or another answer in each run, is no measure for the rest."""
        return (self.held_to(found, found).error or 0.0) <= self._allowed

    def held_to(self, plain: Round, found: Round) -> Round:
        known = self._values[plain.id, plain.heat][0]
        misses = [
            (self._miss(value, wanted), name, value, wanted)
            for values in self._values[found.id, found.heat]
            for name in self._reading.agree
            for value, wanted in zip_longest(values[name], known[name], fillvalue="missing")
        ]
        error, name, value, wanted = max(misses, key=lambda miss: miss[0])
        failure = f"agree: {name} is {value!r}, and the plain setting's is {wanted!r}."
        if value != value or _is_overflow(value):
            failure = f"agree: {name} is {value!r}, which is no finite number."
        elif doubt := _doubt({name: [value, wanted]}):
            failure += f" {doubt}"
        message = failure if error > self._allowed else found.message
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
        answers = [value for name in self._reading.agree for value in values[name]]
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
    timed = timeline.timed(
        replace(found, flags=[f for f in found.flags if f in (UNRESERVED, SLOW_FIRST_CALL)])
    )
    name = PREFIX + WALL_SECONDS if WALL_SECONDS in found.metrics else WALL_SECONDS
    metrics = {name: found.seconds} | found.metrics
    return replace(
        timed,
        own_clock=True,
        call_wall_seconds=found.seconds,
        return_seconds=timed.seconds,
        metrics=metrics,
    )


def _typical(runs: list[Printed]) -> dict[str, Metric]:
    """A number's median, which is a value that was really printed, or the last text."""
    typical: dict[str, Metric] = {}
    for name in runs[-1]:
        values = [_as_one(run[name]) for run in runs]
        numbers = [value for value in values if not isinstance(value, str)]
        is_orderly = len(numbers) == len(runs) and not any(map(math.isnan, numbers))
        typical[name] = statistics.median_low(numbers) if is_orderly else values[-1]
    return typical


def _as_one(values: list[Value]) -> Value:
    if len(set(values)) == 1 and not isinstance(values[0], str):
        return values[0]
    return listing(map(str, dict.fromkeys(values)), 8)


def _doubt(values: Printed) -> str:
    doubts = (f"{n}: {v.complaint}" for n in values for v in values[n] if isinstance(v, Ambiguous))
    return next(doubts, "")
