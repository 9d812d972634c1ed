"""From a sweep's checked values to its points, each with its id."""

from dataclasses import replace
from pathlib import Path

from scalesweep.model.contests import Entry, Limits
from scalesweep.model.points import Identity, Parameters, Point
from scalesweep.plan.config import Config, Measure, SweepConfig
from scalesweep.plan.questions import Answer
from scalesweep.plan.studies import Inspector, versions
from scalesweep.sources import digest
from scalesweep.store.format import study_folder
from scalesweep.wording import assignments


def point_id(study: str, parameters: Parameters, identity: Identity) -> str:
    """An input file counts by its content. The letter keeps spreadsheets from seeing a number."""
    return "p" + digest([Path(study).name, parameters | identity.files, vars(identity)])[:19]


def make_entries(
    name: str, config: Config, answer: Answer, inspector: Inspector
) -> dict[str, Entry]:
    """By id, so that two spellings of a point are one."""
    sweep, roles = config.sweeps[name], answer.description.roles
    measure, source = config.measure_for(sweep), inspector.source(sweep.study)
    depends = {file: inspector.content_digest(Path(file)) for file in sweep.depends}
    shared = _shared_identity(sweep, measure, config.machine, answer, inspector)
    limits = Limits(
        timeout=measure.timeout,
        memory_gb=measure.memory_gb,
        default_memory=measure.memory_gb is None,
    )
    sources, folder = source.digests | inspector.timing_code, study_folder(sweep.study)
    names = [*sweep.zip, *sweep.grid]
    settings = [key for key in names if key in answer.description.settings]
    entries: dict[str, Entry] = {}
    for found in answer.combinations:
        allocation = roles.allocation(found.parameters, measure.processes_per_node)
        identity, inputs = shared, depends
        if found.files:
            digests = {key: [answer.inputs[f] for f in files] for key, files in found.files.items()}
            identity = replace(identity, files=digests)
            inputs = depends | {f: answer.inputs[f] for fs in found.files.values() for f in fs}
        if allocation.processes > 1:
            identity = replace(identity, processes_per_node=measure.processes_per_node)
        swept = {key: found.parameters[key] for key in names}
        needs_opencl = found.needs_opencl
        entry = Entry(
            point=Point(
                id=point_id(sweep.study, found.parameters, identity), parameters=found.parameters
            ),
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
    return entries


def _shared_identity(
    sweep: SweepConfig, measure: Measure, machine: str, answer: Answer, inspector: Inspector
) -> Identity:
    return Identity(
        code=digest([inspector.source(sweep.study).code, list(inspector.timing_code.values())]),
        libraries=versions(answer.distributions),
        machine=machine,
        seconds=measure.seconds,
        placement=measure.placement,
        outputs=sweep.outputs,
        env=sweep.env,
        depends=sorted({inspector.content_digest(Path(file)) for file in sweep.depends}),
        files={},
        processes_per_node=None,
        paired=measure.paired,
        once=measure.once,
    )
