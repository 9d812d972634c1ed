"""Cases, rounds, tables and results folders that nothing has measured."""

from dataclasses import replace
from pathlib import Path

from scalesweep.analysis.table import make_table
from scalesweep.core.contests import Case, Limits, StudyTask
from scalesweep.core.goals import Goal
from scalesweep.core.points import Identity, Point
from scalesweep.core.report import Machine
from scalesweep.core.rounds import Round
from scalesweep.core.sweeps import Description, Manifest, Sweep
from scalesweep.store.format import store_name, study_folder
from scalesweep.store.manifest import manifest_text
from scalesweep.store.rounds import pack
from scalesweep.strategies.grid.strategy import Grid
from scalesweep.worker.function.roles import USUAL_SETTINGS, roles_among

IDENTITY = Identity(
    code="",
    libraries={},
    machine="test",
    seconds=0,
    placement="compact",
    outputs="all",
    env={},
    depends=[],
    files={},
    processes_per_node=None,
)


def made_up_case(parameters, name="p0", study="made_up.py", **identity):
    parameters = {"threads": 1} | parameters
    roles = roles_among(parameters)
    return Case(
        point=Point(id=name, parameters=parameters),
        title=name,
        task=StudyTask(study, tuple(identity.get("files", ()))),
        study=study,
        folder=study_folder(study),
        roles=roles,
        identity=replace(IDENTITY, **identity),
        allocation=roles.allocation(parameters),
        limits=Limits(timeout=60, memory_gb=None, default_memory=True),
        sources={},
        inputs={},
    )


HOST = Machine(
    processor="Test CPU",
    host="node",
    system="Linux",
    vector_units="avx2",
    logical_cpus=4,
    memory_gb=8,
)


def made_up_round(point, seconds, index=0, **fields):
    usual = {
        "status": "ok",
        "error": 0.0,
        "tolerance": 1e-9,
        "compile_seconds": 0.0,
        "machine": HOST,
        "identity": IDENTITY,
        "seconds": seconds,
        "seconds_low": seconds * 0.99,
        "seconds_high": seconds * 1.01,
        "return_seconds": seconds,
    }
    return Round(
        id=point.id,
        round=index,
        study="made_up.py",
        parameters=point.parameters,
        timeout=1,
        memory_gb=1,
        default_memory=True,
        started="2026-01-01",
        wall_seconds=1,
        **usual | fields,
    )


def made_up_description(roles, **facts):
    usual = {"settings": [*USUAL_SETTINGS, "ranks"], "plain": {}, "size": None}
    usual |= {"approximations": [], "limits": {}, "units": {}}
    return Description(name="made_up.py", roles=roles, **usual | facts)


def made_up_table(points, *arguments, **facts):
    sweep, stores = made_up_sweep(points, *arguments, **facts)
    return make_table(sweep, stores.get, Path())


def made_up_sweep(points, name="made_up", axes=None, goal=None, **facts):
    """With its stores, from (parameters, seconds or a list, fields of each round or of all).

    One time stands for three rounds that agree.
    """
    made, stores = [], {}
    for place, (parameters, seconds, *more) in enumerate(points):
        times = seconds if isinstance(seconds, list) else [seconds] * 3
        point = Point(
            id=f"p{name.encode().hex()[:8]}{place}",
            parameters={"threads": 1} | parameters,
            rounds=tuple(range(len(times))),
        )
        made.append(point)
        for index, time in enumerate(times):
            fields = more[min(index, len(more) - 1)] if more else {}
            found = made_up_round(point, float(time), index, **fields)
            stores[store_name("points/made_up", point.id, index)] = found
    ranks = "ranks" if "ranks" in made[0].parameters else None
    roles = replace(roles_among(made[0].parameters), ranks=ranks)
    sweep = Sweep(
        name=name,
        study=made_up_description(roles, **facts),
        strategy=Grid(),
        axes=axes or [[key] for key in points[0][0]],
        rounds=3,
        goal=goal or Goal(),
        points=made,
    )
    return sweep, stores


def stored(results, tables, sweeps=(), **manifest):
    """A results folder of made-up tables."""
    results.mkdir(exist_ok=True)
    for result in (result for table in tables for result in table.results):
        for found in result.rounds:
            pack(
                results / "group",
                found,
                results / store_name("points/made_up", found.id, found.round),
            )
    fields = {"machine": "test", "command": "snakemake"} | manifest
    (results / "manifest.json").write_text(
        manifest_text(Manifest(sweeps=sweeps or [t.sweep for t in tables], **fields))
    )
    return results


def report_of(*folders):
    from scalesweep.present.page import Destination, write_report

    here = folders[0]
    write_report(folders, Destination(here / "report.html", here, here / "cache"))
    return here / "report.html"
