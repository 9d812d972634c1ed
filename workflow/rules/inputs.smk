checkpoint scalesweep_inputs:
    """Planning waits for the inputs that other rules make, and for stale builds."""
    input:
        sweeps.awaited,
    output:
        touch(sweeps.state / "inputs/{names}.made"),
    localrule: True
