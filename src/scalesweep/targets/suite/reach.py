"""Which benchmarks a change cannot reach, going by untimed calls in the new revision.

Until it uses something that differs, a call goes the same way in the old revision. So one side is
enough. Whatever fails here or cannot be seen counts as reached, and is then timed.
"""

import shutil
from collections.abc import Generator, Sequence
from dataclasses import replace

from scalesweep.config.errors import ConfigError
from scalesweep.core.contests import Case, Request
from scalesweep.core.workspaces import Stray
from scalesweep.engine.heats import launch
from scalesweep.engine.machine import memory_limit_bytes
from scalesweep.identity.dependencies import Circumstances, dependencies_of
from scalesweep.identity.file_digests import FileDigests
from scalesweep.identity.places import is_below
from scalesweep.identity.present import Present
from scalesweep.identity.traces import FileTrace
from scalesweep.interface import REFERENCE_FOLDER_VARIABLE
from scalesweep.targets.function.asking import Inspector
from scalesweep.targets.suite.target import BenchmarkTask
from scalesweep.worker.protocol import Message
from scalesweep.worker.suite.questions import Probe, Probed, ProbeImport
from scalesweep.worker.tracing import log

Pair = tuple[Case, Case]
"""One benchmark in the old revision and in the new."""


def can_be_probed(pair: Pair) -> bool:
    return all(isinstance(case.task, BenchmarkTask) and not case.point.unmeasured for case in pair)


def reach_among(pairs: Sequence[Pair]) -> Generator[tuple[int, bool]]:
    """The place of each, with whether the change reaches it."""
    by_process: dict[str, list[int]] = {}
    for place, (old, new) in enumerate(pairs):
        key = [_task_of(new).suite, new.identity.env, new.allocation, old.workspace, new.workspace]
        by_process.setdefault(repr(key), []).append(place)
    digests = FileDigests()
    for places in by_process.values():
        with _Prober(*pairs[places[0]], digests) as prober:
            yield from ((place, prober.reaches(pairs[place][1])) for place in places)


def _task_of(case: Case) -> BenchmarkTask:
    assert isinstance(case.task, BenchmarkTask)
    return case.task


class _Prober(Inspector):
    """For the benchmarks of one file."""

    def __init__(self, old: Case, new: Case, digests: FileDigests) -> None:
        task, variables = (
            _task_of(new),
            launch.variables(new, memory_limit_bytes(new.limits), False),
        )
        super().__init__("scalesweep.worker.suite.probe", task.suite.file, variables, new.workspace)
        self._case, self._caches = new, self.folder / "setup caches"
        self._old, self._new = (Present(case.workspace, digests) for case in (old, new))
        order = launch.order(Request(new, 0), task.for_the_worker(), False, False)
        env = order.env | {REFERENCE_FOLDER_VARIABLE: str(self._caches)}
        replace(order, env=env, compile_cache=str(self.folder / "compiled")).write(self.folder)
        own, others = ([at.root, at.environment.built] for at in (new.workspace, old.workspace))
        self._counterparts = {one: other for one, other in zip(own, others, strict=True) if one}
        self._reaches_all: bool = self._is_reached(ProbeImport(self._counterparts))

    def reaches(self, case: Case) -> bool:
        seconds = case.limits.timeout
        name, once = _task_of(case).benchmark, case.identity.once
        if self._reaches_all or self._is_reached(Probe(benchmark=name, once=once, seconds=seconds)):
            shutil.rmtree(self._caches, ignore_errors=True)  # The change may have gone into one.
            return True
        return False

    def _is_reached(self, question: Message) -> bool:
        try:
            answer = self.ask(question)
        except ConfigError:
            answer = Probed(is_clear=False, watched=[], is_stuck=True)
        assert isinstance(answer, Probed)
        self._reaches_all, trace = answer.is_stuck, self.trace_since_last_time()
        if not answer.is_clear or trace.unseen or self._has_updated_a_file(trace):
            return True
        # Another Python would run these files without their tripwires.
        is_alone = isinstance(question, ProbeImport) or not trace.has_children
        watched = set(answer.watched if is_alone else ()).difference(trace.used_for(log.SCRIPT))
        try:
            return bool(self._differing(trace) - set(map(self._new.places.name_of, watched)))
        except Stray:
            return True

    def _has_updated_a_file(self, trace: FileTrace) -> bool:
        """What it held before can no longer be compared."""
        updated = (
            path for path in trace.written if path in trace.paths and trace.paths[path].is_read
        )
        return any(is_below(path, folder) for path in updated for folder in self._counterparts)

    def _differing(self, trace: FileTrace) -> set[str]:
        case, present = self._case, self._new
        traced = dependencies_of(trace, present, Circumstances(shell=case.shell))
        case.workspace.require_own_copies(trace.packages, traced)
        return set(self._old.changes(case.workspace.own(traced, present.digest_of), case.shell))
