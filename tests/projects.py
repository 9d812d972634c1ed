"""A user's folder or repository, and the ways to run the product there."""

import io
import json
import os
import signal
import subprocess
import sys
import textwrap
from contextlib import chdir, contextmanager, nullcontext, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

import pandas as pd
import pytest
import yaml

import scalesweep
from scalesweep.cli import app
from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import validate
from scalesweep.config.reading import read_file
from scalesweep.engine.heats import series
from scalesweep.pipeline.local import measure_and_tabulate
from scalesweep.store.format import StoreError
from support import BIN, QUICK, ROOT, clean_environment, miss


@contextmanager
def on_cores(count):
    """Every run would take the first core, so two at once would find the machine busy."""
    cpus, worker = sorted(os.sched_getaffinity(0)), os.environ.get("PYTEST_XDIST_WORKER", "gw0")
    os.sched_setaffinity(0, [cpus[int(worker[2:]) % len(cpus)]] if count in (1, "1") else cpus)
    try:
        yield
    finally:
        os.sched_setaffinity(0, cpus)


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
        assert succeeds is None or (failure is None) == succeeds, self.output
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
        self.code = ended.value.code
        assert code in (None, self.code), self.output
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
