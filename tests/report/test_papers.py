"""Figures and tables as files, and several machines in one report."""

import json
import re

import pandas as pd
import pytest

from made_up import made_up_table, report_of, stored
from projects import Project
from scalesweep.core.rounds import BUSY
from scalesweep.core.sweeps import Presentation

AWKWARD = "50% a_b|c"


def scaling(results, speed=1, **manifest):
    points = [
        ({"size": n, "ranks": p, "variant": v}, speed * n * (0.2 + 0.8 * 4 / p))
        for n in (900, 3600)
        for p in (4, 8, 16)
        for v in [AWKWARD]
    ]
    return stored(results, [made_up_table(points, "s")], **manifest)


def texts(path):
    return re.findall(r"<text[^>]*>([^<]*)", path.read_text())


def test_title_labels_formats_and_scaling_tables(tmp_path):
    presentation = Presentation(title="A & B", labels={"size": AWKWARD}, formats=["svg", "pdf"])
    page = report_of(scaling(tmp_path, presentation=presentation))
    assert "<h1>A &amp; B</h1>" in page.read_text()
    assert {"cores", "speed-up", "ideal", f"{AWKWARD}=3600"} <= set(
        texts(tmp_path / "figures/s-1.svg")
    )
    box = re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", (tmp_path / "figures/s-1.pdf").read_bytes())
    assert float(box[1]) == pytest.approx(3.4 * 72)
    table = pd.read_csv(tmp_path / "tables/s-strong.csv")
    last = table.query("size == 3600 and cores == 16").iloc[0]
    assert last[["seconds", "speedup", "efficiency", "core_hours"]].tolist() == pytest.approx(
        [1440, 2.5, 0.625, 6.4]
    )
    assert last["speedup_low"] < 2.5 < last["speedup_high"]
    assert (
        (tmp_path / "tables/s-strong.md")
        .read_text()
        .startswith(r"| 50% a_b\|c | cores | time (s) |")
    )
    latex = (tmp_path / "tables/s-strong.tex").read_text()
    assert r"50\% a\_b\textbar{}c & cores &" in latex
    assert r"3600 & 4 & 3,600 & 1 & 100\% & 4 \\" in latex
    report_of(scaling(tmp_path))
    assert not list(tmp_path.glob("figures/*.pdf"))


@pytest.mark.parametrize(("labels", "names"), [("xy", "xy"), (["local"] * 2, "ab")])
def test_two_machines_share_the_plots_and_keep_their_own_verdicts(tmp_path, labels, names):
    scaling(tmp_path / "a", machine=labels[0])
    scaling(tmp_path / "b", speed=0.25, machine=labels[1])
    own = Project(tmp_path).write("figures/mine1.svg", "mine")
    said = " ".join(Project(tmp_path).cli("report", "a", "b").split())
    assert f"machine {names[1]} 360 s, 4× as fast as {names[0]}" in said
    assert "12 points: 12 ok" in said
    drawn = texts(tmp_path / "report_files/figures/s-1.svg")
    assert {f"machine={name}, size=900" for name in names} <= set(drawn)
    found = json.loads((tmp_path / "report_files/findings.json").read_text())["sweeps"]["s"]
    assert [s["data"]["machine"] for s in found if s["kind"] == "fastest"] == sorted(2 * names)
    assert own.exists()


def test_a_folder_without_results_and_a_name_that_is_no_page(tmp_path):
    assert "not a results folder" in Project(tmp_path).cli("report", code=2)
    assert "such as report.html" in Project(tmp_path).cli("report", "--out", "a.py", code=2)


def test_a_saved_figure_keeps_the_warning_of_a_busy_machine(tmp_path):
    points = [({"size": n}, n, {"flags": [BUSY] * (n == 4)}) for n in (1, 2, 4)]
    report_of(stored(tmp_path, [made_up_table(points, "s")]))
    assert "1 point ran on a busy machine." in " ".join(texts(tmp_path / "figures/s-1.svg"))
