checkpoint scalesweep_inputs:
    """Have other rules make the files that the sweeps read. Planning waits for this."""
    input:
        sweeps.made_inputs,
        sweeps.state / "inputs/{names}.asked",
    output:
        touch(sweeps.state / "inputs/{names}.made"),
    localrule: True
