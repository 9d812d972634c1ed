"""Planning a command sweep, and what its jobs ask for."""

from pathlib import Path

import pytest

from scalesweep.config.errors import ConfigError
from scalesweep.config.loading import load_config
from scalesweep.engine.planning.jobs import make_specs
from scalesweep.engine.planning.pending import find_pending
from scalesweep.engine.planning.plan import make_plan
from scalesweep.pipeline.resources import cluster_resources


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def plan(sweep, node_cores=None):
    Path("c.yaml").write_text(f"calibrate: false\nsweeps: {{s: {{{sweep}}}}}")
    config = load_config([Path("c.yaml")], {}, Path())
    return make_plan(config, node_cores or 2, on_cluster=bool(node_cores))


def cases(sweep, **where):
    return [case for contest in plan(sweep, **where).contests for case in contest.cases]


@pytest.mark.parametrize(
    ("sweep", "words"),
    [
        (
            "command: 'x {sise}', grid: {size: [1]}",
            r"\{sise\} is no parameter. Did you mean \{size",
        ),
        ("command: 'x {N} {n}', grid: {n: [1]}", r"Did you mean \{n\}"),
        ("command: 'x {n:5d}', grid: {n: [1]}", r"write \{n\} or"),
        ("command: 'x ${n}', grid: {n: [1]}", "'n' is used nowhere"),
        ("command: x, grid: {ranks: [1]}", r"Put \{launch\} before"),
        ("command: '{out}/x'", "no 'build'"),
        ("command: ./x, build: 'cc {f}', grid: {f: [a, b]}", "overwrite each other"),
        ("command: x, study: nbody", "both"),
        ("study: nbody, time: t", "belongs to a 'command'"),
        ("command: x, read: {t: '('}", "not a pattern"),
        ("command: x, read: {solve: a}, time: solv", "Did you mean 'solve'"),
        ("command: x, read: {error: a}, require: eror < 1", "Did you mean 'error'"),
        ("command: 'x {scratch}', templates: deck.in", "no such file"),
        ("command: '{launch} x', grid: {ranks: [0]}", "from 1"),
        ("command: x, depends: 'src/*.c'", "no such file"),
    ],
)
def test_a_mistake_is_named(sweep, words):
    with pytest.raises(ConfigError, match=words):
        plan(sweep)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32"])
def test_a_template_that_would_stay_unfilled_is_refused(encoding):
    Path("deck.in").write_text("cells = {n:5d}", encoding)
    with pytest.raises(ConfigError, match="Save it as UTF-8"):
        plan("command: 'x {n} {scratch}', templates: deck.in, grid: {n: [1]}")


@pytest.mark.parametrize(
    ("times", "values"), [(0.6, [1000, 600, 360, 216]), (0.3, [1000, 300, 90, 27])]
)
def test_a_falling_range_lands_on_its_whole_numbers(times, values):
    grid = f"{{n: {{from: 1000, to: {values[-1]}, times: {times}}}}}"
    found = cases(f"command: 'x {{n}}', grid: {grid}")
    assert {case.point.parameters["n"] for case in found} == set(values)


def test_what_a_commands_id_covers():
    files = ["src/deep/a.h", "data/1.txt", "deck.in"]
    for name in [*files, "src/a.o"]:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("1")
    sweep = """command: 'solver {scratch}/deck.in {out}', build: 'cc main.c -o {out}/x',
        depends: [src, 'data/*.txt'], templates: deck.in"""
    seen = [cases(sweep)[0].id]
    Path("src/a.o").write_text("2")
    assert cases(sweep + ", read: {t: a}, time: t, require: t > 0, agree: t")[0].id == seen[0]
    for name in files:
        Path(name).write_text("22")
        seen.append(cases(sweep)[0].id)
    seen += [
        cases(sweep.replace(old, new))[0].id for old, new in (("cc", "cc -g"), ("ver", "ver -v"))
    ]
    assert len(set(seen)) == len(seen)


