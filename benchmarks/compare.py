"""How `scalesweep compare --against` judges 20 unchanged points and 5 that do 15% more work.

Run it with `envs/run python`.
"""

import subprocess
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from scalesweep.cli.comparing import against
from scalesweep.config.keys import validate
from scalesweep.present.changes import tally, verdict_on
from scalesweep.present.words import times

UNCHANGED, PLANTED = 20, 5
KERNEL = """
import numpy as np
from scalesweep import Trial

def prepare(case: int = 0) -> Trial:
    x = np.random.default_rng(case).random(20_000)
    repeats = {planted_repeats} if case < {planted} else 20
    out = np.empty_like(x)
    return Trial(run=lambda: [np.cumsum(x, out=out) for _ in range(repeats)][0][-1], expected=x.sum)
"""


def write_kernel(repeats: int) -> None:
    Path("kernel.py").write_text(KERNEL.format(planted_repeats=repeats, planted=PLANTED))


def main() -> None:
    write_kernel(20)
    who = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    for arguments in (["init"], ["add", "kernel.py"], ["commit", "--message", "base"]):
        subprocess.run(["git", *who, *arguments], check=True, capture_output=True)
    write_kernel(23)
    grid = {"case": list(range(PLANTED + UNCHANGED))}
    config = validate({"sweeps": {"s": {"study": "kernel.py", "grid": grid}}})
    started = time.monotonic()
    changes = list(against("HEAD", config, cores=1, margin=0.1, also=[]).changes)
    for change in changes[:PLANTED]:
        print(f"planted: {verdict_on(change)}, {times(change.ratio)}")
    print("unchanged:", tally(changes[PLANTED:]))
    print(f"{time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work, chdir(work):
        main()
