"""The kernels that a GPU runs, on PoCL and under Oclgrind."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalesweep.kernels.gpe import Problem, box_potential, vortex_pair
from scalesweep.kernels.gpe.bands import plan_band
from scalesweep.kernels.gpe.evolution import record
from scalesweep.kernels.gpe.grouped_engine import GroupedEngine
from scalesweep.kernels.gpe.lines import plan_line
from scalesweep.kernels.gpe.problem import reference_steps
from support import clean_environment, miss, require


def noise(shape):
    return np.random.default_rng(0).normal(size=(*shape, 2)) @ [1, 1j]


@pytest.mark.parametrize(
    ("shape", "local_bytes", "options"),
    [
        ((40, 42), None, {}),
        ((37, 26), None, {"splitting": "strang"}),
        ((33, 19), None, {"dtype": "complex64"}),
        ((17, 20), 300, {}),
        ((32, 30), 2000, {"splitting": "strang", "imaginary_time": True}),
        ((2, 256), None, {}),
        ((64, 8), 1500, {}),
        ((15, 17), None, {}),
        ((48, 64), 4096, {}),
        ((67, 21), 2048, {}),
        ((16, 15), None, {"imaginary_time": True, "dtype": "complex64"}),
    ],
)
def test_steps_against_numpy(shape, local_bytes, options, opencl_device):
    problem = Problem(potential=np.random.default_rng(1).random(shape), **options)
    found = record(GroupedEngine(problem, opencl_device, local_bytes), noise(shape), 10).psi
    limit = 1e-5 if "dtype" in options else 1e-13
    assert miss(found, reference_steps(problem, noise(shape), 10)) < limit


def test_lines_that_do_not_fit_take_less_scratch_than_psi(opencl_device):
    problem, start = Problem(potential=box_potential((40, 42))), vortex_pair((40, 42), 0.4)
    engine = GroupedEngine(problem, opencl_device, 300)
    assert not engine.rows.is_local and not engine.columns.is_local
    assert engine._scratch.size <= start.nbytes


@given(st.integers(2, 9000), st.integers(2, 9000), st.sampled_from([8, 16]), st.integers(14, 16))
def test_a_band_is_local_if_one_line_fits_and_fills_a_sector_if_it_can(
    length, count, itemsize, bits
):
    band = plan_band(plan_line(np.ones(length)), count, itemsize, 2**bits, 64, is_strided=True)
    assert not band.is_local or band.size * itemsize <= 2**bits
    assert band.width * itemsize >= 32 or band.width == count or band.size * itemsize > 2**bits / 4
    assert band.is_local or band.size // band.width * itemsize > 2**bits - 256
    assert band.group == 64


UNDER_OCLGRIND = """
import sys
import numpy as np
import pyopencl as cl
from scalesweep.kernels.gpe import Problem, opencl_engine
from scalesweep.kernels.gpe.evolution import record
from scalesweep.kernels.gpe.grouped_engine import GroupedEngine
from scalesweep.kernels.gpe.problem import reference_steps

if sys.argv[1:]:
    program = cl.Program
    cl.Program = lambda context, source: program(context, source.replace(*sys.argv[1:]))
(device,) = cl.get_platforms()[0].get_devices()
for shape, room, imaginary in (((26, 37), None, False), ((17, 44), 300, True)):
    start = np.random.default_rng(0).random(shape) + 0j
    problem = Problem(potential=start.real, splitting="strang", imaginary_time=imaginary)
    found = record(GroupedEngine(problem, device, room), start, 1).psi
    print(abs(found - reference_steps(problem, start, 1)).max())
"""


def under_oclgrind(*planted):
    """Its device is as small as OpenCL allows a GPU to be."""
    require(shutil.which("oclgrind"), "needs oclgrind")
    checks = ["--data-races", "--uniform-writes", "--max-errors", "3"]
    limits = ["--local-mem-size", "16384", "--max-wgsize", "64"]
    command = ["oclgrind", *checks, *limits, sys.executable, "-c", UNDER_OCLGRIND, *planted]
    environment = clean_environment(PYOPENCL_NO_CACHE="1")
    return subprocess.run(command, env=environment, text=True, capture_output=True, check=True)


@pytest.mark.system
def test_oclgrind_finds_no_race_and_no_access_out_of_bounds():
    done = under_oclgrind()
    assert done.stderr == ""
    assert max(map(float, done.stdout.split())) < 1e-13


@pytest.mark.system
@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("barrier(CLK_LOCAL_MEM_FENCE);", "", "data race at local"),
        ("barrier(CLK_GLOBAL_MEM_FENCE);", "", "data race at global"),
        (" && first + line < NY", "", "Invalid read"),
    ],
)
def test_oclgrind_catches_planted_bugs(right, wrong, complaint):
    assert complaint in under_oclgrind(right, wrong).stderr