def test_a_build_is_shared_by_the_points_that_use_the_same_values():
    Path("Makefile").write_text("all: ; cc $(OPT)")
    found = cases("""command: '{out}/x {n}', build: 'make TO={out}',
        env: {OMP_PROC_BIND: '{bind}', OPT: '{opt}'},
        grid: {n: [1, 2], bind: [close, spread], opt: [-O1, -O2]}""")
    assert len({case.id for case in found}) == 8
    assert {case.task.build.setting for case in found} == {"opt=-O1", "opt=-O2"}
    assert len({case.task.build.key for case in found}) == 2


@pytest.mark.parametrize(
    ("build", "file", "text"),
    [
        ("./compile {out}", "compile", "#!/bin/sh\ncc $OPT"),
        ("python3 compile.py {out}", "compile.py", "os.environ['OPT']"),
        ("make TO={out}", "options.mk", "FLAGS = $(OPT)"),
        ("cd src && make TO={out}", "src/GNUmakefile", "all: ; cc $(OPT)"),
        ("cmake -S src -B {out}", "src/CMakeLists.txt", "add_compile_options($ENV{OPT})"),
        ("cd src && $PWD/compile {out}", "src/compile", "#!/bin/sh\ncc $OPT"),
    ],
)
def test_a_builds_recipe_is_found_and_gets_its_variables(build, file, text):
    Path("src").mkdir()
    Path(file).write_text(text)
    sweep = (
        f"command: '{{out}}/x', build: '{build}', env: {{OPT: '{{o}}'}}, grid: {{o: [-O1, -O2]}}"
    )
    assert len({case.task.build.key for case in cases(sweep)}) == 2


def test_more_ranks_than_the_job_has_are_skipped():
    (sweep,) = plan("command: '{launch} x', grid: {ranks: [2, 3], threads: [1, 2]}").manifest.sweeps
    assert [bool(point.unmeasured) for point in sweep.points] == [False, True, True, True]


def requests(sweep, profile=None, node_cores=64):
    planned = plan(sweep, node_cores)
    specs = make_specs(find_pending(planned), planned, node_cores)
    return [cluster_resources(spec, (profile or {}).get) for spec in specs]


def test_nodes_follow_from_ranks_and_threads_and_equal_allocations_are_shared():
    sweep = "command: '{launch} x', zip: {ranks: [1, 64, 16, 256, 96], threads: [1, 1, 4, 1, 2]}"
    assert [job["nodes"] for job in requests(sweep)] == [1, 4, 3]
    per_node = [case.allocation.ranks_per_node for case in cases(sweep, node_cores=64)]
    assert per_node == [1, 64, 16, 64, 32]


@pytest.mark.parametrize("runtime", [30, "0.5h"])
def test_a_race_budgets_for_the_minutes_that_its_job_is_given(runtime):
    sweep = f"command: 'x {{a}}', grid: {{a: [1, 2]}}, resources: {{runtime: {runtime!r}}}"
    planned = plan(sweep + ", measure: {timeout: 9000}", 64)
    spec, _ = make_specs(find_pending(planned), planned, 64)
    assert 25 * 60 < spec.allowed_seconds < 30 * 60
    assert cluster_resources(spec)["runtime"] == runtime


def test_gpus_are_asked_for_by_the_node_and_a_profile_is_kept():
    profile = {"slurm_extra": "--mail-type=END", "gpu_model": "a100", "gres": "lscratch:10"}
    sweep = """study: stencil, fixed: {layout: 2x2, processes: 4}, grid: {platform: [gpu, cpu]},
        measure: {processes_per_node: 2}"""
    on_gpus, on_cpus = requests(sweep, profile)
    assert on_gpus["slurm_extra"].endswith("--gpus-per-node=a100:2 --mail-type=END")
    assert "gpu" not in on_cpus["slurm_extra"]
    assert (on_cpus["gpu"], on_cpus["gpu_model"], on_gpus["tasks_per_gpu"]) == (None, None, 0)
