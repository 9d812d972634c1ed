"""Every output names the same winner, ratios and counts, over made-up sweeps of every kind."""

import html
import json
import math
import random
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import scalesweep
from made_up import made_up_sweep, made_up_table, stored
from replay import Replay
from scalesweep.analysis.change import Kind
from scalesweep.analysis.matching import compare_revisions
from scalesweep.analysis.table import make_table, read_tables
from scalesweep.cli.reporting import make_report
from scalesweep.core.goals import TIME, Goal, Objective
from scalesweep.core.rounds import PairedRatio, Turn
from scalesweep.core.spaces import SearchState, Step
from scalesweep.core.terms import Revision
from scalesweep.core.wording import factor
from scalesweep.present.comparison import Occasion, comparison_text
from scalesweep.present.files import as_rows
from scalesweep.present.rows import verdict_shown
from scalesweep.racing.display import Display
from scalesweep.racing.verdict import RaceWords
from scalesweep.strategies.revisions.strategy import Revisions

pytestmark = pytest.mark.filterwarnings("ignore:These results were measured")
SEEDS = range(8)
OF_A_RACE = {"changes_input": False, "checked_against": "a", "returns_nothing": False}
SETTINGS = ["variant", "threads"]


def in_heats(generator, problems):
    """Points for `made_up_table`, on a machine whose speed moves from heat to heat.

    A problem is a list of parameters. All meet in its first heat, and some in three more.
    """
    points, is_busy, gain = [], generator.random() < 0.4, generator.choice([1, -0.5])
    for number, problem in enumerate(problems):
        ids = [f"p73{len(points) + place}" for place in range(len(problem))]
        costs = [
            generator.choice([1, 1.01, 1.3, 4]) / each.get("threads", 1) ** gain for each in problem
        ]
        faults = [generator.choice([{}] * 5 + [{"error": 1}, {"status": "crashed"}]) for _ in ids]
        stay = [place for place in range(len(ids)) if generator.random() < 0.8]
        rounds = [[] for _ in ids]
        for heat in range(4):
            pace = generator.lognormvariate(0, 0.15)
            present = stay if heat else range(len(ids))
            times = {at: costs[at] * pace * generator.lognormvariate(0, 0.01) for at in present}
            for at, time in times.items():
                rivals = {
                    ids[other]: PairedRatio(
                        ratio=time / times[other], turns=20, busy=is_busy, by_means=False
                    )
                    for other in present
                    if other != at
                }
                fields = {"heat": f"{number} {heat}", "rivals": rivals, "flags": ["busy"] * is_busy}
                rounds[at].append((time, fields | {"turns": turns_around(time)} | faults[at]))
        for parameters, own in zip(problem, rounds, strict=True):
            facts = {
                "metrics": {"packed": generator.choice([1000, 1040, 2000])} | OF_A_RACE,
                "rates": {"cells": 100},
            }
            points.append((parameters, [time for time, _ in own], *(f | facts for _, f in own)))
    return points


def turns_around(seconds):
    idle = dict.fromkeys(["wall_seconds", "wait_seconds", "steal_seconds", "throttled_seconds"], 0)
    return [Turn(seconds=seconds * share, disturbed=False, **idle) for share in (0.97, 1, 1.05)]


def variants(**held):
    return [held | {"variant": name} for name in "abcd"]


THREADS = [[{"variant": name, "threads": count} for name in "ab" for count in (1, 2, 4)]]
GRIDS = {
    "one problem": ([variants()], {}),
    "sizes": ([variants(size=size) for size in (10, 100)], {}),
    "cases": ([variants(case=name) for name in "xyz"], {}),
    "threads": (THREADS, {}),
    "a rate": (THREADS, {"goal": Goal(objectives=[Objective("cells", True)])}),
    "an exact value": ([variants()], {"goal": Goal(objectives=[Objective("packed")])}),
    "a limit": ([variants()], {"goal": Goal(limits=["packed < 1020"])}),
    "a study's limit": ([variants()], {"limits": {"packed": 1020}}),
    "efficiency": (THREADS, {"goal": Goal(limits=["efficiency > 0.7"])}),
    "inputs": ([variants(seed=seed) for seed in (0, 1)], {"goal": Goal(across=["seed"])}),
    "a trade-off": ([variants()], {"goal": Goal(objectives=[TIME, Objective("packed")])}),
}


