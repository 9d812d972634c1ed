"""The machine's ceilings: bandwidth in and out of cache, peak arithmetic, a parallel region's cost.

The probes keep their own times. The check is that they did the work that they count.
"""

from functools import cache

import numpy as np

from scalesweep import Check, Output, Trial
from scalesweep.kernels.ceilings.probe import Probed


def prepare(threads: int, platform: str) -> Trial:
    if platform == "gpu":
        import jax

        jax.devices("gpu")  # A round names its device before the check, where the probes run.

    @cache
    def probed() -> Probed:
        if platform == "gpu":
            from scalesweep.kernels.ceilings.device import probe_device

            return probe_device("gpu")
        from scalesweep.kernels.ceilings.host import probe_host

        return probe_host(threads)

    return Trial(
        run=lambda: None,
        check=lambda _: Check(probed().error, tolerance=1e-3),
        outputs=lambda _: _outputs(probed()),
    )


def _outputs(found: Probed) -> dict[str, Output]:
    return {
        "threads": Output(np.array(found.threads), ["threads"]),
        "working_set": Output(np.array(found.working_set), ["working_set"], units="B"),
        "bandwidth": Output(found.bandwidth, ["threads", "working_set"], units="B/s", timing=True),
        "flops_float64": Output(found.flops["float64"], ["threads"], units="1/s", timing=True),
        "flops_float32": Output(found.flops["float32"], ["threads"], units="1/s", timing=True),
        "parallel_region": Output(found.parallel_region, ["threads"], units="s", timing=True),
    }
