"""The progress line counts a whole run, with its further rounds."""

import re
from dataclasses import replace
from types import SimpleNamespace

import pytest

from scalesweep.core.contests import Proposal, Request, Why
from scalesweep.engine.progress.workload import Workload
from simulation import Host, Race, steady
from support import DOT


def a_run_of_two_rivals(rounds):
    contest = Race(Host(0), {"a": steady(1), "b": steady(2)}, rounds=rounds).contest()
    now = [0.0]
    workload = Workload([SimpleNamespace(contests=[contest], owed=2)], lambda: now[0])

    def heat(index, seconds, why=None):
        workload.begin(contest, Proposal([Request(c, index) for c in contest.cases], why=why))
        for _ in contest.cases:
            now[0] += seconds
            workload.round_ended()
        return str(workload)

    return contest, workload, heat


def test_further_rounds_count_from_the_start_and_then_at_their_own_pace():
    contest, workload, heat = a_run_of_two_rivals("auto")
    assert str(workload) == "0 of about 6 rounds"
    assert heat(0, 10) == "2 of about 6 rounds, about 20 s left"
    assert heat(1, 3, Why.QUOTED) == "4 of about 6 rounds, about 6 s left"
    assert heat(2, 3, Why.CLOSE_CALL) == "6 of about 8 rounds, about 6 s left"
    workload.settled(contest)
    assert str(workload) == "6 of 6 rounds"


def test_a_slow_contests_further_rounds_do_not_go_by_a_quick_ones_pace():
    slow = a_run_of_two_rivals("auto")[0]
    quick, now = replace(slow, title="quick"), [0.0]
    workload = Workload(
        [SimpleNamespace(contests=[c], owed=2) for c in (slow, quick)], lambda: now[0]
    )
    for contest, index, seconds in [(slow, 0, 40), (quick, 0, 2), (quick, 1, 1), (quick, 2, 1)]:
        requests = [Request(case, index) for case in contest.cases]
        workload.begin(contest, Proposal(requests, why=Why.QUOTED if index else None))
        for _ in requests:
            now[0] += seconds
            workload.round_ended()
    assert str(workload) == "8 of about 12 rounds, about 80 s left"


@pytest.mark.parametrize("rounds", [1, 4])
def test_a_fixed_number_of_rounds_has_no_further_ones(rounds):
    assert str(a_run_of_two_rivals(rounds)[1]) == "0 of 2 rounds"


def test_a_log_gives_the_time_left_between_the_first_heats(project, monkeypatch):
    monkeypatch.setattr("scalesweep.engine.progress.lines._SECONDS_BETWEEN_ESTIMATES", 0)
    project.write("dot.py", DOT)
    project.configure({"s": {"study": "dot.py", "grid": {"size": [1, 2]}}})
    project.run()
    assert re.findall(r"So far (.*), about \d+ s left", project.output) == ["1 of 2 rounds"]
