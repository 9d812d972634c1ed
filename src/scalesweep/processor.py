"""This host's processor. It imports almost nothing, since `best` asks too."""

import os
import platform
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

_CPUINFO = Path("/proc/cpuinfo")


def _facts() -> str:
    return _CPUINFO.read_text("utf-8") if sys.platform == "linux" else ""


@cache
def processor() -> tuple[str, str]:
    """Its name and its widest vector units."""
    model = re.search(r"^model name\s*:\s*(.+)", text := _facts(), re.M)
    if text and model is None:  # Arm gives only part numbers, which lscpu can look up.
        model = re.search(r"^\s*Model name:\s*(\w.*)", subprocess.getoutput("LC_ALL=C lscpu"), re.M)
    flags = set(text.split())
    units = next((flag for flag in ("avx512f", "avx2", "asimd") if flag in flags), "other")
    return model[1] if model else platform.machine(), units


@cache
def processor_model() -> str:
    """Virtual machines give one name to many generations and sizes."""
    numbers = re.findall(r"^(?:cpu family|model|CPU part)\s*:\s*(\w+)", _facts(), re.M)
    return f"{'-'.join(dict.fromkeys(numbers))}, {processor()[1]}, {os.cpu_count()} CPUs"
