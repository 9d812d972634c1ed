checkpoint scalesweep_inputs:
    """Have other rules make the files that the sweeps read. Planning waits for this."""
    input:
        sweeps.made_inputs,
        ".scalesweep/inputs/{names}.asked",
    output:
        touch(".scalesweep/inputs/{names}.made"),
    localrule: True
