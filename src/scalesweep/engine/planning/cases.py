"""From a sweep's checked values to its points, each with its id."""

import math
from dataclasses import replace
from typing import Any

from scalesweep.config.keys import Config
from scalesweep.engine.planning.answers import Answer, Combination
from scalesweep.identity.depends import depended_on
from scalesweep.identity.ids import point_id, versions
from scalesweep.identity.sources import plain_path
from scalesweep.model.contests import Case, Limits
from scalesweep.model.points import METHOD_VERSION, Identity, Parameters, Point
from scalesweep.store.digests import digest
from scalesweep.store.format import study_folder
from scalesweep.targets.command.planning import CommandSweep
from scalesweep.targets.command.task import CommandTask
from scalesweep.targets.function.planning import Inspector, Source
from scalesweep.targets.function.task import StudyTask
from scalesweep.wording import assignments, counted
from scalesweep.worker.allocation import Allocation
from scalesweep.worker.placeholders import fill_text, names_in
from scalesweep.worker.report import Status


def _by_content(value: Any, digests: dict[str, str]) -> Any:
    """An input file counts by its content, not by its name."""
    if isinstance(value, dict):
        return {key: _by_content(item, digests) for key, item in value.items()}
    if isinstance(value, list):
        return [_by_content(item, digests) for item in value]
    return digests.get(value, value) if isinstance(value, str) else value


def as_planned(case: Case, cores: int) -> Point:
    """It is skipped if it needs more cores than a job has."""
    allocation = case.allocation
    if allocation.cores_per_node <= cores:
        return case.point
    wanted = counted(allocation.threads, "thread")
    if allocation.ranks:
        wanted = f"{counted(allocation.ranks_per_node, 'rank')} of {wanted} on one node"
    reason = (
        f"Wants {wanted}, but the job has "
        f"{counted(cores, 'core')}. Raise --cores, or node_cores on a cluster."
    )
    return replace(case.point, unmeasured=(Status.SKIPPED, reason))


class CaseMaker:
    """For one sweep. `node_cores` is set on a cluster."""

    def __init__(
        self,
        name: str,
        config: Config,
        answer: Answer,
        inspector: Inspector,
        command: CommandSweep | None,
        node_cores: int | None,
    ) -> None:
        sweep = self._sweep = config.sweeps[name]
        self._name, self._answer, self._command, self._node_cores = (
            name,
            answer,
            command,
            node_cores,
        )
        self._measure = measure = config.measure_for(sweep)
        self._source = Source({}, {}, []) if command else inspector.source(sweep.study)
        digests, self._depends = depended_on(sweep.depends, inspector.input_digest)
        self._identity = Identity(
            code=command.code if command else self._source.code,
            libraries={} if command else versions(answer.distributions),
            machine=config.machine,
            seconds=measure.seconds,
            placement=measure.placement,
            outputs=sweep.outputs,
            env=sweep.env,
            depends=digests,
            files={},
            processes_per_node=None,
            paired=measure.paired,
            once=measure.once,
            method=METHOD_VERSION,
        )
        self.identity_digest = digest(self._identity)
        self._limits = Limits(
            timeout=measure.timeout,
            memory_gb=measure.memory_gb,
            default_memory=measure.memory_gb is None,
        )
        self._study = answer.description.name
        self._plain_study, self._folder = plain_path(self._study), study_folder(self._study)
        self._fills_env = any(map(names_in, sweep.env.values()))

    def cases(self) -> list[Case]:
        """Two spellings of a point are one."""
        cases: dict[str, Case] = {}
        for case in map(self.case, self._answer.combinations):
            cases.setdefault(case.id, case)
        return list(cases.values())

    def case(self, found: Combination) -> Case:
        values, description = found.parameters, self._answer.description
        allocation = self._allocation(values)
        build, sources = None, dict[str, str]()
        if self._command:
            build, sources = self._command.build(values, self._depends, self._identity.machine)
        identity = self._identity_of(found, allocation, sources)
        is_shared = identity is self._identity
        known = self._answer.inputs
        by_content = values | {name: _by_content(values[name], known) for name in found.files}
        sources = sources | {file: known[file] for files in found.files.values() for file in files}
        key = point_id(
            self._plain_study,
            by_content,
            self.identity_digest if is_shared else digest(identity),
        )
        swept = {name: values[name] for name in [*self._sweep.zip, *self._sweep.grid]}
        refused = (Status.SKIPPED, found.refusal) if found.refusal else None
        imports_opencl = "pyopencl" in self._source.libraries
        return Case(
            point=Point(id=key, parameters=values, unmeasured=refused),
            title=f"{self._name} {assignments(swept)}".strip(),
            setting=assignments({n: v for n, v in swept.items() if n in description.settings}),
            task=CommandTask(self._command.program, build)
            if self._command
            else StudyTask(self._study, tuple(found.files)),
            study=self._study,
            folder=self._folder,
            roles=description.roles,
            identity=identity,
            allocation=allocation,
            limits=self._limits,
            sources=self._source.digests,
            inputs=self._depends | sources if sources else self._depends,
            least_memory_bytes=found.memory_bytes,
            needs_opencl=imports_opencl if found.needs_opencl is None else found.needs_opencl,
        )

    def _allocation(self, values: Parameters) -> Allocation:
        """Ranks take as few nodes as hold them, in equal shares."""
        roles, per_node = self._answer.description.roles, self._measure.processes_per_node
        if roles.ranks and not self._node_cores:
            per_node = None
        elif roles.ranks and self._node_cores and not per_node:
            most = max(1, self._node_cores // values[roles.threads])
            per_node = math.ceil(values[roles.ranks] / math.ceil(values[roles.ranks] / most))
        return roles.allocation(values, per_node)

    def _identity_of(
        self, found: Combination, allocation: Allocation, sources: dict[str, str]
    ) -> Identity:
        identity, known = self._identity, self._answer.inputs
        if found.files:
            digests = {name: [known[file] for file in files] for name, files in found.files.items()}
            identity = replace(identity, files=digests)
        if self._command:
            programs = self._command.programs(found.parameters)
            identity = replace(identity, files={"programs": programs, "build": [*sources.values()]})
        if self._fills_env:
            env = {name: fill_text(text, found.parameters) for name, text in identity.env.items()}
            identity = replace(identity, env=env)
        if allocation.processes > 1:
            identity = replace(identity, processes_per_node=self._measure.processes_per_node)
        elif allocation.nodes > 1:
            identity = replace(identity, processes_per_node=allocation.ranks_per_node)
        return identity