class Outputs:
    """What a user can read of one results folder."""

    def __init__(self, table, folder, sweeps=()):
        self.table, self.folder = table, stored(folder, [table], sweeps)
        self.terminal = make_report([folder], None)
        self.page = html.unescape((folder / "report.html").read_text())
        self.findings = json.loads((folder / "findings.json").read_text())
        self.rows = scalesweep.load(folder)

    def said(self, *kinds):
        (statements,) = self.findings["sweeps"].values()
        return [each for each in statements if each["kind"] in kinds]

    def rows_with(self, values):
        rows = self.rows
        for name, value in values.items():
            rows = rows[rows[name] == value]
        return rows

    def best(self, problem, names):
        try:
            setting = scalesweep.best(self.folder, **problem)
        except LookupError:
            return None
        return {name: setting[name] for name in names}


@pytest.fixture(autouse=True)
def without_figures(monkeypatch):
    monkeypatch.setattr("scalesweep.present.drawing.pictures", lambda *_: [])


def winner_in(rows, names):
    winners = rows[rows["verdict"] == "best"][names].drop_duplicates().to_dict("records")
    assert len(winners) <= 1
    return winners[0] if winners else None


def check_the_winners(outputs, names):
    answers = outputs.said("fastest", "overall", "pareto")
    answers = [each for each in answers if "error" not in each["data"]]
    assert answers
    for said in answers:
        data = said["data"]
        problem = data.get("problem", data.get("held"))
        rows = outputs.rows_with(problem)
        winner = winner_in(rows, names)
        assert outputs.best(problem, names) == data["setting"] == winner
        assert said["supported"] == (winner is not None)
        assert list(rows["verdict"] == "") == list(rows["excluded"] != "")
        for verdict in ("tied", "undecided") if winner and said["kind"] != "pareto" else ():
            close = rows[rows["verdict"] == verdict][names].drop_duplicates().to_dict("records")
            assert sorted(map(str, close)) == sorted(map(str, data[verdict]))
        if said["kind"] == "fastest" and (over := data.get("over")):
            (relative,) = rows[rows["id"] == over["id"]]["relative"]
            assert over["gain"] == pytest.approx(relative)
    return answers


def check_the_opening(outputs, answers):
    (row,) = outputs.findings["answers"]
    for text in (row["use"], row["gain"], row["sureness"], row["warning"]):
        assert text in outputs.terminal
        assert text in outputs.page
    assert row["use"] != "none" or f"{row['sweep']}: {row['remark']}" in outputs.terminal
    assert (row["use"] == "none") == (not any(each["supported"] for each in answers))
    statuses = Counter(outputs.rows.drop_duplicates("id")["status"])
    assert outputs.findings["counts"] == statuses
    for status, count in statuses.items():
        assert f"{count} {status}" in outputs.terminal
    if len(answers) == 1 and (data := answers[0]["data"])["setting"] and "over" in data:
        assert all(str(value) in row["use"] for value in data["setting"].values())
        if "as fast as" in row["gain"]:
            assert f"{factor(data['over']['gain'])} as fast" in row["gain"]


