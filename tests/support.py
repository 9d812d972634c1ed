"""Ways to run the product that several test files share."""

import io
import json
import os
import signal
import subprocess
import sys
import tempfile
import textwrap
from contextlib import chdir, contextmanager, nullcontext, redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pandas as pd
import psutil
import pytest
import yaml

import scalesweep
from scalesweep.cli import app
from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import validate
from scalesweep.config.reading import read_file
from scalesweep.engine.heats import launch, series
from scalesweep.engine.local import measure_and_tabulate
from scalesweep.engine.planning.answers import Shape
from scalesweep.model.contests import Case, Limits, Request
from scalesweep.model.points import Identity, Point
from scalesweep.model.rounds import Round, judge
from scalesweep.model.sweeps import Description, Manifest, Sweep
from scalesweep.store.format import StoreError, store_name, study_folder
from scalesweep.store.manifest import manifest_text
from scalesweep.store.rounds import pack
from scalesweep.strategies.grid.strategy import Grid
from scalesweep.tables.table import make_table
from scalesweep.targets.function.asking import answer_by
from scalesweep.targets.function.task import StudyTask
from scalesweep.worker.function.inspection import Inspection
from scalesweep.worker.function.questions import Describe
from scalesweep.worker.function.roles import roles_among
from scalesweep.worker.function.round import FunctionWorker
from scalesweep.worker.plain_arrays import PlainArray
from scalesweep.worker.protocol import Finish, TakeTurn
from scalesweep.worker.report import Machine

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
BIN = Path(sys.executable).parent
IN_PROCESS_JAX = {
    "JAX_NUM_CPU_DEVICES": "8",
    "JAX_ENABLE_X64": "1",
    "JAX_PLATFORMS": "cpu",
    "XLA_FLAGS": "--xla_backend_optimization_level=0",  # Tiny arrays: compiling is all the time.
}
QUICK = {"calibrate": False, "measure": {"seconds": 0.01, "rounds": 1}}
MEASURE = [
    sys.executable,
    "-Pc",
    "from scalesweep.engine.local import Path, measure_and_tabulate, read_file, validate\n"
    "measure_and_tabulate(validate(read_file(Path('mine.yaml'))), 1)",
]
"""A run in a process of its own, which starts sooner than Snakemake."""
RACING = {"seconds": 0.01}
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
    usual = {name: value for name, value in os.environ.items() if name not in IN_PROCESS_JAX}
    return usual | {"XLA_FLAGS": IN_PROCESS_JAX["XLA_FLAGS"]} | more


@contextmanager
def on_cores(count):
    """Every run would take the first core, so two at once would find the machine busy."""
    cpus, worker = sorted(os.sched_getaffinity(0)), os.environ.get("PYTEST_XDIST_WORKER", "gw0")
    os.sched_setaffinity(0, [cpus[int(worker[2:]) % len(cpus)]] if count in (1, "1") else cpus)
    try:
        yield
    finally:
        os.sched_setaffinity(0, cpus)


def leftovers(*command):
    return [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == list(command)]


def miss(found, known):
    return np.linalg.norm(np.asarray(found) - known) / np.linalg.norm(known)


class Project:
    """A user's folder."""

    def __init__(self, folder):
        self.folder, self.output, self.environment = Path(folder), "", {}
        self.notices_other_work = False
        """Other tests run beside it, and a busy rival would rightly withhold a verdict."""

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
        calm = {} if self.notices_other_work else {"PYTHONPATH": str(ROOT / "tests/calm")}
        environment = clean_environment(**calm | self.environment)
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

    def snakemake(self, *options, succeeds=True, **how):
        """The stores that this run wrote."""
        before = self.stores()
        with on_cores(how.get("cores", 1)):
            self.call(self.command(*options, **how), succeeds)
        return self._written_since(before)

    def run(self, succeeds=True, report=False, cores=1, **overrides):
        """As `snakemake`, but in this process, which saves some seconds of imports."""
        before, failure = self.stores(), None
        with self._as_a_user(), on_cores(cores):
            try:
                config = read_file(Path("mine.yaml")) | overrides
                if report:
                    scalesweep.run(config, cores=cores)
                else:
                    measure_and_tabulate(validate(config), cores)
            except (ConfigError, StoreError) as error:
                print(failure := error)
        assert (failure is None) == succeeds, self.output
        return self._written_since(before)

    def _written_since(self, before):
        return sorted(path for path, time in self.stores().items() if before.get(path) != time)

    @contextmanager
    def _as_a_user(self):
        """In the folder, with the environment that a new process would have."""
        said, environment = io.StringIO(), clean_environment(**self.environment)
        added = filter(None, self.environment.get("PYTHONPATH", "").split(os.pathsep))
        calm = mock.patch.object(series, "which_disturbed", lambda turns: [False] * len(turns))
        handlers = {number: signal.getsignal(number) for number in (1, 2, 15)}
        with (
            chdir(self.folder),
            mock.patch.dict(os.environ, environment, clear=True),
            mock.patch("sys.path", [*(str(self.folder / name) for name in added), *sys.path]),
            nullcontext() if self.notices_other_work else calm,
            redirect_stdout(said),
            redirect_stderr(said),
        ):
            try:
                yield
            finally:
                self.output = said.getvalue()
                for number, handler in handlers.items():
                    signal.signal(number, handler)

    def stores(self):
        return {path: path.stat().st_mtime_ns for path in self.folder.glob("results/points/*/*")}

    def cli(self, *arguments, code=0):
        with self._as_a_user(), pytest.raises(SystemExit) as ended:
            app(list(map(str, arguments)))
        assert ended.value.code == code, self.output
        return self.output

    def summary(self):
        return (
            pd.read_csv(self.folder / "results/summary.csv")
            .astype({"message": object})
            .fillna({"message": ""})
        )


