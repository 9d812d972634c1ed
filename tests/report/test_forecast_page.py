"""The page for a proposal, from stored sweeps of 1 to 2,048 nodes that follow known laws."""

import json
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from made_up import HOST, made_up_table, report_of, stored

NODE = 128
RANKS = [NODE * 2**k for k in range(12)]
ON_4096_NODES = {"n": 4_000_000, "cores": 4096 * NODE}


def law(n, ranks):
    return 2 * n / ranks + 1e-4 * n ** (2 / 3) * np.log2(ranks)


def sweep(name, places, predict, **more):
    generator, points = np.random.default_rng(0), []
    for n, ranks in places:
        nodes = max(1, ranks // NODE)
        machine = replace(HOST, nodes=nodes, logical_cpus=NODE, memory_gb=256)
        times = law(n, ranks) * generator.lognormal(0, 0.03) * generator.lognormal(0, 0.01, 3)
        facts = {"machine": machine, "peak_memory_mb": 300 + 0.02 * n / nodes}
        points.append(({"n": n, "ranks": ranks}, list(times), facts))
    table = made_up_table(points, name, **more)
    return replace(table, sweep=replace(table.sweep, predict=predict))


def sweeps():
    return [
        sweep("strong", [(4_000_000, p) for p in RANKS], [ON_4096_NODES]),
        sweep(
            "both",
            [(n, p) for n in (125_000, 250_000, 500_000, 1_000_000) for p in RANKS[:6]],
            [{"n": 4_000_000, "cores": 16384}],
        ),
        sweep(
            "weak",
            [(100 * p, p) for p in RANKS[:8]],
            [{"n": 6_553_600, "cores": 65536}, {"cores": 65536}, {"n": 6_553_600}],
            axes=[["n", "ranks"]],
        ),
        sweep("size", [(10**k, 4) for k in range(2, 6)], [{"n": 1_000_000}]),
        sweep("node", [(10**4, 2**k) for k in range(3, 8)], [{"cores": 512}]),
        sweep("few", [(10**4, p) for p in (64, 128)], [{"cores": 512}]),
    ]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return report_of(stored(tmp_path_factory.mktemp("results"), sweeps())).parent


def forecast(results, name):
    statements = json.loads((results / "findings.json").read_text())["sweeps"][name]
    (found,) = [each for each in statements if each["kind"] == "prediction"]
    return found


@pytest.mark.parametrize(
    ("name", "n", "cores"),
    [
        ("strong", 4e6, 524_288),
        ("both", 4e6, 16384),
        ("weak", 6_553_600, 65536),
        ("size", 1e6, 4),
        ("node", 1e4, 512),
    ],
)
def test_time_and_core_hours_are_those_of_the_law(results, name, n, cores):
    data, truth = forecast(results, name)["data"], law(n, cores)
    assert data["low"] < truth < data["high"]
    assert data["seconds"] == pytest.approx(truth, rel=0.25)
    assert data["core_hours"] == pytest.approx(data["seconds"] * cores / 3600)
    assert "forecast" in (results / f"figures/{name}-1.svg").read_text()


def test_memory_and_the_cores_that_still_pay(results):
    data = forecast(results, "both")["data"]
    assert data["peak_memory_mb_low"] < 300 + 0.02 * 4e6 / 128 < data["peak_memory_mb_high"]
    efficient = [p for p in RANKS if law(4e6, NODE) * NODE / law(4e6, p) / p >= 0.7]
    assert forecast(results, "strong")["data"]["last_efficient_cores"] == max(efficient)


def test_it_says_what_was_never_measured_and_what_is_lacking(results):
    assert "Only one node was measured" in forecast(results, "node")["text"]
    assert "Only one node" not in forecast(results, "strong")["text"]
    refused = forecast(results, "few")
    assert refused["data"]["wanted"] == [{"cores": 32}, {"cores": 16}]
    assert refused["data"]["seconds"] is None


def test_forecast_rows_are_marked(results):
    for name in ("strong-strong", "both-strong", "weak-weak", "size-forecast"):
        table = pd.read_csv(results / f"tables/{name}.csv")
        data = forecast(results, name.split("-")[0])["data"]
        assert table["basis"].iloc[[0, -1]].tolist() == ["measured", "forecast"]
        last = table[["seconds", "seconds_low", "seconds_high", "core_hours"]].iloc[-1].tolist()
        assert last == pytest.approx([data[k] for k in ("seconds", "low", "high", "core_hours")])
        assert (results / f"tables/{name}.md").read_text().endswith("| forecast |\n")
        assert r"& forecast \\" in (results / f"tables/{name}.tex").read_text()


@pytest.mark.needs("pdflatex")
def test_the_latex_compiles(results, tmp_path):
    tables = "\n\n".join(path.read_text() for path in results.glob("tables/*.tex"))
    assert r"& forecast \\" in tables
    paper = rf"\documentclass{{article}}\begin{{document}}{tables}\end{{document}}"
    (tmp_path / "paper.tex").write_text(paper)
    subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, check=True)
    assert (tmp_path / "paper.pdf").read_bytes().startswith(b"%PDF")
