"""Searches and finds, run by the real workflow."""

import json

import pytest
import xarray as xr

from support import RACING

TILES = """
from scalesweep import Trial

def prepare(x: int, y: int) -> Trial:
    seconds = 1e-3 * (1 + abs(x - 3) + y / 1e9)
    return Trial(run=lambda: x != 3, expected=lambda: True, seconds=lambda _: seconds)
"""
WIDE = {"from": 1, "to": 10**8, "step": 1}


def said(project, sweep, kind):
    found = json.loads((project.folder / "results/findings.json").read_text())["sweeps"][sweep]
    return [statement for statement in found if statement["kind"] == kind]


@pytest.mark.system
def test_a_search_goes_on_from_what_is_stored_and_no_change_runs_nothing(project):
    project.write("tiles.py", TILES)
    sweep = {"study": "tiles.py", "grid": {"x": [9, 3, 4, 8], "y": WIDE}, "search": {"points": 6}}
    sweep["settings"] = ["x", "y"]
    project.configure({"s": sweep}, measure={"seconds": 0.01, "rounds": 1})
    project.run(report=True)
    first = project.summary()
    assert len(first) == 6
    assert first.query("verdict == 'best'")["x"].item() == first.query("status == 'ok'")["x"].min()
    assert "measured 6 of 400,000,000 settings" in " ".join(project.output.split())
    assert dict(xr.open_zarr(project.folder / "results/sweeps/s.zarr").sizes) == {"point": 6}

    project.snakemake(report=True)
    assert "Nothing to be done" in project.output
    (project.folder / "results/summary.csv").unlink()
    assert project.snakemake() == []
    assert project.summary()["id"].tolist() == first["id"].tolist()

    before = project.stores()
    project.configure(
        {"renamed": sweep | {"search": {"points": 8}}}, measure={"seconds": 0.01, "rounds": 1}
    )
    assert "up to 8 points" in project.cli("status", "--configfile", "mine.yaml", "--cores", "1")
    project.run()
    assert project.summary()["id"].tolist()[:6] == first["id"].tolist()
    assert len(project.summary()) == 8
    assert before.items() <= project.stores().items()


def test_a_search_asks_which_parameters_are_settings(project):
    project.write("tiles.py", TILES)
    sweep = {"study": "tiles.py", "grid": {"x": WIDE}, "fixed": {"y": 1}, "search": {"points": 50}}
    project.configure({"s": sweep})
    project.run(succeeds=False)
    assert "`settings: [x]`" in project.output


@pytest.mark.system
def test_a_setting_that_is_far_behind_is_stopped_early_and_a_grid_measures_it_in_full(project):
    sweep = {"command": "sleep {nap}", "grid": {"nap": [0.001, 0.2]}, "settings": ["nap"]}
    measure = {"seconds": 0.7, "rounds": 1}
    project.configure({"s": sweep | {"search": {"points": 1}}}, measure=measure)
    project.run()
    project.configure({"s": sweep | {"search": {"points": 2}}}, measure=measure)
    project.run()
    assert "(far behind, so stopped early)" in project.output
    project.configure({"s": sweep}, measure=measure)
    assert len(project.run()) == 1
    again = project.summary().iloc[1]
    assert again["sample_count"] > 1
    assert "stopped early" not in str(again["timing_flags"])


@pytest.mark.system
def test_finds_of_a_command(project):
    edge = {
        "command": "test {h} != 15 && echo v = $(( {h} < {need} ? 0 : 99 ))",
        "grid": {"need": [3, 11], "h": {"from": 0, "to": 15, "step": 1}},
        "read": {"v": r"v = (\d+)"},
        "agree": ["v"],
        "find": {"smallest": "h"},
    }
    crossover = {
        "command": "echo t = $(( {n} / {ways} + 45 * ({ways} - 1) ))",
        "grid": {"n": {"from": 1, "to": 1024, "times": 2}},
        "read": {"t": r"t = (\d+)"},
        "time": "t",
        "time_unit": "us",
        "find": {"smallest": "n", "faster": {"ways": 2}, "than": {"ways": 1}},
    }
    project.configure({"edge": edge, "crossover": crossover}, strict=True)
    project.run(measure=RACING, report=True, succeeds=False)
    assert "neither ok nor skipped: 2 in 'edge'." in project.output  # Wrong answers do not count.
    assert [found["data"]["value"] for found in said(project, "edge", "found")] == [3, 11]
    assert said(project, "crossover", "found")[0]["data"]["value"] == 128
    assert project.run() == []


def test_a_search_names_no_winner_if_the_plain_setting_fails_and_the_rest_disagree(project):
    sweep = {
        "command": "test {x} != 1 && echo v = $(( {x} % 2 )), t = $(( 50 - {x} ))",
        "grid": {"x": {"from": 1, "to": 40, "step": 1}},
        "read": {"v": r"v = (\d+)", "t": r"t = (\d+)"},
        "time": "t",
        "time_unit": "us",
        "agree": ["v"],
        "search": {"points": 8},
        "settings": ["x"],
    }
    project.configure({"s": sweep}, measure={"seconds": 0.01, "rounds": 1})
    project.run(report=True)
    assert "best" not in set(project.summary()["verdict"])
    assert "the others disagree" in said(project, "s", "fastest")[0]["text"]
