"""CUDA through its driver, against a stand-in whose work is asynchronous, and the real PyTorch."""

import os
from dataclasses import dataclass
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest

import scalesweep
from scalesweep.worker.function import waiting
from scalesweep.worker.function.round import _failure
from scalesweep.worker.function.waiting import waiter_for
from support import require

STUDY = """
import ctypes, os, pathlib
from scalesweep import Trial

def prepare(how: str, megabytes: int = 0PLATFORM):
    cuda, calls = ctypes.CDLL("libcuda.so.1"), []
    context = {"other device": 1, "own context": 2}.get(how, 0)
    if how not in ("loaded", "late"):
        cuda.use(context, how != "other device")
    pathlib.Path(f"held/{os.getpid()}-{context % 2}-{megabytes}").touch()

    def run():
        calls.append(cuda.is_busy(context))
        if how == "late":
            cuda.use(0, True) if len(calls) > 1 else None
        if how == "fails":
            cuda.fail(0)
        if how not in ("loaded", "idle") and cuda.is_active(context):
            cuda.launch(context, 20)

    def metrics(_):
        overlaps = sum(calls[-3:]) if how == "late" else sum(calls)
        unasked = cuda.is_active(0) + cuda.is_active(1) + cuda.is_active(2) > 1
        waits = cuda.count_of_waits() / len(calls)
        return {"overlaps": overlaps, "unasked": unasked, "waits": waits}

    if how == "uploads":
        cuda.launch(0, 50)
    reset = (lambda: cuda.launch(0, 5)) if how == "uploads" else None
    return Trial(run, reset=reset, wait=print if how == "own wait" else None, metrics=metrics)
"""


@pytest.fixture
def on_a_stand_in(project, cuda_stand_in):
    (project.folder / "held").mkdir()
    project.write("any.py", STUDY.replace("PLATFORM", ""))
    unused = "def reference():\n    import jax"
    project.write("named.py", STUDY.replace("PLATFORM", ", platform: str = 'cpu'") + unused)
    project.environment = cuda_stand_in
    return project


def measured(project, **sweeps):
    project.configure(sweeps, measure={"seconds": 0.1, "rounds": 1, "timeout": 20})
    project.run()
    return project.summary()


def test_a_sample_ends_when_the_devices_are_idle(on_a_stand_in):
    ways = ["nothing", "other device", "own context", "uploads", "own wait", "late"]
    grid = {"how": [*ways, "loaded", "fails"]}
    rows = measured(on_a_stand_in, s={"study": "any.py", "grid": grid}).set_index("how")
    assert rows.loc[ways, "status"].eq("ok").all(), rows["message"].tolist()
    assert rows.loc[ways, "seconds"].ge(0.02).all()
    assert not rows.loc[ways, ["overlaps", "unasked"]].any(axis=None)
    assert rows.loc[ways[:2], "ran_on"].tolist() == ["Stand-in 0", "Stand-in 1"]
    assert rows.loc["loaded", "waits"] == 0
    assert "Stand-in" not in rows.loc["loaded", "ran_on"]
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in rows.loc["fails", "message"]


def test_the_platform_is_what_was_used_and_a_cpu_point_is_left_alone(on_a_stand_in):
    ways = {"platform": ["gpu", "gpu", "cpu", "cpu"], "how": ["nothing", "loaded", "idle", "any"]}
    rows = measured(on_a_stand_in, s={"study": "named.py", "zip": ways})
    on_gpu, unseen, on_cpu, misnamed = rows.itertuples()
    assert (on_gpu.status, on_gpu.ran_on) == ("ok", "Stand-in 0")
    assert ["has not used CUDA" in str(why) for why in rows["excluded"]] == [0, 1, 0, 0]
    assert unseen.ran_on == "unknown"
    assert on_cpu.waits < 0.1
    assert "Stand-in" not in on_cpu.ran_on
    assert "background" not in str(on_cpu.excluded)
    assert "work in the background" in misnamed.excluded


@pytest.mark.system
def test_each_rival_has_its_own_memory_and_a_heat_stays_within_the_device(on_a_stand_in):
    sweep = {"study": "any.py", "fixed": {"how": "nothing"}, "settings": ["megabytes"]}
    sizes = [310, 320, 330, 340]
    rows = measured(on_a_stand_in, s=sweep | {"grid": {"megabytes": sizes}})
    assert rows["device_memory_mb"].tolist() == pytest.approx(sizes)
    heats = [
        scalesweep.open_point(on_a_stand_in.folder / store).attrs["heat"] for store in rows["store"]
    ]
    assert 1 < len(set(heats)) < len(sizes)


