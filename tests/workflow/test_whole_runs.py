import csv
import json
import os
import warnings

import numpy as np
import pytest
import xarray as xr
import yaml

import scalesweep
from projects import Project, two_processes_agree_with_one
from support import DOT, ROOT

ODD = """=1+1 {x} 'a' "b" $x^$ <i>/日本"""


@pytest.mark.system
def test_users_text_stays_text(tmp_path):
    project = Project(tmp_path / "my {folder} 'é' $HOME")
    project.write(
        "my {kernel}.py", DOT.replace("scale: float = 1.0", "scale: float = 1.0, note: str = ''")
    )
    project.configure(
        {
            ODD: {
                "study": "my {kernel}.py",
                "grid": {"note": [ODD, "no"]},
                "zip": {"size": [3], "scale": [2]},
            }
        }
    )
    project.snakemake("--config", "strict=true", report=True)
    with (project.folder / "results/summary.csv").open(newline="") as file:
        first, second = csv.DictReader(file)
    assert (first["sweep"], first["note"], second["note"]) == (f"'{ODD}", f"'{ODD}", "no")
    assert scalesweep.open_point(project.folder / first["store"])["result"] == 20
    (table,) = project.folder.glob("results/sweeps/*.zarr")
    with warnings.catch_warnings(action="error"):
        assert xr.open_zarr(table)["seconds"].sel(note=ODD).item() == float(first["seconds"])
    assert "<i>" not in (project.folder / "results/report.html").read_text()
    (figure,) = project.folder.glob("results/figures/*.svg")
    assert "$x^$ &lt;i&gt;/日本" in figure.read_text()


@pytest.mark.system
def test_a_report_edit_redraws_only_that_sweep(project):
    project.write("dot.py", DOT)
    project.write("other.py", DOT)
    project.write("other_report.py", "def findings(sweep):\n    yield open('said').read()\n")
    project.write("said", "Drawn first.")
    project.configure({"a": {"study": "dot.py"}, "b": {"study": "other.py"}})
    assert project.snakemake("--dry-run", report=True, cores=None) == []
    project.snakemake(report=True)
    project.write("said", "Drawn again.")
    project.write(
        "dot_report.py", "def findings(sweep):\n    yield f'Size is {sweep.points[0][\"size\"]}.'\n"
    )
    assert project.snakemake(report=True) == []
    page = (project.folder / "results/report.html").read_text()
    assert "Size is 10." in page
    assert "Drawn first." in page
    project.snakemake("--report", "snakemake.html", report=True)
    assert "summary.csv" in (project.folder / "snakemake.html").read_text()


@pytest.mark.system
def test_the_examples(project, opencl_device):
    (project.folder / "config").symlink_to(ROOT / "config")
    examples = [
        yaml.safe_load(path.read_text())["sweeps"]
        for path in sorted(ROOT.glob("config/examples/*.yaml"))
    ]
    sweeps = {name: sweep for each in examples for name, sweep in each.items()}
    sweeps["tiles"]["search"]["points"] = 2
    project.configure(sweeps)
    project.run(strict=True, measure={"seconds": 0.01, "rounds": 1}, report=True)
    summary = project.summary()
    assert set(summary["status"]) == {"ok"}
    assert not summary["excluded"].astype(str).str.contains("allow_warm").any()
    assert summary["error"].notna().all()
    fields = summary.query("sweep == 'ripple'")
    ripple = scalesweep.open_point(project.folder / fields["store"].iloc[1])["result"]
    np.testing.assert_array_equal(
        ripple,
        np.diff(np.load(ROOT / "config/examples/ripple.npy").astype(float), axis=0, prepend=0),
    )


def test_threads_limit_an_opencl_cpu_device(project, opencl_device):
    project.write(
        "units.py",
        """
        from scalesweep import Trial
        from scalesweep.devices.opencl import choose_device

        def prepare() -> Trial:
            units = choose_device().max_compute_units
            return Trial(run=lambda: units, expected=lambda: 1)
    """,
    )
    project.configure({"s": {"study": "units.py", "fixed": {"threads": 1}}})
    project.run(cores=2)
    assert project.summary()["error"].tolist() == [0]


