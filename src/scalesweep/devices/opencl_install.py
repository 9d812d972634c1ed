"""Installing conda-forge's PoCL 6 into the user's cache, if nothing else will do."""

import shutil
import sys

from scalesweep.devices.conda_forge import install_once
from scalesweep.devices.opencl import NoDevice, choose_device, runtime_folder, runtime_installed

PACKAGE = "pocl-cpu=6.0"  # 7.1 gets FFTs wrong.


def _linker_package() -> str:
    """PoCL links each kernel with `ld`, which a machine without a compiler lacks."""
    from rattler import Platform

    return f"ld_impl_{Platform.current()}"


def _has_a_linker() -> bool:
    return any(runtime_folder().glob("bin/*-ld")) or bool(shutil.which("ld"))


def install() -> None:
    folder = runtime_folder()
    words = (
        f"Installing PoCL 6 for OpenCL into {folder} (once, 400 MB; install_opencl: false turns "
        "this off)."
    )
    install_once([PACKAGE, _linker_package()], folder, words)


def main() -> None:
    """For a cluster it installs without looking: the login node's devices decide nothing."""
    if runtime_installed():
        if _has_a_linker():
            return
        (runtime_folder() / "complete").unlink(missing_ok=True)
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
