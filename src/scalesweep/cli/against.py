"""`scalesweep compare --against`: choosing the points, and measuring them on both sides."""

import os
import re
import sys
import textwrap
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from scalesweep.analysis.change import Change
from scalesweep.analysis.matching import Comparison, compare_revisions
from scalesweep.analysis.table import build_tables
from scalesweep.cli.comparing import Compared, require_columns
from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import Config
from scalesweep.core.report import Status
from scalesweep.core.terms import Revision, RevisionTerms
from scalesweep.core.wording import counted, gist, label, listing, time_left
from scalesweep.engine.heats.processes import end_on_signals
from scalesweep.engine.machine import describe_host
from scalesweep.engine.planning.plan import Plan
from scalesweep.engine.runs import Run
from scalesweep.identity.generations import first_id
from scalesweep.identity.git import checked_out
from scalesweep.present.comparison import Occasion, title_among
from scalesweep.store.index import StoreIndex
from scalesweep.store.locking import mark_as_live, working_on
from scalesweep.store.masked import masked_manifest
from scalesweep.store.measured import as_measured, with_later_points
from scalesweep.store.unfinished import with_pending_points
from scalesweep.strategies.revisions.against import (
    Sides,
    narrowed,
    sides_in,
    two_sided,
    why_left_out,
)
from scalesweep.strategies.revisions.repository.names import resolve
from scalesweep.strategies.revisions.workspace import Checkout
from scalesweep.targets.suite.own_files import was_edited_since
from scalesweep.targets.suite.reach import can_be_probed, reach_among
from scalesweep.targets.suite.target import BenchmarkTask

_SECONDS_BETWEEN_LINES = 10


@dataclass(frozen=True, kw_only=True)
class Against:
    """It adds stores, and leaves the tables and the report as they are."""

    config: Config
    revision: str
    cores: int
    margin: float
    also: list[str]
    pattern: str
    is_quick: bool
    times_all: bool

    @contextmanager
    def _planned(self) -> Iterator[Run]:
        for name, sweep in self.config.sweeps.items():
            if reason := why_left_out(sweep):
                _say(f"The sweep '{name}' is left out, since {reason}.")
        require_columns(self.also, [])
        end_on_signals()
        terms = self.revision, self.margin, self.also, self.is_quick, not self.times_all
        with os.fdopen(mark_as_live()):
            yield Run.once_built(two_sided(self.config, *terms), self.cores)

    def print_the_names(self) -> int:
        """Returns the exit code."""
        with self._planned() as run:
            selected = self._selected(run.plan)
        for sides, title in selected.items():
            if failure := _failure_of(sides):
                _say(f"{title} cannot run: {run.plan.secrets.in_prose(gist(failure))}")
            else:
                print(title)
        return 2 * any(map(_failure_of, selected))

    def _selected(self, plan: Plan) -> dict[Sides, str]:
        """With their titles. What has failed to be listed may hold the very ones that are meant."""
        titles = {sides: _title(sides, plan) for sides in sides_in(plan)}
        selected = {sides: title for sides, title in titles.items() if self._is_meant(title)}
        failed = {s: title for s, title in titles.items() if _failure_of(s) and s not in selected}
        if selected and failed:
            _say(f"-k also leaves out what cannot run: {listing(failed.values(), 3)}.")
        if not (selected or failed):
            raise ConfigError(
                f"-k {self.pattern}: no point has that in its name. The names are "
                f"{listing(titles.values(), 5)}."
            )
        return selected or failed

    def _is_meant(self, title: str) -> bool:
        """A name that was copied has brackets, which a regular expression would take otherwise."""
        with suppress(re.error):
            if re.search(self.pattern, title, re.IGNORECASE):
                return True
        return self.pattern.lower() in title.lower()

    def compared(self) -> Compared:
        stop_code = 0
        with self._planned() as run:
            plan, selected = run.plan, list(self._selected(run.plan))
            with working_on(run.results):  # Its calls would disturb another run's timing.
                unreached = [] if self.times_all else _unreached(selected)
            run.follow(narrowed(plan, list(set(selected).difference(unreached))))
            try:
                run.measure()
            except SystemExit as stop:  # A signal raises it.
                stop_code = int(stop.code or 1)
        stores = StoreIndex(run.results)
        explored = with_later_points(run.manifest, run.folder.name, stores, run.unstored)
        measured = as_measured(explored, stores, run.unstored)
        tables = build_tables(with_pending_points(measured, stores), run.results)
        require_columns(self.also, tables)
        changes = compare_revisions(tables)
        begun = {
            replace(change, was_edited=_fails_since_an_edit(change, selected)): sweep
            for change, sweep in changes.items()
            if not _is_pending(change)
        }
        occasion = replace(
            self._occasion(selected[0], begun),
            suites_changes=sorted(
                {name for at in {e.old.workspace for e in selected} for name in at.not_its_own()}
            ),
            was_stopped=bool(stop_code),
            unfinished=len(changes) - len(begun),
        )
        untimed = masked_manifest(narrowed(plan, unreached).manifest, plan.secrets)
        for change, sweep in compare_revisions(build_tables(untimed, run.results)).items():
            begun[replace(change, is_unreached=True)] = sweep
        return Compared(changes=begun, occasion=occasion, stop_code=stop_code)

    def _occasion(self, sides: Sides, changes: Comparison) -> Occasion:
        terms = sides.sweep.strategy
        assert isinstance(terms, RevisionTerms)
        base, checkouts = terms.listed[0], (case.workspace for case in (sides.new, sides.old))
        root = Path(next((at.repository for at in checkouts if isinstance(at, Checkout)), "."))
        (head,), (_, has_edits) = resolve(root, ["HEAD"]), checked_out(root)
        new = "" if head.commit == base.commit else f", {_in_words(head)}"
        rounds = [each for change in changes for each in change.result.rounds]
        day = max((each.started for each in rounds), default=datetime.now(UTC).isoformat())[:10]
        machine = rounds[0].machine if rounds else describe_host()
        name = "" if base.commit.startswith(self.revision) else f"{self.revision}, "
        return Occasion(
            old=name + _in_words(base),
            new=f"the working tree{new}{' with edits' * bool(has_edits)}",
            margin=self.margin,
            side_by_side=True,
            measured=f"Measured on {day}, on {machine.processor} with "
            f"{counted(machine.logical_cpus or 1, 'CPU')} and Python "
            f"{sides.new.workspace.environment.version}.",
        )


