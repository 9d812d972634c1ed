import os

import hypothesis
import pytest

from support import IN_PROCESS_JAX, Project, require

os.environ.update(IN_PROCESS_JAX)
hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def opencl_device():
    import subprocess
    import sys

    from scalesweep.devices.opencl import NoDevice, choose_device

    subprocess.run([sys.executable, "-m", "scalesweep.devices.opencl_install"], check=True)
    try:
        return choose_device(double=True)
    except NoDevice as error:
        require(False, str(error))