class Repository(Project):
    def __init__(self, folder):
        super().__init__(folder)
        self.git("init", "--initial-branch=main")
        self.write(".gitignore", "results\n.s*\nmine.yaml\ncomparison.html\n")

    def git(self, *arguments):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(
            ["git", *who, *arguments], cwd=self.folder, text=True
        ).strip()

    def commit(self, subject, files):
        for name, text in files.items():
            self.write(name, text)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", subject)
        return self.git("rev-parse", "HEAD")

    def said(self, kind):
        found = json.loads((self.folder / "results/findings.json").read_text())["sweeps"]["s"]
        return [statement for statement in found if statement["kind"] == kind]

    def against(self, revision, *options, code):
        where = ["--configfile", "mine.yaml", "--cores", "1"]
        return self.cli("compare", "--against", revision, *where, *options, code=code)


@dataclass
class Outcome:
    error: float
    passes: bool
    note: str
    metrics: dict
    outputs: dict
    answer: object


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


def as_numpy(data):
    if isinstance(data, PlainArray):
        return np.frombuffer(data.tobytes(), data.dtype.str).reshape(data.shape)
    return data


def order_for(case, by_srun=False):
    return launch.order(Request(case, 0), case.task.for_the_worker(), by_srun, in_a_heat=False)


def run_case(case, spoil=lambda result: result, trial=None, turns=None):
    """One round by the real worker, in this process. `spoil` plants a fault in the result."""
    commands = iter([*(turns or [TakeTurn(0, lead_in=0)]), Finish()])
    channel = SimpleNamespace(send=lambda _: None, receive=commands.__next__)
    with tempfile.TemporaryDirectory() as scratch:
        worker = FunctionWorker(order_for(case), 0, Path(scratch), channel)
        take_turns = worker.take_turns
        worker.take_turns = lambda trial: spoil(take_turns(trial))
        if trial:
            worker.prepare = lambda threads: trial
        stored = worker.run_trial(threads=1)
    outputs = {key: as_numpy(o.data)[tuple(map(slice, o.shape or ()))] for key, o in stored.items()}
    found = worker.found
    status, message = judge(found, None)
    return Outcome(found.error, status == "ok", message, found.metrics, outputs, found.answer)


def run_trial(trial, **parameters):
    return run_case(made_up_case(parameters), trial=trial)


def answer_of(study, shape):
    """What planning learns from a study, without a process of its own."""
    return answer_by(Inspection().reply, Describe(study=study), shape, None)


def run_study(name, spoil=lambda result: result, **given):
    (point,) = answer_of(name, Shape(fixed=given)).combinations
    return run_case(made_up_case(point.parameters, study=name, files=point.files), spoil)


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
    usual = {"settings": ["threads", "variant", "layout", "ranks"], "plain": {}, "size": None}
    usual |= {"approximations": [], "limits": {}, "units": {}}
    return Description(name="made_up.py", roles=roles, **usual | facts)


def made_up_table(points, name="made_up", axes=None, **facts):
    """From (parameters, seconds or a list of them, other fields of each round or of all).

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
        points=made,
    )
    return make_table(sweep, stores.get, Path())


def stored(results, tables, **manifest):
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
        manifest_text(Manifest(sweeps=[t.sweep for t in tables], **fields))
    )
    return results


def report_of(*folders):
    from scalesweep.report.page import Destination, write_report

    here = folders[0]
    write_report(folders, Destination(here / "report.html", here, here / "cache"))
    return here / "report.html"


SHARDED = {
    "stencil": {"size": [9, 14], "order": 4, "boundary": "periodic"},
    "collectives": {"operation": "all-to-all", "size": 8},
    "particle_mesh": {"mesh": 8, "box": 24, "steps": 2, "converged_steps": 0, "halo": 5},
}


def two_processes_agree_with_one(project, *options, measure=None, **top):
    sweeps = {
        name: {"study": name, "fixed": fixed | {"layout": "2x2"}, "grid": {"processes": [1, 2]}}
        for name, fixed in SHARDED.items()
    }
    project.configure(sweeps, measure={"seconds": 0.01, "rounds": 1} | (measure or {}), **top)
    project.snakemake(*options, cores=None) if options else project.run()
    summary = project.summary()
    assert set(summary["status"]) == {"ok"}, summary["message"].tolist()
    for study, output in zip(SHARDED, ("result", "result", "density"), strict=True):
        one, two = (
            scalesweep.open_point(project.folder / store)
            for store in summary[summary["study"] == study]["store"]
        )
        assert len(two.attrs["machine"]["ranks"]) == 2
        assert two.attrs["machine"]["processes"] == 2
        assert miss(two[output].values, one[output].values) < 1e-6
