"""How `scalesweep compare` judges real runs of five rounds. Run it with `envs/run python`."""

import subprocess
import tempfile
from collections import Counter
from contextlib import chdir
from pathlib import Path

from scalesweep.analysis.comparison import compare
from scalesweep.analysis.table import read_tables
from scalesweep.cli.starter_files import write_starter

UNCHANGED, PLANTED = 20, 3
KERNEL = """
import numpy as np
from scalesweep import Trial

def prepare(case: int = 0) -> Trial:
    x = np.random.default_rng(case).random(20_000)
    repeats = {planted_repeats} if case < {planted} else 2
    out = np.empty_like(x)
    return Trial(run=lambda: [np.cumsum(x, out=out) for _ in range(repeats)][0][-1], expected=x.sum)
"""
CONFIG = """
calibrate: false
measure: {{rounds: 5, seconds: 0.2}}
sweeps: {{s: {{study: my_kernel.py, grid: {{case: {cases}}}}}}}
"""


def main() -> None:
    write_starter(Path(), for_a_command=False)
    Path("config/config.yaml").write_text(CONFIG.format(cases=list(range(PLANTED + UNCHANGED))))
    for name, repeats in (("old", 2), ("new", 3)):
        Path("my_kernel.py").write_text(KERNEL.format(planted_repeats=repeats, planted=PLANTED))
        subprocess.run(
            ["snakemake", "--cores", "1", "results/summary.csv"], check=True, capture_output=True
        )
        Path("results").rename(name)
    changes = compare(read_tables(Path("old")), read_tables(Path("new")))
    print(
        "planted 1.5x:",
        [f"{c.verdict} {c.ratio:.2f} ({c.low:.2f} to {c.high:.2f})" for c in changes[:PLANTED]],
    )
    print("unchanged:", dict(Counter(change.verdict for change in changes[PLANTED:])))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work, chdir(work):
        main()
