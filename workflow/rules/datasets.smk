for rule_name, file_name in sweeps.datasets.items():

    rule:
        """Gather one sweep's stores into sweeps/NAME.zarr."""
        name:
            rule_name
        input:
            sweeps.inputs_of(rule_name),
        output:
            # Without `update`, Snakemake would first delete the folder, with any file of the user's.
            update(directory(sweeps.results / "sweeps/{sweep}.zarr")),
        log:
            sweeps.state / "datasets/{sweep}.log",
        wildcard_constraints:
            sweep=file_name,
        localrule: True
        params:
            python=sweeps.python,
            plan=sweeps.plan_file,
            folder=sweeps.folder,
        shell:
            "{params.python:q} -Pm scalesweep.pipeline.steps dataset {output:q} {params.plan:q}"
            " {params.folder:q} 2>&1 | tee {log:q} >&2"
