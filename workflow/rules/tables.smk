rule tables:
    """Gather the stores into summary.csv and manifest.json."""
    input:
        sweeps.dataset_files,
        sweeps.status_files,
        sweeps.made_inputs,  # So that a temporary one outlasts the rounds.
        plan=sweeps.plan_file,
    output:
        report(sweeps.results / "summary.csv", category="Results"),
    log:
        sweeps.state / "tables.log",
    localrule: True
    threads: sweeps.local_cores
    params:
        python=sweeps.python,
        results=sweeps.results,
        folder=sweeps.folder,
    shell:
        "{params.python:q} -Pm scalesweep.pipeline.steps tables {params.results:q}"
        " {input.plan:q} {params.folder:q} 2>&1 | tee {log:q} >&2"
