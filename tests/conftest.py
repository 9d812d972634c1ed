import gc
import os
import shutil
import subprocess
import sys

import hypothesis
import pytest

from projects import Project
from support import DATA, IN_PROCESS_JAX, require

os.environ.update(IN_PROCESS_JAX)
KERNELS = ("particle_mesh", "gpe", "nbody", "stencil")
PROGRAM_OF_FIXTURE = {"browser": "chromium", "cuda_stand_in": "gcc"}
hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None
)
hypothesis.settings.load_profile("seeded")


# Compiling makes millions of objects, and each collection would go through all that stay.
gc.set_threshold(100_000, 20, 100)


@pytest.fixture(autouse=True)
def _old_objects_are_left_alone():
    gc.collect()
    gc.freeze()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests of one kernel run in one process, which then compiles its loops once."""
    items.sort(key=lambda item: not item.get_closest_marker("long"))
    for item in items:
        for fixture in PROGRAM_OF_FIXTURE.keys() & item.fixturenames:
            item.add_marker(pytest.mark.needs(PROGRAM_OF_FIXTURE[fixture]))
        kernel = next((name for name in KERNELS if name in item.path.name), None)
        if item.get_closest_marker("system"):
            continue
        item.add_marker(pytest.mark.xdist_group(kernel or item.path.stem))


def pytest_runtest_setup(item):
    """CI also runs the tests without its own programs, and says so with CI=bare."""
    for program in (name for mark in item.iter_markers("needs") for name in mark.args):
        if os.environ.get("CI") == "bare" and not shutil.which(program):
            pytest.skip(f"needs {program}")
        require(shutil.which(program), f"needs {program}")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def opencl_device():
    from scalesweep.devices.opencl import NoDevice, choose_device

    subprocess.run([sys.executable, "-m", "scalesweep.devices.opencl_install"], check=True)
    try:
        return choose_device(double=True)
    except NoDevice as error:
        require(False, str(error))


@pytest.fixture(scope="session")
def cuda_stand_in(tmp_path_factory):
    """The variables with which a process finds it in place of NVIDIA's driver."""
    folder = tmp_path_factory.mktemp("cuda")
    flags = ["-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-o", folder / "libcuda.so.1"]
    subprocess.run(["gcc", DATA / "stand_in_cuda.c", *flags], check=True)
    return {"LD_LIBRARY_PATH": str(folder)}