def _in_words(revision: Revision) -> str:
    return f'{revision.commit[:10]} "{textwrap.shorten(revision.subject, 80, placeholder="…")}"'


def _title(sides: Sides, plan: Plan) -> str:
    values = {name: label(sides.new.point.parameters[name]) for name in sides.sweep.swept}
    return plan.secrets.in_value(title_among(plan.manifest.sweeps, sides.sweep, values))


def _failure_of(sides: Sides) -> str:
    status, message = sides.new.point.unmeasured or (None, "")
    return message if status == Status.ERROR else ""


def _fails_since_an_edit(change: Change, selected: list[Sides]) -> bool:
    if not (change.old and change.old.status == Status.ERROR):
        return False
    cases = (sides.old for sides in selected if sides.old.id == first_id(change.old.id))
    return any(
        was_edited_since(case.workspace, case.task.suite.file, case.task.benchmark)
        for case in cases
        if isinstance(case.task, BenchmarkTask)
    )


def _is_pending(change: Change) -> bool:
    return any(side and side.status == Status.PENDING for side in (change.old, change.new))


def _unreached(selected: list[Sides]) -> list[Sides]:
    probed = [sides for sides in selected if can_be_probed((sides.old, sides.new))]
    if not probed:
        return []
    benchmarks, unreached = counted(len(probed), "benchmark"), list[Sides]()
    _say(f"Finding out which of {benchmarks} the change can reach.")
    started = said = time.monotonic()
    with closing(reach_among([(sides.old, sides.new) for sides in probed])) as answers:
        for done, (place, is_reached) in enumerate(answers, 1):
            unreached += [] if is_reached else [probed[place]]
            if (now := time.monotonic()) - said > _SECONDS_BETWEEN_LINES and done < len(probed):
                said, left = now, (now - started) / done * (len(probed) - done)
                _say(f"So far {done:,} of {benchmarks}, {time_left(left)}.")
    _say(f"It can reach {len(probed) - len(unreached):,} of them.")
    return unreached


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
