"""Installing conda-forge's PoCL 6 into the user's cache, if nothing else will do."""

import sys

from scalesweep.devices.conda_forge import install_once
from scalesweep.devices.opencl import NoDevice, choose_device, runtime_folder, runtime_installed

PACKAGE = "pocl-cpu=6.0"  # 7.1 gets FFTs wrong.


def install() -> None:
    folder = runtime_folder()
    words = (
        f"Installing PoCL 6 for OpenCL into {folder} (once, 400 MB; install_opencl: false turns "
        "this off)."
    )
    install_once(PACKAGE, folder, words)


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
