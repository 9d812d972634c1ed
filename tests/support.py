"""Ways to run the product that several test files share."""

import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import scalesweep
from scalesweep.analysis.table import Table, _row
from scalesweep.measure import checking
from scalesweep.measure.waiting import waiter_for
from scalesweep.measure.worker import arguments
from scalesweep.plan.inspector import SweepResolver, load
from scalesweep.store.manifest import Point, StudyFacts, Sweep
from scalesweep.store.records import Record

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
BIN = Path(sys.executable).parent
IN_PROCESS_JAX = {"JAX_NUM_CPU_DEVICES": "8", "JAX_ENABLE_X64": "1", "JAX_PLATFORMS": "cpu"}
QUICK = {"calibrate": False, "measure": {"seconds": 0.01}}
DOT = """
import numpy as np
from scalesweep import Trial

def prepare(size: int = 10, scale: float = 1.0) -> Trial:
    x = scale * np.arange(size, dtype=float)
    return Trial(run=lambda: x @ x, expected=lambda: (x * x).sum())
"""


def require(present, what):
    """CI installs everything, so nothing may skip there."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


def clean_environment(**more):
    return {name: value for name, value in os.environ.items() if name not in IN_PROCESS_JAX} | more


def miss(found, known):
    return np.linalg.norm(np.asarray(found) - known) / np.linalg.norm(known)


class Project:
    """A user's folder, run by the real `snakemake`."""

    def __init__(self, folder):
        self.folder, self.output, self.environment = Path(folder), "", {}

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    def configure(self, sweeps, **top):
        self.write("mine.yaml", yaml.safe_dump(QUICK | top | {"sweeps": sweeps}, sort_keys=False))

    def command(self, *options, report=False, cores="1"):
        place = [
            "--snakefile",
            ROOT / "Snakefile",
            "--directory",
            self.folder,
            "--configfile",
            self.folder / "mine.yaml",
        ]
        target = [] if report else ["--", "results/summary.csv"]
        return [
            BIN / "snakemake",
            *place,
            *(["--cores", cores] if cores else []),
            *options,
            *target,
        ]

    def call(self, command, succeeds=True):
        environment = clean_environment(**self.environment)
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=environment,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=900,
        )
        self.output = done.stdout
        assert succeeds is None or (done.returncode == 0) == succeeds, self.output
        return done.returncode

    def run(self, *options, succeeds=True, **how):
        """The stores that this run wrote."""
        before = self.stores()
        self.call(self.command(*options, **how), succeeds)
        return sorted(path for path, time in self.stores().items() if before.get(path) != time)

    def stores(self):
        return {path: path.stat().st_mtime_ns for path in self.folder.glob("results/points/*/*")}

    def cli(self, *arguments, code=0):
        assert self.call([BIN / "scalesweep", *arguments], None) == code, self.output
        return self.output

    def summary(self):
        return (
            pd.read_csv(self.folder / "results/summary.csv")
            .astype({"message": object})
            .fillna({"message": ""})
        )


@dataclass
class Outcome:
    error: float
    passes: bool
    note: str
    metrics: dict
    outputs: dict


def run_study(name, spoil=lambda result: result, **given):
    """One point in this process, untimed. `spoil` plants a fault in the result."""
    module = load(name)
    sweep = {"fixed": given, "grid": {}, "zip": {}, "exclude": []}
    (point,) = SweepResolver(module, cores=1).points(sweep)
    trial = module.prepare(**arguments(module, point["parameters"], point["files"], threads=1))
    for _ in range(2):
        if trial.reset:
            trial.reset()
        result = trial.run()
        (trial.wait or waiter_for(result) or id)(result)
    result = spoil(result)
    verdict = checking.check(trial, result, point["parameters"].get("dtype"))
    metrics = trial.metrics(result) if trial.metrics else {}
    stored = checking.outputs_to_store(trial, result, "all")
    outputs = {key: o.data[tuple(map(slice, o.shape or ()))] for key, o in stored.items()}
    return Outcome(
        verdict.error, verdict.error <= verdict.tolerance, verdict.note, metrics, outputs
    )


HOST = {
    "processor": "Test CPU",
    "host": "node",
    "system": "Linux",
    "vector_units": "avx2",
    "logical_cpus": 4,
}
HOST |= {"memory_gb": 8, "platform": "cpu", "devices": 1, "simulated_devices": False}


def made_up_record(point, seconds, index=0, **fields):
    measured = {
        "status": "ok",
        "error": 0.0,
        "tolerance": 1e-9,
        "compile_seconds": 0.0,
        "machine": HOST,
    }
    measured |= {
        "seconds": seconds,
        "seconds_low": seconds * 0.99,
        "seconds_high": seconds * 1.01,
        "return_seconds": seconds,
    }
    facts = {
        "identity": {"libraries": {}},
        "timeout": 1,
        "memory_gb": 1,
        "default_memory": True,
        "wall_seconds": 1,
    }
    return Record(
        id=point.id,
        round=index,
        study="made_up.py",
        parameters=point.parameters,
        started="2026-01-01",
        **facts,
        **measured | fields,
    )


def made_up_table(points, name="made_up", axes=None, **facts):
    """From (parameters, seconds or a list of them, other fields of the record)."""
    study = {
        "settings": ["threads", "variant", "layout"],
        "plain": {},
        "size": None,
        "approximations": [],
        "limits": {},
        "units": {},
    }
    axes = axes or [[key] for key in points[0][0]]
    sweep = Sweep(
        name=name,
        study=StudyFacts(name="made_up.py", **study | facts),
        axes=axes,
        rounds=1,
        points=[],
    )
    table = Table(sweep, [], {})
    for index, (parameters, seconds, *more) in enumerate(points):
        point = Point(
            id=f"p{name.encode().hex()[:8]}{index}", parameters={"threads": 1} | parameters
        )
        rounds = [
            made_up_record(point, float(s), n, **dict(*more))
            for n, s in enumerate(np.atleast_1d(seconds))
        ]
        sweep.points.append(point)
        table.records[point.id] = rounds
        table.rows.append(_row(sweep, point, rounds, ""))
    return table


SHARDED = {
    "stencil": {"size": [9, 14], "order": 4, "boundary": "periodic"},
    "collectives": {"operation": "all-to-all", "size": 8},
    "particle_mesh": {"mesh": 8, "box": 24, "steps": 2, "converged_steps": 0, "halo": 5},
}


def two_processes_agree_with_one(project, *options, **top):
    sweeps = {
        name: {"study": name, "fixed": fixed | {"layout": "2x2"}, "grid": {"processes": [1, 2]}}
        for name, fixed in SHARDED.items()
    }
    project.configure(sweeps, **top)
    project.run(*options, cores=None if options else "1")
    summary = project.summary()
    assert set(summary["status"]) == {"ok"}, summary["message"].tolist()
    for study, output in zip(SHARDED, ("result", "result", "density"), strict=True):
        one, two = (
            scalesweep.open_point(project.folder / store)
            for store in summary[summary["study"] == study]["store"]
        )
        assert two.attrs["machine"]["processes"] == 2
        assert miss(two[output].values, one[output].values) < 1e-6
