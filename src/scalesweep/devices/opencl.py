"""Finding an OpenCL device that computes correctly. Nothing here ever prompts."""

import hashlib
import os
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from scalesweep.devices.forks import refuse_inherited
from scalesweep.devices.user_cache import cache_folder

_VENDORS = "OCL_ICD_VENDORS"
REMEDY = (
    "Install an OpenCL driver, or let the workflow install PoCL 6 (install_opencl: true, with "
    "network access). `scalesweep doctor` shows what is found."
)


class NoDevice(RuntimeError):
    """The message gives the remedy."""


def runtime_folder() -> Path:
    return cache_folder() / "pocl-6"


def runtime_installed() -> bool:
    return (runtime_folder() / "complete").exists()


@contextmanager
def _drivers() -> Iterator[None]:
    """The loader reads one folder, once. Our PoCL replaces any other there, and joins the rest."""
    if not runtime_installed():
        yield
        return
    given = Path(os.environ.get(_VENDORS) or "/etc/OpenCL/vendors")
    others = [
        icd
        for icd in ([given] if given.is_file() else given.glob("*.icd"))
        if "pocl" not in icd.name
    ]
    with tempfile.TemporaryDirectory() as merged, patch.dict(os.environ, {_VENDORS: merged}):
        for icd in [*others, *runtime_folder().glob("etc/OpenCL/vendors/*.icd")]:
            shutil.copy(icd, merged)
        yield


@cache
def all_devices() -> list[Any]:
    import pyopencl as cl

    found = []
    with _drivers(), suppress(cl.Error):
        for platform in cl.get_platforms():
            with suppress(cl.Error):
                found += platform.get_devices()
    return found


def describe(device: Any) -> str:
    return f"{device.name.strip()} ({device.platform.name}, {device.driver_version})"


def is_cpu(device: Any) -> bool:
    import pyopencl as cl

    return bool(device.type & cl.device_type.CPU)


def self_test(device: Any, *, remember: bool = True) -> str | None:
    """What is wrong with the device, or None. A pass is remembered for that driver."""
    facts = [describe(device), device.platform.version, os.environ.get("POCL_WORK_GROUP_METHOD")]
    passed = cache_folder() / "self-tests" / hashlib.sha256(repr(facts).encode()).hexdigest()[:24]
    if remember and passed.exists():
        return None
    try:
        error = _fft_error(device)
    except Exception as failure:  # Drivers fail in many ways, and each means "not this one".
        return f"it cannot run a small FFT ({str(failure).strip().splitlines()[0][:200]})"
    if not error < 1e-4:
        return f"it gets a small FFT wrong (error {error:.2g})"
    with suppress(OSError):
        passed.parent.mkdir(parents=True, exist_ok=True)
        passed.touch()
    return None


def _fft_error(device: Any) -> float:
    """PoCL 7 miscompiles kernels with barriers, such as Reikna's, and says nothing."""
    import pyopencl as cl
    from reikna.cluda import ocl_api
    from reikna.fft import FFT

    thread = ocl_api().Thread(cl.CommandQueue(cl.Context([device])))
    values = np.random.default_rng(0).random((64, 256), np.float32).view(np.complex64)
    on_device = thread.to_device(values)
    with warnings.catch_warnings(action="ignore"):
        FFT(values).compile(thread)(on_device, on_device)
    expected = np.fft.fft2(values)
    return float(np.linalg.norm(on_device.get() - expected) / np.linalg.norm(expected))


def choose_device(
    wanted: int | str | None = None, *, gpu: bool = False, double: bool = False
) -> Any:
    """`wanted` is an index or part of a name. Without it, a CPU comes first unless `gpu` is set."""
    refuse_inherited("OpenCL")
    devices = all_devices()
    if not devices:
        raise NoDevice(f"No OpenCL device was found. {REMEDY}")
    if wanted is None:
        matching = sorted(
            (d for d in devices if not (gpu and is_cpu(d))), key=lambda d: not is_cpu(d)
        )
    elif isinstance(wanted, int):
        matching = devices[wanted : wanted + 1]
    else:
        matching = [device for device in devices if wanted.lower() in describe(device).lower()]
    if not matching:
        listed = "; ".join(f"{index}: {describe(device)}" for index, device in enumerate(devices))
        asked = "is a GPU" if wanted is None else f"matches device = {wanted!r}"
        raise NoDevice(f"No OpenCL device {asked}. Set `device` to one of {listed}.")
    reasons = []
    for device in matching:
        if double and not device.double_fp_config:
            reasons.append(f"{describe(device)} has no float64: use dtype complex64.")
        elif problem := self_test(device):
            reasons.append(f"{describe(device)} fails the self-test: {problem}. {REMEDY}")
        else:
            return device
    raise NoDevice(" ".join(reasons))
