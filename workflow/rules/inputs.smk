checkpoint scalesweep_inputs:
    """Have other rules make the files that the sweeps read. Planning waits for this."""
    input:
        sweeps.made_inputs,
    output:
        touch(".scalesweep/inputs/{names}.made"),
    localrule: True
