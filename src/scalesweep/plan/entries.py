"""From a sweep's checked values to its points, each with its id."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from scalesweep.model.contests import Entry, Limits
from scalesweep.model.points import METHOD_VERSION, Identity, Parameters, Point
from scalesweep.plan.config import Config, Measure, SweepConfig
from scalesweep.plan.questions import Answer
from scalesweep.plan.studies import Inspector, versions
from scalesweep.sources import digest, plain_path
from scalesweep.store.format import study_folder
from scalesweep.wording import assignments


def point_id(study: str, parameters: Parameters, identity: Identity) -> str:
    return _id(study, parameters, digest(vars(identity)))


def _id(study: str, parameters: Parameters, identity_digest: str) -> str:
    """The letter keeps spreadsheets from seeing a number."""
    return "p" + digest([study, parameters, identity_digest])[:19]


def _by_content(value: Any, digests: dict[str, str]) -> Any:
    """An input file counts by its content, not by its name."""
    if isinstance(value, dict):
        return {key: _by_content(item, digests) for key, item in value.items()}
    if isinstance(value, list):
        return [_by_content(item, digests) for item in value]
    return digests.get(value, value) if isinstance(value, str) else value


def make_entries(name: str, config: Config, answer: Answer, inspector: Inspector) -> list[Entry]:
    """Two spellings of a point are one."""
    sweep, roles = config.sweeps[name], answer.description.roles
    measure, source = config.measure_for(sweep), inspector.source(sweep.study)
    depends = {file: inspector.content_digest(Path(file)) for file in sweep.depends}
    shared = _shared_identity(sweep, measure, config.machine, answer, inspector)
    limits = Limits(
        timeout=measure.timeout,
        memory_gb=measure.memory_gb,
        default_memory=measure.memory_gb is None,
    )
    sources, folder = source.digests, study_folder(sweep.study)
    names = [*sweep.zip, *sweep.grid]
    settings = [key for key in names if key in answer.description.settings]
    entries: dict[str, Entry] = {}
    study, shared_digest = plain_path(sweep.study), digest(vars(shared))
    for found in answer.combinations:
        allocation = roles.allocation(found.parameters, measure.processes_per_node)
        identity, inputs, counted = shared, depends, found.parameters
        if found.files:
            digests = {key: [answer.inputs[f] for f in files] for key, files in found.files.items()}
            identity = replace(identity, files=digests)
            inputs = depends | {f: answer.inputs[f] for fs in found.files.values() for f in fs}
            counted = counted | {k: _by_content(counted[k], answer.inputs) for k in found.files}
        if allocation.processes > 1:
            identity = replace(identity, processes_per_node=measure.processes_per_node)
        identity_digest = shared_digest if identity is shared else digest(vars(identity))
        swept = {key: found.parameters[key] for key in names}
        needs_opencl = found.needs_opencl
        entry = Entry(
            point=Point(id=_id(study, counted, identity_digest), parameters=found.parameters),
            title=f"{name} {assignments(swept)}".strip(),
            setting=assignments({key: swept[key] for key in settings}),
            runner="python",
            study=sweep.study,
            folder=folder,
            roles=roles,
            identity=identity,
            allocation=allocation,
            limits=limits,
            sources=sources,
            inputs=inputs,
            least_memory_bytes=found.memory_bytes,
            needs_opencl="pyopencl" in source.libraries if needs_opencl is None else needs_opencl,
        )
        entries.setdefault(entry.id, entry)
    return list(entries.values())


def _shared_identity(
    sweep: SweepConfig, measure: Measure, machine: str, answer: Answer, inspector: Inspector
) -> Identity:
    depends = sorted(set(map(plain_path, sweep.depends)))
    return Identity(
        code=inspector.source(sweep.study).code,
        libraries=versions(answer.distributions),
        machine=machine,
        seconds=measure.seconds,
        placement=measure.placement,
        outputs=sweep.outputs,
        env=sweep.env,
        depends=[inspector.content_digest(Path(file)) for file in depends],
        files={},
        processes_per_node=None,
        paired=measure.paired,
        once=measure.once,
        method=METHOD_VERSION,
    )