def test_another_programs_memory_is_not_the_points(on_a_stand_in, cuda_stand_in):
    project = on_a_stand_in
    driver = cuda_stand_in["LD_LIBRARY_PATH"]
    (project.folder / "libnvidia-ml.so.1").symlink_to(f"{driver}/libcuda.so.1")
    project.environment = {"LD_LIBRARY_PATH": f"{driver}:{project.folder}"}
    (project.folder / f"held/{os.getpid()}-0-500").touch()
    rows = measured(project, s={"study": "any.py", "fixed": {"how": "nothing", "megabytes": 70}})
    assert rows["device_memory_mb"].tolist() == [70]


def test_without_a_driver_a_gpu_point_is_skipped(project):
    project.write("named.py", STUDY.replace("PLATFORM", ", platform: str = 'gpu'"))
    project.environment = {"CUDA_VISIBLE_DEVICES": ""}
    (row,) = measured(project, s={"study": "named.py", "fixed": {"how": "any"}}).itertuples()
    assert (row.status, row.message) == ("skipped", "Wants 1 GPU, but CUDA's driver finds 0.")


@dataclass
class State:
    parts: dict


@pytest.mark.parametrize(
    ("held", "has_cuda", "jax_has_the_gpu", "expected"),
    [
        ("cupy numpy", False, False, ["cupy"]),
        ("cupy numpy", True, False, ["driver"]),
        ("numba", True, False, ["driver"]),
        ("jax", True, True, ["jax"]),
        ("jax", True, False, ["jax", "driver"]),
        ("jax numba", True, True, ["jax", "driver"]),
        ("numpy", False, False, []),
    ],
)
def test_who_waits_for_a_nested_result(monkeypatch, held, has_cuda, jax_has_the_gpu, expected):
    calls = []
    device = SimpleNamespace(synchronize=lambda: calls.append("cupy"))
    on_cuda = {"__cuda_array_interface__": {}, "shape": ()}
    values = {
        "cupy": type("ndarray", (), on_cuda | {"__module__": "cupy._core", "device": device})(),
        "numba": type("DeviceNDArray", (), on_cuda)(),
        "jax": SimpleNamespace(block_until_ready=lambda: calls.append("jax")),
        "numpy": np.ones(2),
    }
    monkeypatch.setattr(waiting, "has_taken_a_gpu", lambda: jax_has_the_gpu)
    result = [State({name: (values[name], 1.0) for name in held.split()})]
    wait = waiter_for(result, drain=(lambda: calls.append("driver")) if has_cuda else None)
    assert bool(wait) == bool(expected)
    if wait:
        wait(result)
    assert calls == expected


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling cublasCreate", "out_of_memory"),
        ("[2] Call to cuMemAlloc results in CUDA_ERROR_OUT_OF_MEMORY", "out_of_memory"),
        ("CUFFT_ALLOC_FAILED", "out_of_memory"),
        ("CUBLAS_STATUS_EXECUTION_FAILED", "error"),
    ],
)
def test_a_lack_of_memory_is_known_in_cudas_words(words, status):
    assert _failure(RuntimeError(words)).status == status


TORCH = """
import numpy as np, torch
from scalesweep import Output, Trial

def prepare(kind: str):
    torch.manual_seed(0)
    layer, x = torch.nn.Linear(3, 2), torch.arange(3.0)
    known = (layer.weight.detach().numpy() @ np.arange(3) + layer.bias.detach().numpy()).astype("f")
    results = {
        "gradient": (lambda: layer(x), known),
        "wrong": (lambda: layer(x + 1), known),
        "conjugate": (lambda: (1j * x).conj(), -1j * np.arange(3, dtype="f")),
        "sparse": (lambda: x.to_sparse(), np.arange(3, dtype="f")),
        "bfloat16": (lambda: x.bfloat16(), x.bfloat16()),
        "size": (lambda: (x.shape, x.max(0)), ((3,), (2.0, 2))),
        "module": (lambda: {"model": layer, "y": layer(x), "type": x.dtype}, None),
    }
    run, expected = results[kind]
    return Trial(run, expected=None if expected is None else lambda: expected)
"""


@pytest.mark.system
def test_whatever_pytorch_returns_is_checked(project):
    require(find_spec("torch"), "needs PyTorch")
    project.write("t.py", TORCH)
    kinds = ["gradient", "conjugate", "sparse", "bfloat16", "size", "module", "wrong"]
    project.configure({"s": {"study": "t.py", "grid": {"kind": kinds}}}, measure={"once": True})
    project.run()
    rows = project.summary()
    assert rows["status"].tolist() == ["ok"] * 6 + ["inaccurate"], rows["message"].tolist()
    assert rows["error"][:5].lt(1e-6).all()
