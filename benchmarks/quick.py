"""The time to a first look at four settings after an edit to a kernel, beside Kernel Tuner's.

envs/run --peers python benchmarks/quick.py
"""

import statistics
import sys
import tempfile
from pathlib import Path

from one_line import TURNS, seconds_of

KERNEL = """
__kernel void smooth(__global float *out, __global const float *x) {
    const int first = get_global_id(0) * TILE + 1;
    for (int i = first; i < first + TILE; i++)
        out[i] = (x[i - 1] + x[i] + x[i + 1]) / 3 + EDIT * 1e-12f;
}
"""
PROBLEM = """
import numpy as np
from pathlib import Path

CELLS, TILES = 2**22, [1, 2, 8, 32]
source = Path("smooth.cl").read_text()
x = np.random.default_rng(0).random(CELLS + 2, np.float32)
def expected(): return np.pad((x[:-2] + x[1:-1] + x[2:]) / 3, 1)
"""
STUDY = """
import pyopencl as cl, pyopencl.array
from scalesweep import Trial
from scalesweep.devices.opencl import choose_device

def prepare(tile: int = 1):
    queue = cl.CommandQueue(cl.Context([choose_device()]))
    smooth = cl.Program(queue.context, source).build(f"-DTILE={tile}").smooth
    given, out = (cl.array.to_device(queue, each) for each in (x, 0 * x))
    def run():
        smooth(queue, (CELLS // tile,), (64,), out.data, given.data)
        return out
    return Trial(run=run, expected=expected)
"""
BY_SCALESWEEP = """
import scalesweep
sweep = {"study": "study.py", "grid": {"tile": [1, 2, 8, 32]}, "settings": ["tile"]}
scalesweep.run({"sweeps": {"smooth": sweep}, "measure": {"quick": True}, "strict": True})
"""
BY_KERNEL_TUNER = """
from scalesweep.devices.opencl import all_devices
all_devices()  # It then finds the same PoCL.
from kernel_tuner import tune_kernel
tune_kernel(
    "smooth", source, CELLS, [0 * x, x], {"TILE": TILES, "block_size_x": [64]},
    grid_div_x=["TILE", "block_size_x"], answer=[expected(), None], lang="OpenCL",
)
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "study.py").write_text(PROBLEM + STUDY)
        turns = []
        for _ in range(1 + TURNS):
            edit = str(hash((folder, len(turns))) % 10**5)  # No cache has met this kernel.
            Path(folder, "smooth.cl").write_text(KERNEL.replace("EDIT", edit))
            scripts = BY_SCALESWEEP, PROBLEM + BY_KERNEL_TUNER
            turns.append([seconds_of([sys.executable, "-c", each], folder) for each in scripts])
    ours, theirs = map(statistics.median, zip(*turns[1:], strict=True))
    ratio = statistics.median(one / other for one, other in turns[1:])
    print(f"scalesweep {ours:.1f} s, Kernel Tuner {theirs:.1f} s: {ratio:.2f} times as long")


if __name__ == "__main__":
    main()
