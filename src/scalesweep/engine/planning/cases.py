"""From a sweep's checked values to its points, each with its id."""

import math
from dataclasses import replace
from typing import Any

from scalesweep.core.allocation import Allocation
from scalesweep.core.contests import Case, Limits
from scalesweep.core.placeholders import fill_text, names_in
from scalesweep.core.points import METHOD_VERSION, Identity, Parameters, Point
from scalesweep.core.report import Status
from scalesweep.core.sweeps import point_title
from scalesweep.core.wording import assignments, counted
from scalesweep.engine.planning.answers import Combination, Resolution
from scalesweep.engine.planning.sweeps import Needs, Target
from scalesweep.identity.depends import depended_on
from scalesweep.identity.ids import point_id
from scalesweep.identity.sources import plain_path
from scalesweep.store.digests import digest
from scalesweep.store.format import study_folder

_OF_ONE_POINT = ("files", "code", "libraries", "once")


def _by_content(value: Any, digests: dict[str, str]) -> Any:
    """An input file counts by its content, not by its name."""
    if isinstance(value, dict):
        return {key: _by_content(item, digests) for key, item in value.items()}
    if isinstance(value, list):
        return [_by_content(item, digests) for item in value]
    return digests.get(value, value) if isinstance(value, str) else value


def _too_few_cores(allocation: Allocation, cores: int) -> str:
    if allocation.cores_per_node <= cores:
        return ""
    wanted = counted(allocation.threads, "thread")
    if allocation.ranks:
        wanted = f"{counted(allocation.ranks_per_node, 'rank')} of {wanted} on one node"
    return (
        f"Wants {wanted}, but the job has "
        f"{counted(cores, 'core')}. A sweep has those of --cores or node_cores."
    )


class CaseMaker:
    """For one answer of one sweep's target."""

    def __init__(self, target: Target, answer: Resolution) -> None:
        self._target, self._planner, self._answer = target, target.planner, answer
        sweep, measure = self._planner.given, self._planner.measure
        digests, self._depends = depended_on(
            sweep.depends, target.snapshot.input_digest, target.snapshot.stores.results
        )
        self._identity = Identity(
            code=target.code,
            libraries=target.libraries(answer),
            machine=self._planner.machine,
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
            cold=measure.cold,
            nodes=self._planner.nodes,
        )
        self.identity_digest = digest(self._identity)
        self._limits = Limits(
            timeout=measure.timeout,
            memory_gb=measure.memory_gb,
            default_memory=measure.memory_gb is None,
        )
        self._study = answer.description.name
        self._plain_study, self._folder = plain_path(self._study), study_folder(self._study)
        self._shell = {n: v for n, v in self._planner.shell.items() if n not in sweep.env}
        self._fills_env = any(map(names_in, sweep.env.values()))

    def cases(self) -> list[Case]:
        return list(map(self._case, self._answer.combinations))

    def _case(self, found: Combination) -> Case:
        values, description, sweep = found.parameters, self._answer.description, self._planner.given
        allocation, known = self._allocation(values), self._answer.inputs
        needs = self._target.needs(found, self._answer, self._depends)
        identity = self._identity_of(values, allocation, needs)
        by_content = values | {name: _by_content(values[name], known) for name in found.files}
        covered = self.identity_digest if identity is self._identity else digest(identity)
        swept = {name: values[name] for name in [*sweep.zip, *sweep.grid]}
        reason = _too_few_cores(allocation, self._planner.cores) or found.refusal
        return Case(
            point=Point(
                id=point_id(self._plain_study, by_content, covered),
                parameters=values,
                unmeasured=(Status.SKIPPED, reason) if reason else found.unmeasured,
            ),
            title=point_title(self._planner.name, swept, self._planner.added),
            setting=assignments({n: v for n, v in swept.items() if n in description.settings}),
            task=needs.task,
            study=self._study,
            folder=self._folder,
            roles=description.roles,
            identity=identity,
            allocation=allocation,
            limits=self._limits,
            sources=needs.sources,
            inputs=self._depends | needs.inputs if needs.inputs else self._depends,
            workspace=needs.workspace or self._target.snapshot.workspace,
            least_memory_bytes=found.memory_bytes,
            needs_opencl=needs.opencl,
            shell=self._shell,
        )

    def _allocation(self, values: Parameters) -> Allocation:
        """Ranks take as few nodes as hold them, in equal shares."""
        roles, per_node = self._answer.description.roles, self._planner.measure.processes_per_node
        if roles.ranks and not self._planner.on_cluster:
            per_node = None
        elif roles.ranks and not per_node:
            most = max(1, self._planner.cores // values[roles.threads])
            per_node = math.ceil(values[roles.ranks] / math.ceil(values[roles.ranks] / most))
        return roles.allocation(values, per_node)

    def _identity_of(self, values: Parameters, allocation: Allocation, needs: Needs) -> Identity:
        own: dict[str, Any] = {name: getattr(needs, name) for name in _OF_ONE_POINT}
        own = {name: value for name, value in own.items() if value}
        identity = replace(self._identity, **own) if own else self._identity
        if self._fills_env:
            env = {name: fill_text(text, values) for name, text in identity.env.items()}
            identity = replace(identity, env=env)
        if allocation.processes > 1:
            identity = replace(
                identity, processes_per_node=self._planner.measure.processes_per_node
            )
        elif allocation.nodes > 1:
            identity = replace(identity, processes_per_node=allocation.ranks_per_node)
        return identity
