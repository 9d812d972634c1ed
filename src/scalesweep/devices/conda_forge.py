"""Installing a program from conda-forge into the user's cache, without conda and without root."""

import asyncio
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scalesweep.file_lock import one_at_a_time

_PATIENCE_SECONDS = 900


async def _install(packages: list[str], folder: Path) -> None:
    import rattler

    present = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=present)
    await rattler.install(records, target_prefix=folder, show_progress=False)


def install_once(packages: list[str], folder: Path, announcement: str) -> None:
    with one_at_a_time(folder.with_name(f"{folder.name}.lock")):
        if not (folder / "complete").exists():
            print(announcement, file=sys.stderr, flush=True)
            shutil.rmtree(folder, ignore_errors=True)
            with ThreadPoolExecutor() as thread:  # A notebook's own thread has a loop already.
                work = asyncio.wait_for(_install(packages, folder), _PATIENCE_SECONDS)
                thread.submit(asyncio.run, work).result()
            (folder / "complete").touch()
