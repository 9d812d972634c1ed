"""Installing conda-forge's PoCL 6 into the user's cache, if nothing else will do."""

import asyncio
import fcntl
import shutil
import sys

from scalesweep.devices.opencl import NoDevice, choose_device, runtime_folder, runtime_installed

PACKAGE = "pocl-cpu=6.0"  # 7.1 gets FFTs wrong.
_PATIENCE_SECONDS = 900


async def _install() -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"], [PACKAGE], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, target_prefix=runtime_folder(), show_progress=False)


def install() -> None:
    folder = runtime_folder()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if runtime_installed():
            return
        print(
            f"Installing PoCL 6 for OpenCL into {folder} (once, 400 MB; install_opencl: false "
            "turns this off).",
            flush=True,
        )
        shutil.rmtree(folder, ignore_errors=True)
        asyncio.run(asyncio.wait_for(_install(), _PATIENCE_SECONDS))
        (folder / "complete").touch()


def main() -> None:
    """For a cluster it installs without looking: the login node's devices decide nothing."""
    if runtime_installed():
        return
    try:
        if sys.argv[1:] != ["cluster"] and choose_device():
            return
    except NoDevice:
        pass
    try:
        install()
    except Exception as error:  # The sweep goes on, and its OpenCL points say why they are skipped.
        print(f"PoCL could not be installed: {type(error).__name__}: {error}")


if __name__ == "__main__":
    main()
