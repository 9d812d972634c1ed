"""A command's rounds as its sweep reads them: values, its own clock, `require` and `agree`.

A store holds only wall times and text. All else is worked out here, each time.
"""

import math
import re
import statistics
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest

from scalesweep.core import conditions
from scalesweep.core.placeholders import fill_pattern
from scalesweep.core.points import Parameters
from scalesweep.core.report import Flaw, Metric, Sketch, Status
from scalesweep.core.rounds import (
    UNRESERVED,
    CommandRun,
    Printout,
    Round,
    RoundsById,
    Transcript,
    status_of,
)
from scalesweep.core.sweeps import PREFIX, Reading
from scalesweep.core.wording import SECONDS_IN, listing
from scalesweep.masking.secrets import Secrets, mask_of, masks_in
from scalesweep.stats.timelines import Timeline
from scalesweep.store.names import stored_as
from scalesweep.targets.command.numbers import Ambiguous, Value, amount_in, duration_in, typed
from scalesweep.targets.command.printed import (
    MOST_LOOKED_AT,
    Parser,
    Pattern,
    Printed,
    Unreadable,
    as_number,
    clock_reading,
    counted_matches,
    matches,
    own_time,
    require_one_clock,
    taken,
    unit_beside,
)
from scalesweep.targets.command.requirements import unmet, unmet_earlier
from scalesweep.targets.command.units import are_other_units
from scalesweep.worker.command.digests import OUTPUT_DIGEST, SUMMARY_PATTERNS
from scalesweep.worker.command.shell import matched_value

DEFAULT_TOLERANCE = 1e-9
WALL_SECONDS = "wall_seconds"
_TIME_UNITS = {SECONDS_IN[name]: name for name in ("ns", "us", "ms", "s", "min", "hour")}


@dataclass(frozen=True, kw_only=True)
class OutputReading(Reading):
    patterns: dict[str, Pattern]
    seconds_per_unit: float
    require: list[str]

    @property
    def columns(self) -> list[str]:
        return [*self.patterns, *([WALL_SECONDS] if self.time else [])]

    def filled(self, parameters: Parameters) -> dict[str, Pattern]:
        """The patterns, with a point's values for their placeholders."""
        return {
            name: replace(each, regex=fill_pattern(each.regex, parameters))
            if "{" in each.regex
            else each
            for name, each in self.patterns.items()
        }

    @property
    def parsers(self) -> dict[str, Parser]:
        texts = {name for each in self.require for name in conditions.names_of_texts(each)}

        def parser(name: str) -> Parser:
            if name == self.time:
                return partial(clock_reading, self.seconds_per_unit)
            if name in texts:
                return lambda match: typed(matched_value(match), reads_commas=False)
            return lambda match: self.amount(name, match)[0]

        return {name: parser(name) for name in self.patterns}

    def amount(self, name: str, match: re.Match[str]) -> tuple[Value, str]:
        time_unit = _TIME_UNITS[self.seconds_per_unit]
        return amount_in(self.patterns[name].unit, matched_value(match), time_unit)

    def in_each_run(
        self, column: str, transcript: Transcript, parameters: Parameters
    ) -> list[float]:
        if column not in self.patterns:
            return [run.wall_seconds for run in transcript.runs if column == WALL_SECONDS]
        pattern, parse = self.filled(parameters)[column], self.parsers[column]
        with suppress(Unreadable):
            found = (taken(column, pattern, run, parse) for run in transcript.runs)
            return [as_number(column, _as_one(values)) for values in found]
        return []

    def are_other_units(self, printed: Collection[str]) -> bool:
        return are_other_units(printed)

    def as_seconds(self, value: object) -> float:
        amount = duration_in(self.seconds_per_unit, str(value))
        return math.nan if isinstance(amount, str) else amount * self.seconds_per_unit

    def masked(self, run: CommandRun, parameters: Parameters, secrets: Secrets) -> CommandRun:
        if (whole := _mapped(run, secrets.in_prose)) == run:
            return run
        patterns = self.filled(parameters)
        wanted = {n: list(map(secrets.known_in, t)) for n, t in _texts_read(patterns, run).items()}
        sparing = partial(secrets.in_prose, sparing=[p.regex for p in patterns.values()])
        if _texts_read(patterns, whole) == wanted:
            return whole
        partly = _mapped(_mapped(run, secrets.known_in), sparing)
        return partly if _texts_read(patterns, partly) == wanted else _mapped(run, sparing)

    def misses_masked_text(self, found: Round, secrets: Secrets) -> bool:
        if found.reading == self.digest or found.id not in found.transcripts:
            return False
        patterns = self.filled(found.parameters)
        certain = set(map(mask_of, secrets.certain))
        for run in found.transcripts[found.id].runs:
            if any(masks_in(text or "") for text in (run.output, *run.files.values())):
                texts = _texts_read(patterns, run)
                is_a_mask_read = not certain.issuperset(masks_in(repr(texts)))
                if is_a_mask_read or texts != _texts_read(patterns, _mapped(run, secrets.restored)):
                    return True
        return False

    def apply(self, problem: RoundsById, tolerance: float | None, is_a_line: bool) -> RoundsById:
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
            plain = "" if is_a_line else next(iter(read))
            read |= reader.held_together({key: read[key] for key in sound}, plain)
        return read


