"""A running mean, two ways. Replace it with your own kernel."""

from typing import Literal

import numpy as np

from scalesweep import Trial


def prepare(
    size: int = 100_000, window: int = 100, variant: Literal["convolve", "cumsum"] = "convolve"
) -> Trial:
    """The signature gives the parameters. Only `run` is timed."""
    x = np.random.default_rng(0).random(size)

    def run() -> np.ndarray:
        if variant == "convolve":
            return np.convolve(x, np.full(window, 1 / window), "valid")
        sums = np.concatenate([[0], np.cumsum(x)])
        return (sums[window:] - sums[:-window]) / window

    def expected() -> np.ndarray:
        return np.asarray(np.lib.stride_tricks.sliding_window_view(x, window).mean(axis=1))

    return Trial(
        run=run, expected=expected, bytes_moved=2 * x.nbytes, working_set_bytes=2 * x.nbytes
    )
