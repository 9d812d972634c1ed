"""All that runs in the measured process. It needs only Python 3.10 and `scalesweep.interface`."""
