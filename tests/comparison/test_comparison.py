"""Two results folders, measured by the real workflow and compared."""

from dataclasses import replace

import pytest

from made_up import HOST, made_up_table, stored
from projects import Project
from scalesweep.analysis.change import Kind
from scalesweep.analysis.matching import compare
from scalesweep.analysis.table import read_tables
from scalesweep.core.rounds import PairedRatio
from scalesweep.present.changes import notes_on
from scalesweep.present.comparison import (
    Occasion,
    comparison_markdown,
    comparison_text,
    remarks_on,
    title_of,
)

KERNEL = """
import os, time
import numpy as np
from scalesweep import Trial

NEW = {new}
x = np.linspace(1, 2, 50)
y = x * (1.5 if NEW else 1)
noise = np.random.default_rng(os.getpid())
rounded = (x * (1 + 1e-6 * NEW)).astype("f4")
solve = 0.011 if NEW else 0.01

def prepare(case: str, unroll: int = 1 + NEW{more}) -> Trial:
    return {{
        "chaos": Trial(run=lambda: y, check=lambda _: True),
        "float32": Trial(run=lambda: rounded),
        "named time": Trial(run=lambda: dict(x=x, solve_time=solve)),
        "clock": Trial(run=lambda: (x, time.perf_counter())),
        "own clock": Trial(run=lambda: (1.0, solve), seconds=lambda r: r[1]),
        "random": Trial(run=lambda: noise.random(5)),
        "extras": Trial(run=lambda: x, expected=lambda: x, outputs=lambda _: dict(orbit=y)),
        "gaps": Trial(run=lambda: np.append(rounded, np.float32("inf"))),
        "changed": Trial(run=lambda: y),
        "changed and expected": Trial(run=lambda: y, expected=lambda: y),
        "changed float32": Trial(run=lambda: y.astype("f4")),
        "changed beside a time": Trial(run=lambda: dict(x=y, solve_time=solve)),
        "changed beside its clock": Trial(run=lambda: (y[0], solve), seconds=lambda r: r[1]),
    }}[case]
"""
QUIET = ["chaos", "float32", "named time", "clock", "own clock", "random", "extras", "gaps"]
CHANGED = ["", " and expected", " float32", " beside a time", " beside its clock"]


@pytest.fixture(scope="module")
def changes(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("folders"))
    cases = [*QUIET, *(f"changed{ending}" for ending in CHANGED)]
    for name, more in (("old", ""), ("new", ", tile: int = 4, mode: str = 'a'")):
        project.write("k.py", KERNEL.format(new=name == "new", more=more))
        sweeps = {"s": {"study": "k.py", "grid": {"case": cases}, "settings": []}}
        if more:
            sweeps["t"] = {"study": "k.py", "fixed": {"case": "chaos"}, "grid": {"tile": [8]}}
            sweeps["s"]["fixed"] = {"tile": 4}
        project.configure(sweeps)
        project.run()
        (project.folder / "results").rename(project.folder / name)
    found = compare(*(read_tables(project.folder / name) for name in ("old", "new")))
    return {title_of(change, sweep): change for change, sweep in found.items()}


def test_outputs_raise_an_alarm_only_where_the_answer_changed(changes):
    broken = {title for title, change in changes.items() if change.kind is Kind.ANOTHER_ANSWER}
    assert broken == {f"s case=changed{ending}" for ending in CHANGED}
    assert "both pass the study's check" in next(notes_on(changes["s case=chaos"]))


def test_a_parameter_that_was_added_matches_at_its_default_alone(changes):
    assert [title for title, c in changes.items() if not (c.old and c.new)] == ["t tile=8"]
    assert "The default of unroll was 1, and is 2." in remarks_on(changes["s case=chaos"])
    assert len(changes) == len(QUIET) + len(CHANGED) + 1


def failing(points, name="s", status="error"):
    return made_up_table([(values, 1, {"status": status}) for values in points], name)


def test_points_that_share_their_parameters_are_all_listed():
    old = [failing([{"n": 1}], name) for name in "ab"]
    new = [failing([{"n": 1}], name, "timeout") for name in "bac"]
    assert [(title_of(c, sweep), bool(c.old)) for c, sweep in compare(old, new).items()] == [
        ("b n=1", True),
        ("a n=1", True),
        ("c n=1", False),
    ]


def test_the_times_are_those_of_the_tables_and_machines_are_named(monkeypatch):
    monkeypatch.setattr("scalesweep.analysis.outputs._differing", lambda *_: [])
    other = {"machine": replace(HOST, processor="Other CPU")}
    old = made_up_table([({"n": "<b>|*"}, [1, 1, 8])])
    (change,) = changes = compare([old], [made_up_table([({"n": "<b>|*"}, [200], other)])])
    assert (change.old.seconds, change.new.seconds, change.ratio.value) == pytest.approx(
        (1, 200, 200)
    )
    assert "about 200×, from one round." in comparison_text(changes, Occasion())
    assert "Old: Test CPU (test, node). New: Other CPU (test, node)." in comparison_text(
        changes, Occasion()
    )
    assert r"| made_up n=\<b\>\|\* | slower | 1 s |" in comparison_markdown(changes, Occasion())


def test_a_tally_comes_first_and_a_wrong_answer_is_never_faster(tmp_path):
    old = made_up_table([({"n": n}, 1) for n in range(4)])
    after = [(0.5, {"flags": ["busy"]}), (5, {}), (0.1, {"error": 1}), (1, {})]
    new = made_up_table([({"n": n}, *each) for n, each in enumerate(after)])
    sides = [read_tables(stored(tmp_path / name, [t])) for name, t in (("a", old), ("b", new))]
    opening, _, _, *rows = comparison_text(compare(*sides), Occasion()).splitlines()
    assert opening.startswith("1 wrong, 1 slower, ")
    assert "busy" in opening
    assert [row.split()[1:3] for row in rows[:2]] == [["n=2", "wrong"], ["n=1", "slower"]]


def test_two_folders_go_by_each_points_own_rounds(tmp_path):
    def folder(name, slowness, heats_of_b):
        met = {
            "rivals": {"p730": PairedRatio(ratio=heats_of_b, turns=20, busy=False, by_means=False)}
        }
        wide = {"seconds_low": 0.5, "seconds_high": 9}
        rounds = [met | wide | {"heat": str(heat)} for heat in range(3)]
        points = [({"variant": "a"}, 1), ({"variant": "b"}, 2 * slowness, *rounds)]
        return read_tables(stored(tmp_path / name, [made_up_table(points, "s")]))

    old, new = folder("old", 1, 2.2), folder("new", 1.15, 2.2)
    assert old[0].results[1].seconds == pytest.approx(new[0].results[1].seconds)
    _, change = compare(old, new)
    assert (change.kind, change.ratio.value) == (Kind.WORSE, pytest.approx(1.15))
    assert change.new.seconds / change.old.seconds == pytest.approx(1.15)


def test_unchanged_rows_are_folded_away(tmp_path):
    old = [({"n": n}, [1] * 5) for n in range(30)]
    new = [({"n": 0}, [5] * 5), *old[1:]]
    sides = (stored(tmp_path / name, [made_up_table(t)]) for name, t in (("a", old), ("b", new)))
    changes = compare(*map(read_tables, sides))
    shown, _, folded = comparison_markdown(changes, Occasion()).partition("<summary>29 unchanged")
    assert (shown.count("| made_up n="), folded.count("| made_up n=")) == (1, 29)
    text = comparison_text(changes, Occasion())
    assert text.count("made_up n=") == 1 and "The page lists the 29 that are the same." in text
