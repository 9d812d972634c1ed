include: "workflow/scalesweep.smk"


rule all:
    default_target: True
    input:
        rules.results.input,
