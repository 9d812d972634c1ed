"""Installs the newest Python that the pins are tested with into a folder, from conda-forge."""

import asyncio
import sys

import rattler

NEWEST = "python=3.15"


async def install(folder: str) -> None:
    present = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [NEWEST], virtual_packages=present)
    await rattler.install(records, target_prefix=folder, show_progress=False)


asyncio.run(install(sys.argv[1]))
