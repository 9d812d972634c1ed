"""Installing a program from conda-forge into the user's cache, without conda and without root."""

import asyncio
import re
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
    if packages[2:]:  # The solver favours early names, and may set a late one back by years.
        other = await rattler.solve(["conda-forge"], packages[::-1], virtual_packages=present)
        named = {re.split(r"[^\w.-]", package)[0] for package in packages}
        first = {e.name.normalized: e.version for e in records if e.name.normalized in named}
        pairs = [(e.version, first[n]) for e in other if (n := e.name.normalized) in first]
        records = other if sum((new > old) - (new < old) for new, old in pairs) > 0 else records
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
