from in_process import run_case
from made_up import made_up_case
from scalesweep.kernels.ceilings.device import probe_device


def test_the_host_probes_do_the_work_that_they_count():
    found = run_case(made_up_case({"platform": "cpu"}, study="_calibration"))
    assert found.error < 1e-5
    assert found.outputs["bandwidth"].shape == (1, len(found.outputs["working_set"]))


def test_the_device_probes_do_the_work_that_they_count():
    found = probe_device("cpu", largest=1 << 16, side=32)
    assert found.error == 0
    assert found.bandwidth.shape == (1, 3)
