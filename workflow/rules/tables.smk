rule tables:
    """Gather the stores into summary.csv and sweeps/NAME.zarr."""
    input:
        sweeps.receipts,
        plan=sweeps.plan_file,
    output:
        "results/manifest.json",
        report("results/summary.csv", category="Results"),
    log:
        "results/logs/tables.log",
    localrule: True
    threads: sweeps.local_cores
    params:
        python=sweeps.python,
        folder=sweeps.folder,
    shell:
        "{params.python:q} -Pm scalesweep.pipeline.steps tables {input.plan:q} {params.folder:q}"
        " 2>&1 | tee {log:q} >&2"
