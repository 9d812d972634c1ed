"""The checks of benchmarks/gpu.py, on a GPU where there is one, and always on a CPU."""

import subprocess
import sys

import pytest

from support import ROOT, clean_environment

BENCHMARK = [sys.executable, ROOT / "benchmarks/gpu.py", "--small"]
KERNELS = ["twins", "stencil", "nbody", "particle_mesh", "gpe"]
COUNTING = "from scalesweep.worker.function.runtimes.cuda_driver import *; exit(count_devices())"
pytestmark = pytest.mark.system


@pytest.mark.gpu
@pytest.mark.xdist_group("gpu")
@pytest.mark.parametrize("name", ["waits", *KERNELS])
def test_on_a_gpu(project, name):
    if not subprocess.run([sys.executable, "-c", COUNTING], env=clean_environment()).returncode:
        pytest.skip("needs a GPU with CUDA")
    project.call([*BENCHMARK, name])
    assert " ok " in project.output


def test_on_a_cpu(project, opencl_device):
    project.call([*BENCHMARK, "--platform=cpu", *KERNELS])
    assert "10 points: 10 ok" in project.output


def test_waits_agree_with_the_events_of_a_stand_in(project, cuda_stand_in):
    project.environment = cuda_stand_in | {"NUMBA_DISABLE_CUDA": "1"}
    project.call([*BENCHMARK, "--platform=cpu", "waits"])
    assert "Stand-in 0" in project.output