@pytest.mark.system
def test_without_opencl_or_a_gpu_those_points_are_skipped(project):
    (project.folder / "no drivers").mkdir()
    project.environment = {
        "XDG_CACHE_HOME": str(project.folder / "cache"),
        "OCL_ICD_VENDORS": str(project.folder / "no drivers"),
        "CUDA_VISIBLE_DEVICES": "",
    }
    variants = {"variant": ["tuned", "jax", "numpy"], "platform": ["cpu", "gpu", "cpu"]}
    project.configure(
        {"s": {"study": "gpe", "fixed": {"shape": 16}, "zip": variants}}, install_opencl=False
    )
    assert len(project.run()) == 1
    summary = project.summary()
    assert summary["status"].tolist() == ["skipped", "skipped", "ok"]
    assert "install_opencl" in summary["message"][0]
    assert "`cuda` extra" in summary["message"][1]


def test_compare_finds_changed_outputs_and_failures(project):
    kernel = """
        from scalesweep import Trial

        def prepare(case: int) -> Trial:
            return Trial(run=lambda: [1, {}, {}][case]() if case else 1)
    """
    for name, cases in (
        ("old", ("lambda: 1", "lambda: 1")),
        ("new", ("lambda: 2", "lambda: 1 / 0")),
    ):
        project.write("k.py", kernel.format(*cases))
        project.configure({name: {"study": "k.py", "grid": {"case": [0, 1, 2]}}})
        project.run()
        (project.folder / "results").rename(project.folder / name)
    said = project.cli("compare", "old", "new", code=1)
    for words in (
        "Outputs changed: result (by 1)",
        "from ok to error",
        "1 failed, 1 with changed outputs, 1 inconclusive.",
        "measure.rounds",
    ):
        assert words in said
        assert words in (project.folder / "comparison.html").read_text()
    project.cli("compare", "old", "old", code=0)
    assert "not a results folder" in project.cli("compare", "old", "missing", code=2)


@pytest.mark.system
@pytest.mark.long
def test_the_tour(project, opencl_device):
    sweeps = yaml.safe_load((ROOT / "config/config.yaml").read_text())["sweeps"]
    sweeps["nbody"]["grid"]["bodies"][1:-1] = []  # These only compile the same code again.
    sweeps["gpe"]["grid"]["shape"][:1] = []
    sweeps["halos"]["grid"]["halo"] = [4, 5]
    project.configure(sweeps, strict=True, calibrate=True)
    project.snakemake(report=True, cores="2")
    assert project.summary().query("status != 'ok'")["halo"].astype(int).max() == 4
    assert set(project.summary()["excluded"].dropna()) == {"wrong answer"}
    assert (project.folder / "results/report.html").stat().st_size < 8e6
    findings = json.loads((project.folder / "results/findings.json").read_text())
    said = json.dumps(findings)
    assert "figures failed" not in said
    assert "smallest safe halo" in said
    for name in ("nbody", "halos", "gpe"):
        assert list(project.folder.glob(f"results/figures/{name}-*.svg"))
    assert project.summary().query("variant == 'tuned'")["step_device_seconds"].count() == 2
    (found,) = [each for each in findings["sweeps"]["halos"] if each["kind"] == "found"]
    assert found["data"]["value"] == project.summary()["halo_needed"].max() == 5
    assert findings["ceilings"][0]["threads"] == [1, 2]


@pytest.mark.system
def test_two_processes_agree_with_one(project):
    two_processes_agree_with_one(project)


@pytest.mark.system
def test_one_dead_process_ends_the_point(project):
    project.write(
        "dies.py",
        """
        import os, time
        import jax
        from scalesweep import Trial

        def prepare(layout: str = "2") -> Trial:
            open(f"pid{jax.process_index()}", "w").write(str(os.getpid()))
            return Trial(run=lambda: os.abort() if jax.process_index() else time.sleep(999))
    """,
    )
    project.configure({"s": {"study": "dies.py", "fixed": {"processes": 2}}})
    project.run()
    assert project.summary()["message"][0].startswith("Killed by SIGABRT")
    with pytest.raises(ProcessLookupError):
        os.kill(int((project.folder / "pid0").read_text()), 0)
