"""What `scalesweep doctor` prints."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib import metadata

from scalesweep import __version__
from scalesweep.config.installed import is_installed, what_to_install
from scalesweep.core.report import count_cores
from scalesweep.core.wording import counted
from scalesweep.engine.machine import describe_host, require_linux
from scalesweep.worker.host import available_cpus

_LIST_JAX = (
    "import jax; print(*(f'{d.platform}: {d.device_kind}' for d in jax.devices()), sep='; ')"
)


def diagnose() -> Iterator[str]:
    require_linux()
    host, cpus = describe_host(), available_cpus()
    cores, sockets = (
        count_cores(cpus),
        len({cpu.socket for cpu in cpus}),
    )
    yield (f"Processor  {host.processor} ({host.vector_units}), {host.memory_gb:.0f} GB of memory")
    yield f"Cores      {cores} physical and {len(cpus)} logical, on {counted(sockets, 'socket')}"
    if cores < len(cpus):
        yield f"           --cores all counts siblings; --cores {cores} keeps to physical cores."
    if (host.load or 0) > 0.5 * cores:
        yield f"           The load is {host.load:.1f}: end other work before measuring."
    libraries = ("snakemake", "numpy", "jax", "numba", "pyopencl", "zarr")
    versions = [f"scalesweep {__version__}"]
    versions += [f"{name} {metadata.version(name)}" for name in libraries if is_installed(name)]
    yield f"Versions   {', '.join(versions)}"
    if lack := what_to_install(["snakemake"]):
        yield f"Workflow   {lack}"
    yield from [f"JAX        {lack}"] if (lack := what_to_install(["jax"])) else _jax()
    yield from [f"OpenCL     {lack}"] if (lack := what_to_install(["pyopencl"])) else _opencl()
    yield f"SLURM      {shutil.which('sbatch') or 'not found: sweeps run on this machine'}"


def _jax() -> Iterator[str]:
    """In a process of its own, because a broken GPU driver can end it."""
    found = subprocess.run([sys.executable, "-Pc", _LIST_JAX], capture_output=True, text=True)
    if found.returncode:
        yield (
            "JAX        does not start: "
            f"{(found.stderr.strip().splitlines() or ['it crashed'])[-1]}"
        )
        return
    yield f"JAX        {found.stdout.strip()}"
    if "gpu" not in found.stdout:
        yield (
            "           No GPU: layouts use simulated devices. `platform: gpu` needs the `cuda` "
            "extra."
        )


def _opencl() -> Iterator[str]:
    from scalesweep.devices import opencl

    verdicts = [
        (device, opencl.self_test(device, remember=False)) for device in opencl.all_devices()
    ]
    for index, (device, problem) in enumerate(verdicts):
        verdict = f"fails the self-test: {problem}" if problem else "passes the self-test"
        yield (
            f"OpenCL     {index}: {opencl.describe(device)} "
            f"{verdict}{'' if device.double_fp_config else '; no float64'}"
        )
    if all(problem for _, problem in verdicts):
        yield (
            "OpenCL     no working device. A sweep that needs one installs PoCL 6, unless "
            "install_opencl is false."
        )
