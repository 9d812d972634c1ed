"""A sweep that has a `suite`."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator

from scalesweep.config.errors import ConfigError
from scalesweep.config.fields import Keys, Text
from scalesweep.config.keys import SweepConfig
from scalesweep.core.contests import NoTask, Task
from scalesweep.core.placeholders import names_in
from scalesweep.core.points import ABSENT
from scalesweep.core.report import Status
from scalesweep.core.spaces import Rows
from scalesweep.core.sweeps import BENCHMARK
from scalesweep.core.wording import listing
from scalesweep.engine.planning.answers import Additions, Combination, Resolution
from scalesweep.engine.planning.sweeps import Needs, SweepPlanner, Target
from scalesweep.identity.ids import versions
from scalesweep.identity.places import BUILT, is_the_systems
from scalesweep.identity.snapshot import Snapshot
from scalesweep.store.digests import digest
from scalesweep.targets.function.asking import plain_answer
from scalesweep.targets.suite.finding import ready_to_run, suite_at
from scalesweep.targets.suite.listing import Listings
from scalesweep.targets.suite.own_files import has_only_new_benchmarks
from scalesweep.worker.suite.questions import Benchmark, Suite

_WORKERS = {"asv": "asv_round:AsvWorker", "pytest": "pytest_round:PytestWorker"}


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return text


class SuiteKeys(Keys):
    suite: Text = ""
    """In place of a study: a folder or a file of asv, pytest-benchmark or CodSpeed."""
    select: Annotated[Text, AfterValidator(_pattern)] = ""
    """A regular expression. Only the benchmarks in whose names it is found are run."""


@dataclass(frozen=True)
class BenchmarkTask(Task):
    may_start_early = True

    suite: Suite
    benchmark: str

    @property
    def worker(self) -> str:  # type: ignore[override]
        return f"scalesweep.worker.suite.{_WORKERS[self.suite.kind]}"

    def for_the_worker(self) -> dict[str, Any]:
        return {"suite": vars(self.suite), "benchmark": self.benchmark}


class Benchmarks(Target):
    """An id covers what importing a benchmark's file uses. Its rounds show the rest."""

    key, keys = "suite", SuiteKeys
    adds_parameters = is_probed = True

    def __init__(self, planner: SweepPlanner, snapshot: Snapshot) -> None:
        super().__init__(planner, snapshot)
        given, self._keys = planner.given, planner.given.own(SuiteKeys)
        known = {"threads", *planner.added.values()}.union(*map(names_in, given.env.values()))
        for name in sorted({*given.fixed, *given.grid, *given.zip} - known):
            raise ConfigError(
                f"a suite has no parameter '{name}'. It takes `threads`, and those that `env` "
                "uses. `select` chooses among its benchmarks."
            )
        parts = ready_to_run(
            suite_at(self._keys.suite, snapshot.stores.results), snapshot.workspace
        )
        self._parts = {part.file: part for part in parts}
        self._listings = snapshot.shared(Listings).of_each(parts, planner.first_env)
        self._by_name = {
            each.name: each
            for listed in self._listings.values()
            for each in listed.benchmarks
            if not (each.failure and self._is_new(each.file))
        }

    def _is_new(self, file: str) -> bool:
        """Such a file may well need code that this revision lacks, and nothing is lost by that."""
        return has_only_new_benchmarks(file, self._parts[file].root, self.snapshot.workspace)

    @classmethod
    def paths(cls, sweep: SweepConfig, moved: Callable[[str], str]) -> dict[str, Any]:
        return {"suite": moved(sweep.own(SuiteKeys).suite)}

    @classmethod
    def own_paths(cls, sweep: SweepConfig, results: Path) -> list[str]:
        parts = suite_at(sweep.own(SuiteKeys).suite, results)
        return sorted({path for part in parts for path in part.own})

    @property
    def code(self) -> str:
        return self.key

    def libraries(self, answer: Resolution) -> dict[str, str]:
        return versions([], self.snapshot.workspace.environment)

    def additions(self) -> Additions:
        """What could not be listed may hold the very benchmarks that were selected."""
        names = [name for name in self._by_name if re.search(self._keys.select, name)]
        unlisted = [each.name for each in self._failures]
        names = names or unlisted
        return Additions(values={BENCHMARK: names} if names else {}, stand_ins=unlisted)

    @cached_property
    def _failures(self) -> list[Benchmark]:
        return [each for each in self._by_name.values() if each.failure]

    def answer(self, chosen: list[Rows] | None) -> Resolution:
        if BENCHMARK not in self.planner.added:
            if not self._by_name:
                raise ConfigError(f"suite = '{self._keys.suite}': no benchmark was found in it.")
            raise ConfigError(
                f"select = '{self._keys.select}': no benchmark has that in its name. The names "
                f"are {listing(self._by_name, 5)}."
            )
        plain = plain_answer(self.planner, chosen)
        ours = self.planner.added.values()
        undeclared = [name for name in plain.description.undeclared if name not in ours]
        return replace(
            plain,
            description=replace(plain.description, undeclared=undeclared),
            combinations=list(map(self._if_it_can_run, plain.combinations)),
        )

    def _benchmark(self, found: Combination) -> Benchmark:
        """One that this revision lacks has no file."""
        name = found.parameters[self.planner.added[BENCHMARK]]
        around = (each for each in self._failures if re.match(rf"{re.escape(each.name)}\W", name))
        return self._by_name.get(name) or next(around, Benchmark(name=name, file=""))

    def _if_it_can_run(self, found: Combination) -> Combination:
        if (benchmark := self._benchmark(found)).failure:
            status = Status.SKIPPED if benchmark.is_skipped else Status.ERROR
            return replace(found, unmeasured=(status, benchmark.failure))
        return found if benchmark.file else replace(found, unmeasured=ABSENT)

    def needs(self, found: Combination, answer: Resolution, depends: dict[str, str]) -> Needs:
        benchmark = self._benchmark(found)
        if not benchmark.file:
            return Needs(task=NoTask())
        traced, path = self._listings[benchmark.file].traced, Path(benchmark.file)
        # Without their names, which may be those of a checkout.
        own = (
            text
            for name, text in traced.files.items()
            if not is_the_systems(name) or name.startswith(BUILT)
        )
        source = self.snapshot.source_digest(path)
        used = sorted(filter(None, [*own, source]))
        return Needs(
            task=BenchmarkTask(self._parts[benchmark.file], benchmark.name),
            code=digest([used, benchmark.failure]),
            libraries=versions(list(traced.libraries), self.snapshot.workspace.environment),
            sources={benchmark.file: source},
            once=not benchmark.is_timed,
        )
