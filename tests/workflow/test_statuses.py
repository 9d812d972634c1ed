import psutil
import pytest

import scalesweep
from support import DOT

UNRULY = """
import ctypes, os, subprocess, sys, time
import numpy as np
from scalesweep import Skip, Trial

kept = []

def run(way):
    if way == "raises":
        raise ValueError("<b>bad</b>")
    if way == "segfaults":
        ctypes.string_at(0)
    if way == "hangs":
        time.sleep(999)
    if way == "exits":
        sys.exit(0)
    if way == "floods" and not kept:
        kept.append(print("x" * 20_000_000))
    if way == "forks" and not kept:
        kept.append(subprocess.Popen(["sleep", "987"], start_new_session=True))
        os.fork()
    while way == "eats" and len(kept) < 12:
        kept.append(np.ones(5_000_000))
    return np.nan if way == "returns nan" else 1.001 if way == "wrong" else 1.0

def prepare(way: str) -> Trial:
    if way == "skips" and not os.path.exists("gadget"):
        raise Skip("Needs a gadget.")
    return Trial(run=lambda: run(way), expected=None if way == "unchecked" else lambda: 1.0)
"""
EXPECTED = {
    "raises": "error",
    "segfaults": "crashed",
    "exits": "crashed",
    "floods": "ok",
    "forks": "ok",
    "returns nan": "inaccurate",
    "wrong": "inaccurate",
    "unchecked": "ok",
    "skips": "skipped",
    "eats": "out_of_memory",
    "hangs": "timeout",
}


@pytest.mark.system
def test_each_way_to_fail_gets_its_status_and_only_the_right_ones_run_again(project):
    def configure(memory_gb=0.3, timeout=2, **more):
        project.configure(
            {
                "most": {"study": "unruly.py", "grid": {"way": list(EXPECTED)[:-2]}} | more,
                "eats": {
                    "study": "unruly.py",
                    "fixed": {"way": "eats"},
                    "measure": {"memory_gb": memory_gb},
                },
                "hangs": {
                    "study": "unruly.py",
                    "fixed": {"way": "hangs"},
                    "measure": {"timeout": timeout},
                },
            }
        )

    def ways(stores):
        return sorted(scalesweep.open_point(store).attrs["parameters"]["way"] for store in stores)

    project.write("unruly.py", UNRULY)
    configure()
    project.snakemake("--config", "strict=true", report=True, succeeds=False)
    summary = project.summary().set_index("way")
    assert summary["status"].to_dict() == EXPECTED
    assert "SIGSEGV while timing" in summary["message"]["segfaults"]
    assert "Unchecked" in summary["message"]["unchecked"]
    assert (
        "11 points: 3 ok, 2 inaccurate, 1 error, 2 crashed, 1 timeout, 1 out_of_memory, 1 skipped"
        in project.output
    )
    assert "results/report.html\n" in project.output
    assert "&lt;b&gt;bad&lt;/b&gt;" in (project.folder / "results/report.html").read_text()
    logs = {
        way: project.folder / f"results/logs/unruly/{key}.r0.log"
        for way, key in summary["id"].items()
    }
    assert "Traceback" in logs["raises"].read_text()
    assert logs["floods"].stat().st_size < 1_100_000
    assert not [
        p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", "987"]
    ]

    configure(memory_gb=2, timeout=2.5, tolerance=0.01)
    project.write("gadget", "")
    assert ways(project.run()) == ["eats", "hangs", "skips"]
    now = project.summary().set_index("way")["status"]
    assert now[["eats", "skips", "wrong", "returns nan"]].tolist() == [
        "ok",
        "ok",
        "ok",
        "inaccurate",
    ]
    busy = ways(s for s in project.stores() if "busy" in scalesweep.open_point(s).attrs["flags"])
    failed = {"exits", "hangs", "raises", "segfaults"}
    assert failed <= set(ways(project.run(retry=True))) <= failed.union(busy)


@pytest.mark.system
def test_threads_are_enforced_and_memory_is_the_kernels(project):
    project.write(
        "probe.py",
        """
        import os
        import numpy as np
        from scalesweep import Trial

        def prepare(threads: int) -> Trial:
            seen = {"cpus": len(os.sched_getaffinity(0)), "given": threads}
            seen["blas"] = int(os.environ["OPENBLAS_NUM_THREADS"])
            return Trial(
                run=lambda: np.ones(25_000_000).sum(),
                expected=lambda: np.ones(100_000_000).sum() / 4,
                metrics=lambda _: seen | {"own": os.environ["OWN"]},
            )
    """,
    )
    project.configure(
        {
            "s": {"study": "probe.py", "grid": {"threads": [1, 2]}, "env": {"OWN": "a b"}},
            "huge": {"study": "stencil", "fixed": {"size": 10_000_000}},
        }
    )
    project.run()
    one, two, huge = project.summary().to_dict("records")
    assert (one["cpus"], one["blas"], one["given"], one["own"]) == (1, 1, 1, "a b")
    assert 200 < one["peak_memory_mb"] < 400
    assert (two["status"], two["message"][:39]) == (
        "skipped",
        "Wants 2 threads, but the job has 1 core",
    )
    assert huge["status"] == "out_of_memory"
    assert "not started" in huge["message"]


@pytest.mark.system
@pytest.mark.parametrize("options", [[], ["--dry-run"]])
def test_a_mistake_stops_everything_without_a_traceback(project, options):
    project.write("dot.py", DOT)
    project.configure(
        {"good": {"study": "dot.py"}, "bad": {"study": "dot.py", "grid": {"sise": [1]}}}
    )
    assert project.snakemake(*options, succeeds=False, cores=None if options else "1") == []
    assert "sweep 'bad'" in project.output
    assert "Traceback" not in project.output


MISSPELT = """
import subprocess

def prepare(compiler: str):
    source = "".join(f"#warning number {n} of many\\n" for n in range(60))
    if compiler == "opencl":
        import pyopencl as cl
        from scalesweep.devices.opencl import choose_device

        source += "kernel void f(global int *x) { *x = opencl_typo; }"
        cl.Program(cl.Context([choose_device()]), source).build()
    elif compiler == "numba":
        import numba

        numba.njit(lambda: numba_typo)()
    source += f"int f(void) {{ return {compiler}_typo; }}"
    call = ["cc", "-fsyntax-only", "-xc", "-"]
    subprocess.run(call, input=source.encode(), check=True, capture_output=compiler == "captured")
"""


@pytest.mark.system
@pytest.mark.needs("cc")
def test_a_compilers_error_reaches_the_terminal(project, opencl_device):
    compilers = ["opencl", "numba", "captured", "printed"]
    project.write("k.py", MISSPELT)
    project.configure({"s": {"study": "k.py", "grid": {"compiler": compilers}}})
    project.run()
    for compiler in compilers:
        (line,) = (each for each in project.output.splitlines() if f"={compiler}:" in each)
        assert f"{compiler}_typo" in line
