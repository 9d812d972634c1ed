"""Fills a folder with links to the programs that every Debian system has, and to no others."""

import os
import subprocess
import sys
from pathlib import Path


def dpkg_lines(*arguments: str) -> list[str]:
    return subprocess.check_output(["dpkg-query", *arguments], text=True).splitlines()


listed = map(str.split, dpkg_lines("--show", "--showformat=${binary:Package} ${Priority}\n"))
packages = [name for name, *priority in listed if priority == ["required"]]
files = set(map(os.path.realpath, dpkg_lines("--listfiles", *packages)))
for program in Path("/usr/bin").iterdir():
    if os.path.realpath(program) in files:
        Path(sys.argv[1], program.name).symlink_to(program)
