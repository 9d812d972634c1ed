"""What a job has stored so far, and which of its points it has given up on."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from scalesweep.core.contests import Case, Contest, Exploration, History, Request
from scalesweep.core.points import TracedDependencies
from scalesweep.core.report import Status
from scalesweep.core.rounds import Measurement, Round
from scalesweep.core.sweeps import Rules
from scalesweep.core.workspaces import Stray, Workspace
from scalesweep.engine.guard import Guard, edited_meanwhile
from scalesweep.engine.heats.rival import HASH_SEED, Rival
from scalesweep.engine.heats.tracer import Tracer
from scalesweep.identity.file_digests import FileDigests
from scalesweep.identity.generations import with_its_processor
from scalesweep.identity.git import checked_out
from scalesweep.identity.present import other_hardware
from scalesweep.interface import Output
from scalesweep.masking.secrets import Secrets
from scalesweep.store.checkpoints import write_checkpoint
from scalesweep.store.format import (
    DamagedStore,
    log_name,
    modified,
    store_name,
    write_whole,
)
from scalesweep.store.index import StoreIndex
from scalesweep.store.masked import masked_round, with_real_names
from scalesweep.store.masked_outputs import mask_outputs
from scalesweep.store.measured import JobStatus
from scalesweep.store.rounds import read_round
from scalesweep.worker.arrays import write_arrays
from scalesweep.worker.plain_arrays import PlainArray

_MOST_ATTEMPTS = 3


class Recorder:
    def __init__(
        self, results: Path, replacing: dict[str, int | None], run: str, secrets: Secrets
    ) -> None:
        self._results, self._run, self.secrets = results, run, secrets
        self.unstored: JobStatus = {}
        self.measured_in: dict[str, Workspace] = {}
        self.stores, digests = StoreIndex(results), FileDigests()
        self._guard, self.tracer = Guard(digests), Tracer(results, digests)
        self._rounds: dict[str, Round | None] = {
            store: None for store, time in replacing.items() if modified(results / store) == time
        }
        self._stamps_at_start: dict[str, object] = {}
        self._attempts: Counter[str] = Counter()

    @cached_property
    def _checked_out(self) -> tuple[str, bool | None]:
        return checked_out(Path())

    def history(self, contest: Contest) -> History:
        for case in contest.cases:  # A search may come to a point that was pruned.
            self.stores.take_back(case.folder, case.id)
        return {
            case.id: [
                self._round(store_name(case.folder, case.id, index))
                for index in self.stores.rounds_wanted(case.folder, case.id, contest.rules)
            ]
            for case in contest.cases
            if case.id not in self.unstored
        }

    def first_round(self, case: Case) -> Round | None:
        return self._round(store_name(case.folder, case.id, 0))

    def trace_of(self, case: Case) -> TracedDependencies | None:
        """None if its next round is to be traced. One that failed has not shown all it uses."""
        first = self.first_round(case)
        if first and first.status == Status.OK:
            self.tracer.known.setdefault(case.id, with_real_names(first.traced, case.identity.env))
        return self.tracer.known.get(case.id)

    def from_other_nodes(self, contest: Contest) -> str:
        """Why this node may add no rounds to a contest, if it is not of their kind."""
        stored = (each for rounds in self.history(contest).values() for each in rounds if each)
        for found in (each for each in stored if each.traced.hardware):
            traced = with_its_processor(found)
            for fact, now in other_hardware(traced).items():
                return (
                    f"Its rounds so far had {traced.hardware[fact]} as {fact}, and this job "
                    f"has {now}. Ask for one kind of node with `resources: {{constraint: ...}}`, "
                    "or change `machine` to start anew."
                )
        return ""

    def has(self, request: Request) -> bool:
        case = request.case
        if request.round is None:
            return False
        return self._round(store_name(case.folder, case.id, request.round)) is not None

    def _round(self, store: str) -> Round | None:
        if store not in self._rounds:
            self._rounds[store] = None
            with suppress(FileNotFoundError, NotADirectoryError, DamagedStore):
                self._rounds[store] = read_round(self._results / store)
        return self._rounds[store]

    def checkpoint(self, exploration: Exploration) -> None:
        write_checkpoint(exploration, self._run, self._results, self.secrets)

    def refusal(self, case: Case) -> Measurement | None:
        """Why a point may not start. Ask just before it does."""
        if changed := self._guard.changed_file(case):
            return self.give_up(case, _edited(changed))
        self.tracer.drop_stale_references(case)
        self._stamps_at_start[case.id] = self._guard.stamps(case)
        return None

    def enter(
        self, rival: Rival, found: Measurement, heat: str, met: list[Rival], rules: Rules
    ) -> Measurement | None:
        """Stores a round if it can be trusted. Returns what counts, or None to try again."""
        if found.status == Status.SKIPPED:
            return self.give_up(rival.case, found)
        stored = self.vouched_for(rival, _as_round(found, rival, heat))
        if not isinstance(stored, Round):
            return stored and self.give_up(rival.case, stored)
        if found.status == Status.OK:
            paired_ratios = {
                other.case.id: rival.series.paired_ratio(other.series) for other in met
            }
            stored = replace(stored, rivals=paired_ratios)
        if found.status == Status.OK and rules.reading:
            kept = [
                rival,
                *(other for other in met if other.request.is_reference or rules.spans_problems),
            ]
            transcripts = {}
            for each in kept:
                transcript = each.series.transcript()
                runs = [
                    rules.reading.masked(run, each.case.point.parameters, self.secrets)
                    for run in transcript.runs
                ]
                transcripts[each.case.id] = replace(transcript, runs=runs)
            stored = replace(stored, transcripts=transcripts, reading=rules.reading.digest)
        stored = masked_round(stored, self.secrets)
        self._rounds[store_name(rival.case.folder, stored.id, stored.round)] = stored
        self.store(rival, stored)
        return stored

    def vouched_for(self, rival: Rival, found: Round) -> Measurement | None:
        """The round with what it used, or why its point is given up, or None to try again."""
        case, workspace = rival.case, rival.case.workspace
        if changed := self._guard.changed_file(case):
            return _edited(changed)
        traced, touched = self.tracer.known.get(case.id), ""
        try:
            if rival.is_traced or traced is None:
                traced = self.tracer.learn(rival)
            else:
                changed, touched = self.tracer.changed_file(rival, traced)
        except Stray as error:
            return Measurement(status=Status.ERROR, message=str(error))
        if changed:
            return _edited(changed)
        # A file that was edited and put back may have been read in between.
        if self._guard.stamps(case) != self._stamps_at_start[case.id]:
            touched = "A source file"
        if rival.is_traced and (touched or found.status != Status.OK):
            del self.tracer.known[case.id]
        if touched:
            self._attempts[case.id] += 1
            return _edited(touched) if self._attempts[case.id] >= _MOST_ATTEMPTS else None
        self.measured_in[case.id] = workspace
        commit, dirty = (workspace.commit, False) if workspace.commit else self._checked_out
        return replace(found, traced=traced, commit=commit, dirty=dirty)

    def give_up(self, case: Case, found: Measurement) -> Measurement:
        found = replace(found, message=self.secrets.in_prose(found.message))
        self.unstored[case.id] = (found.status, found.message)
        return found

    def store(self, rival: Rival, found: Round) -> None:
        case, arrays = rival.case, rival.scratch / "group"
        store = store_name(case.folder, case.id, found.round)
        write_whole(self._results / log_name(store), self.secrets.in_prose(rival.log))
        mask_outputs(arrays, self.secrets)
        if found.status == Status.OK:
            write_arrays(arrays, _raw_samples(rival))
        self.stores.add(case.folder, found, arrays)


def _edited(name: str) -> Measurement:
    return Measurement(status=Status.ERROR, message=edited_meanwhile(name))


def _raw_samples(rival: Rival) -> dict[str, Output]:
    counted = rival.series.counted()
    series = {"sample_seconds": counted.finished, "sample_return_seconds": counted.returned}
    return {
        name: Output(PlainArray.of(values), ["sample"], units="s", timing=True)
        for name, values in series.items()
    }


def _as_round(found: Measurement, rival: Rival, heat: str) -> Round:
    case, request = rival.case, rival.request
    assert request.round is not None
    return Round(
        **vars(found),
        id=case.id,
        heat=heat,
        hash_seed="" if HASH_SEED in case.identity.env else rival.hash_seed,
        reused_compiled=rival.reuses_compiled,
        calls_asked=rival.calls_asked,
        attempt=request.replaces.attempt + 1 if request.replaces else 1,
        earlier_answer=request.replaces.answer if request.replaces else None,
        round=request.round,
        study=case.study,
        parameters=case.point.parameters,
        identity=case.identity,
        timeout=case.limits.timeout,
        memory_gb=rival.memory_limit / 1e9,
        default_memory=case.limits.default_memory,
        started=rival.started,
        wall_seconds=rival.wall_seconds,
    )
