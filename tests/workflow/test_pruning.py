"""Pruning loses nothing until it is told to."""

import random
import shutil
from contextlib import chdir
from unittest import mock

import pytest

from scalesweep.config.loading import config_from
from scalesweep.engine.heats.recorder import Recorder
from scalesweep.engine.planning.plan import make_plan
from scalesweep.store import index
from support import BIN, DOT

PRUNE = ["prune", "--cores", "1", "--configfile"]


class Killed(BaseException):
    pass


def killed_after(calls, function):
    left = iter(range(calls))

    def dying(*arguments):
        if next(left, None) is None:
            raise Killed
        return function(*arguments)

    return dying


def echoing(values, **keys):
    return {"s": {"command": "cat data; echo {n}", "grid": {"n": values}} | keys}


def names(project, where="results"):
    return {path.name for path in project.folder.glob(f"{where}/points/*/*")}


@pytest.mark.system
@pytest.mark.parametrize("seed", [0, 2])
def test_no_sequence_of_runs_kills_and_prunes_measures_a_round_again(project, seed):
    generator, stored, store, pruned = random.Random(seed), [], Recorder.store, 0
    configs = [
        echoing([1, 2]),
        echoing([2, 3], measure={"rounds": 2}),
        echoing([1, 2, 3], settings=["n"], search={"points": 3}, measure={"rounds": 2}),
    ]

    def noting(recorder, rival, found):
        store(recorder, rival, found)
        stored.append((found.id, found.round))

    for _ in range(14):
        project.configure(generator.choice(configs))
        if generator.random() < 0.3 or not stored:
            project.write("data", generator.choice(["one", "other"]))
        most = generator.choice([0, 1, 99, 99])
        try:
            if generator.random() < 0.6:
                with mock.patch.object(Recorder, "store", killed_after(most, noting)):
                    project.run()
            else:
                moving = killed_after(most, index.move_store)
                with mock.patch("scalesweep.cli.pruning.move_store", moving):
                    project.cli(*PRUNE, "mine.yaml", "--delete")
        except Killed:
            pass
        pruned += len(names(project, "results/pruned"))
        assert len(set(stored)) == len(stored)
        assert len(names(project) | names(project, "results/pruned")) == len(stored)
    assert pruned


def test_only_a_purge_deletes_and_it_spares_what_the_config_uses(project):
    project.write("data", "")
    for values in ([1, 2], [3]):
        project.configure(echoing(values))
        project.run()
    every = names(project)
    assert "Add --delete" in project.cli(*PRUNE, "mine.yaml")
    assert names(project) == every
    assert "Moved 2 stores" in project.cli(*PRUNE, "mine.yaml", "--delete")
    assert len(list(project.folder.glob("results/pruned/logs/*/*"))) == 2

    project.configure(echoing([1]))
    assert "Deleted 1 store " in project.cli(*PRUNE, "mine.yaml", "--purge")
    assert not (project.folder / "results/pruned").exists()
    assert len(list(project.folder.glob("results/logs/command/*"))) == 2
    assert project.run() == []
    assert project.summary()["status"].tolist() == ["ok"]


def test_an_unfinished_run_keeps_its_rounds(project):
    project.write("data", "")
    project.configure(echoing([1, 2]))
    with (
        mock.patch.object(Recorder, "store", killed_after(1, Recorder.store)),
        pytest.raises(Killed),
    ):
        project.run()
    project.cli("report")
    project.configure(echoing([3]))
    assert "Every stored point is used" in project.cli(*PRUNE, "mine.yaml", "--delete")
    assert len(names(project)) == 1


def test_rounds_on_several_nodes_are_kept(project):
    project.write("dot.py", DOT)
    project.configure({"s": {"study": "dot.py"}})
    (model,) = project.run()
    project.configure({"s": {"command": "{launch} true", "grid": {"ranks": [1, 2, 4]}}})
    with chdir(project.folder):
        config = config_from([project.folder / "mine.yaml"], project.folder, ["node_cores=1"])
        (sweep,) = make_plan(config, 1, on_cluster=True).manifest.sweeps
    (project.folder / "results/points/command").mkdir()
    for point in sweep.points:
        shutil.copy(model, project.folder / f"results/points/command/{point.id}.r0.zarr.zip")
    for cores in ([], ["--cores", "2"]):
        said = project.cli("prune", "--configfile", "mine.yaml", "--config", "node_cores=1", *cores)
        assert "Every stored point is used" in said


def test_other_cores_neither_hide_nor_prune_what_is_stored(project):
    project.write("dot.py", DOT)
    project.configure(
        {"all": {"study": "dot.py"}, "two": {"study": "dot.py", "fixed": {"size": 2, "threads": 2}}}
    )
    project.run(cores=2)
    assert len(project.run(cores=1)) == 1
    assert project.summary()["status"].tolist() == ["ok", "ok"]
    said = project.cli("prune", "--configfile", "mine.yaml", "--cores", "1", "--delete")
    assert "Every stored point is used" in said


@pytest.mark.system
@pytest.mark.parametrize("by_snakemake", [True, False])
def test_prune_refuses_while_a_run_is_live(project, by_snakemake):
    pruning = f"""
        import subprocess
        from scalesweep import Trial

        def prepare() -> Trial:
            command = ["{BIN}/scalesweep", "prune", "--delete", "--configfile", "mine.yaml"]
            said = subprocess.run(command, capture_output=True, text=True).stderr
            return Trial(run=int, metrics=lambda _: {{"said": said}})
    """
    project.write("pruning.py", pruning)
    project.configure({"s": {"study": "pruning.py"}})
    project.snakemake() if by_snakemake else project.run(report=True)
    assert "A run is live" in project.summary()["said"][0]