def check_the_numbers(outputs, problems):
    """Each time is one that was seen, and each ratio is the quotient of two of them."""
    goal = outputs.table.sweep.goal
    for result, seconds in zip(outputs.table.results, outputs.rows["seconds"], strict=True):
        seen = [turn.seconds for each in result.rounds for turn in each.turns]
        assert math.isnan(seconds) or min(seen) * 0.999 <= seconds <= max(seen) * 1.001
    column, power = goal.objective.column, -1 if goal.objective.is_maximized else 1
    for problem in problems:
        rows = outputs.rows_with({n: v for n, v in problem[0].items() if n not in SETTINGS})
        for best in rows[rows["verdict"] == "best"][column]:
            ranked = rows[rows["verdict"] != ""]
            assert list(ranked["relative"]) == pytest.approx((ranked[column] / best) ** power)
    for _, series in outputs.rows.dropna(subset="speedup").groupby("variant"):
        products = series["speedup"] * series["seconds"]
        assert list(products) == pytest.approx([products.iloc[0]] * len(series))


def check_the_digits(outputs):
    """In the small table as it is printed, each time over the first rounds to its ratio."""
    table = outputs.page.partition('<table class="settings">')[2].partition("</table>")[0]
    lines = re.findall(r"<td data-n>([\d.]+) (m?)s\s*<td><span.*?</span>([\d.]+)×", table)
    assert len(lines) == table.count('class="bar"') or "× as long" not in table
    times = [float(time) / (1000 if prefix else 1) for time, prefix, _ in lines]
    for time, (*_, ratio) in zip(times, lines, strict=True) if "× as long" in table else ():
        last_digit = 10.0 ** -len(ratio.partition(".")[2]) if ratio != "1.0" else 0.01
        assert abs(time / times[0] - float(ratio)) <= last_digit / 2 + 0.01 * float(ratio)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", GRIDS)
def test_a_grid(kind, seed, tmp_path):
    problems, facts = GRIDS[kind]
    points = in_heats(random.Random(f"{kind} {seed}"), problems)
    outputs = Outputs(made_up_table(points, "s", **facts), tmp_path)
    names = [name for name in SETTINGS if name in problems[0][0]]
    check_the_opening(outputs, check_the_winners(outputs, names))
    check_the_numbers(outputs, problems)
    check_the_digits(outputs)
    if kind == "efficiency":
        correct = outputs.rows[outputs.rows["status"] == "ok"]
        assert list(correct["within_limits"]) == list(correct["efficiency"] > 0.7)


@pytest.mark.parametrize("seed", range(2))
def test_a_search(seed, tmp_path):
    generator = random.Random(seed)
    replay = Replay(
        lambda x: (1 + abs(x - 7)) * (-1 if x == 7 else 1),
        grid={"x": list(range(12))},
        search={"points": 12},
    )
    replay.pace = lambda: generator.lognormvariate(0, 0.1)
    outputs = Outputs(replay.run().table(), tmp_path)
    (said,) = outputs.said("fastest")
    assert outputs.best({}, ["x"]) == said["data"]["setting"] == winner_in(outputs.rows, ["x"])
    check_the_opening(outputs, [said])
    ranked = outputs.rows[outputs.rows["verdict"] != ""]
    assert list(ranked["relative"]) == pytest.approx(ranked["seconds"] / said["data"]["seconds"])


@pytest.mark.parametrize("edge", [0, 5, 99])
def test_a_find(edge, tmp_path):
    replay = Replay(
        lambda x: 1 if x >= edge else -1, grid={"x": list(range(12))}, find={"smallest": "x"}
    )
    outputs = Outputs(replay.run().table(), tmp_path)
    (said,) = outputs.said("found")
    found = None if edge > 11 else {"x": edge}
    assert outputs.best({}, ["x"]) == found
    assert list(outputs.rows["excluded"] == "") == list(outputs.rows["x"] >= edge)
    assert said["data"]["value"] == (found and edge)
    use = f"x={edge} (the smallest that is correct)" if found else "none"
    assert outputs.findings["answers"][0]["use"] == use


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["one problem", "sizes"])
def test_a_race(kind, seed, tmp_path):
    table = made_up_table(in_heats(random.Random(f"race {seed}"), GRIDS[kind][0]), "s")
    words = RaceWords(race := replace(table, has_one_winner=True))
    shown, rows = Display(words), pd.DataFrame(as_rows([race]))
    failing = set(rows[rows["status"] != "ok"]["variant"])
    assert list(rows["excluded"] != "") == list(rows["variant"].isin(failing))
    assert [row.kind == "best" for row in shown.rows] == list(rows["verdict"] == "best")
    for row, relative in zip(shown.rows, rows["relative"], strict=True):
        if not math.isnan(relative):
            assert float(re.search(r"[\d.]+", row.cells[-1])[0]) == pytest.approx(
                relative, rel=0.05
            )
    named = list(rows[rows["verdict"] == "best"]["variant"])
    assert [words.best["variant"]] == named[-1:] if words.best else not named
    if kind == "one problem":
        outputs = Outputs(table, tmp_path)
        assert outputs.best({}, ["variant"]) == (words.best and {"variant": words.best["variant"]})
        assert shown.verdict.startswith(outputs.findings["headlines"][0][3:].partition(". ")[0])


