from types import SimpleNamespace

import pytest

from scalesweep.devices import opencl


def test_a_device_is_chosen_by_index_or_name(opencl_device):
    index = opencl.all_devices().index(opencl_device)
    assert (
        opencl.choose_device(index)
        == opencl.choose_device(opencl_device.name.upper())
        == opencl_device
    )
    with pytest.raises(opencl.NoDevice, match="Set `device` to one of 0: "):
        opencl.choose_device("no such thing")


def test_a_device_that_computes_wrongly_is_refused(opencl_device, monkeypatch, tmp_path):
    import numpy as np

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    transform = np.fft.fft2
    monkeypatch.setattr(np.fft, "fft2", lambda values: transform(values)[::-1])
    with pytest.raises(opencl.NoDevice, match="gets a small FFT wrong"):
        opencl.choose_device()


def test_a_device_without_float64_names_the_remedy(monkeypatch):
    single = SimpleNamespace(
        name="Small",
        platform=SimpleNamespace(name="P"),
        driver_version="1",
        type=4,
        double_fp_config=0,
    )
    monkeypatch.setattr(opencl, "all_devices", lambda: [single])
    with pytest.raises(opencl.NoDevice, match="no float64: use dtype complex64"):
        opencl.choose_device(double=True)