stored_as(OutputReading, "patterns time seconds_per_unit require agree digest")


def _texts_read(patterns: dict[str, Pattern], run: CommandRun) -> dict[str, list[str]]:
    texts = {}
    for name, pattern in patterns.items():
        with suppress(Unreadable):
            texts[name] = list(map(matched_value, counted_matches(name, pattern, run)))
    return texts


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
        self._parsers = reading.parsers

    def alone(self, found: Round) -> Round:
        if found.status != Status.OK:
            return found
        transcript, key = found.transcripts[found.id], (found.id, found.heat)
        reading, patterns = self._reading, self._reading.filled(found.parameters)
        try:
            runs = self._values[key] = self._read(transcript, patterns)
            if reading.time:
                self._timelines[key] = self._timeline(transcript, runs)
            pairs = zip(transcript.runs, runs, strict=True)
            failures = (self._failure(*pair, patterns, found.parameters) for pair in pairs)
            failure = next(filter(None, failures), "")
        except Unreadable as error:
            return replace(found, status=Status.ERROR, message=str(error), seconds=None)
        found = replace(
            found,
            metrics=_typical(runs),
            answer=self._sketch(runs[0]),
            message=failure or _doubt(runs[0]),
            printout=self._printout(transcript, runs, patterns),
        )
        if reading.require or failure:
            found = replace(found, error=math.inf if failure else 0.0)
        return _on_its_own_clock(found, self._timelines[key]) if reading.time else found

    def _failure(
        self, run: CommandRun, values: Printed, patterns: dict[str, Pattern], parameters: Parameters
    ) -> str:
        require, agree = self._reading.require, self._reading.agree
        checked = set(agree).union(*map(conditions.names_used, require))
        every = {
            name: list(map(self._parsers[name], matches(name, pattern, run)))
            for name, pattern in patterns.items()
            if name in checked and pattern.take is None
        }
        for name in (name for name in agree if any(v != v for v in every.get(name, [])[:-1])):
            return f"agree: a match of {name} is NaN, which is no finite number."
        return unmet(require, values, parameters) or unmet_earlier(
            require, values, every, parameters
        )

    def _printout(
        self, transcript: Transcript, runs: list[Printed], patterns: dict[str, Pattern]
    ) -> Printout:
        converted, printed = dict[str, str](), dict[str, set[str]]()
        for name in patterns.keys() - {self._reading.time, *SUMMARY_PATTERNS}:
            for run in transcript.runs:
                for match in counted_matches(name, patterns[name], run)[-MOST_LOOKED_AT:]:
                    value, unit = self._reading.amount(name, match)
                    converted |= {name: unit} if unit else {}
                    if value and not isinstance(value, str):  # Zero is the same in any unit.
                        printed.setdefault(name, set()).add(unit or unit_beside(match))
        return Printout(
            units=converted,
            printed_units={name: sorted(words) for name, words in printed.items()},
            digests=sorted({str(each) for run in runs for each in run.get(OUTPUT_DIGEST, ())}),
        )

    def _read(self, transcript: Transcript, patterns: dict[str, Pattern]) -> list[Printed]:
        for run in transcript.runs if (clock := self._reading.time) else ():
            require_one_clock(str(clock), patterns[str(clock)], run, self._parsers[str(clock)])
        return [
            {name: taken(name, each, run, self._parsers[name]) for name, each in patterns.items()}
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
                        self._timeline(
                            reference, self._read(reference, self._reading.filled(found.parameters))
                        )
                    )
                elif (rival, found.heat) in self._timelines:
                    paired_ratios[rival] = own.paired_ratio(self._timelines[rival, found.heat])
        return replace(found, rivals=paired_ratios)

    def held_together(self, sound: dict[str, list[Round]], plain: str) -> dict[str, list[Round]]:
        """The rounds held to the plain setting's. Without its answer, the rest must all agree."""

        def agrees(known: Round, found: Round) -> bool:
            return (self.held_to(known, found).error or 0.0) <= self._allowed

        # One that prints NaN, or another answer in each run, is no measure for the rest.
        steady = {key: rounds[0] for key, rounds in sound.items() if agrees(rounds[0], rounds[0])}
        known = steady.get(plain) or next(iter(steady.values()), None)
        is_disputed = plain not in ("", *steady) and not all(
            agrees(known or r, r) for r in steady.values()
        )
        held = {}
        for key, rounds in sound.items():
            if is_disputed and key in steady:
                held[key] = [replace(r, flaws=r.flaws | {Flaw.DISPUTED: ""}) for r in rounds]
            else:
                measure = known if known and not is_disputed else rounds[0]
                held[key] = [self.held_to(measure, found) for found in rounds]
        return held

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
    timed = timeline.timed(replace(found, flags=[f for f in found.flags if f == UNRESERVED]))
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
