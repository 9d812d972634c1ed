"""A forward and an inverse 2-D FFT alone, in place where the library can: a split step's floor."""

from typing import Literal

import numpy as np

from scalesweep import Trial


def prepare(
    shape: tuple[int, int] = (1250, 2500),
    variant: Literal["ducc0", "fftw", "scipy"] = "ducc0",
    threads: int = 1,
) -> Trial:
    start = np.random.default_rng(0).random((shape[0], 2 * shape[1])).view(complex)
    if variant == "ducc0":
        import ducc0

        # Its own allocator avoids the strides that are slow at powers of two.
        values = ducc0.misc.make_noncritical(start)

        def run() -> np.ndarray:
            ducc0.fft.c2c(values, forward=True, out=values, nthreads=threads)
            return ducc0.fft.c2c(values, forward=False, inorm=2, out=values, nthreads=threads)

    elif variant == "fftw":
        import pyfftw

        values = pyfftw.empty_aligned(shape, complex)
        forward, backward = (
            pyfftw.FFTW(values, values, (0, 1), direction, ["FFTW_MEASURE"], threads)
            for direction in ("FFTW_FORWARD", "FFTW_BACKWARD")
        )
        values[:] = start

        def run() -> np.ndarray:
            forward.execute()
            backward.execute()  # Unnormalised, which only favours it.
            return values

        return Trial(
            run=run, reset=lambda: np.copyto(values, start), expected=lambda: start * start.size
        )
    else:
        import scipy.fft

        values = start.copy()

        def run() -> np.ndarray:
            spectrum = scipy.fft.fft2(values, overwrite_x=True, workers=threads)
            return scipy.fft.ifft2(spectrum, overwrite_x=True, workers=threads)

    return Trial(run=run, expected=lambda: start)