def test_a_winner_that_is_withheld_is_so_everywhere(tmp_path):
    points = [({"threads": 1}, 1), ({"threads": 2}, 9, {"flags": ["busy"]})]
    outputs = Outputs(made_up_table(points, "s"), tmp_path)
    assert "No winner is named" in outputs.page
    check_the_opening(outputs, check_the_winners(outputs, ["threads"]))
    assert outputs.best({}, ["threads"]) is None


def as_revisions(sweep):
    """Its two points become one point's old and new revision."""
    steps = [Step(cell=(place,), id=point.id) for place, point in enumerate(sweep.points)]
    return replace(
        sweep,
        strategy=Revisions(listed=[Revision(name=n, commit=n, subject=n) for n in ("old", "new")]),
        states=[SearchState(held={}, size=2, steps=steps)],
        study=replace(sweep.study, settings=[]),
    )


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("column", ["seconds", "packed"])
def test_two_revisions(column, seed, tmp_path):
    points = in_heats(random.Random(f"{column} {seed}"), [[{}, {}]])
    if seed == 0:  # An exact value that grows by less than the precision.
        points = [({}, 1, {"metrics": {"packed": size}}) for size in (1000, 1040)]
    sweep, stores = made_up_sweep(points, "s", goal=Goal(objectives=[Objective(column)]))
    table = make_table(sweep := as_revisions(sweep), stores.get, Path())
    outputs = Outputs(table, tmp_path, [sweep])
    (said,), (old, new) = outputs.said("step", "revision"), outputs.rows.to_dict("records")
    (change,) = changes = compare_revisions(read_tables(tmp_path))
    verdict, ratio = said["data"]["verdict"], said["data"]["ratio"]
    assert comparison_text(changes, Occasion()).startswith(f"1 {verdict}.")
    assert f"1 {verdict}" in outputs.terminal
    if old["status"] == new["status"] == "ok":
        assert ratio == pytest.approx(new[column] / old[column]) == change.ratio.value
        assert change.is_regression == (new["verdict"] == "slower")
        assert (change.kind is Kind.BETTER) == (old["verdict"] == "slower")
    else:
        assert change.is_regression >= (old["status"] == "ok")


def test_revisions_have_the_same_efficiency_as_a_grid():
    sweep, stores = made_up_sweep([({"threads": n}, 1) for n in (1, 2)], "s")
    states = [
        SearchState(held=point.parameters, size=1, steps=[Step(cell=(0,), id=point.id)])
        for point in sweep.points
    ]
    for each in (sweep, replace(as_revisions(sweep), states=states)):
        rows = as_rows([make_table(each, stores.get, Path())])
        assert [row["efficiency"] for row in rows] == pytest.approx([1, 0.5])


def test_a_searchs_row_and_its_table_count_the_same_undecided_points():
    grid = {"x": list(range(40))}
    replay = Replay(lambda x: 1 + x / 400, grid=grid, settings=["x"], search={"points": 20})
    table = replay.run().table()
    shown = [verdict_shown(result, table) for result in table.results]
    assert shown.count("undecided") == len(table.main_decision.rivals("undecided"))
    assert "not in the final" in shown
