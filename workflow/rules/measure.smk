for rule_name in sweeps.measuring_rules:

    rule:
        """Run a job's contests, each round in a fresh process. Kernels log to logs/STUDY/."""
        name:
            rule_name
        input:
            sweeps.runtime_needed,
            spec=".scalesweep/of/{tag}/runs/{run}/{rule}.{job}.spec",
        output:
            ".scalesweep/of/{tag}/runs/{run}/{rule}.{job}.status",
        log:
            ".scalesweep/of/{tag}/runs/{run}/{rule}.{job}.log",
        wildcard_constraints:
            tag=sweeps.results_tag,
            rule=rule_name,
        priority: sweeps.priority
        threads: sweeps.threads
        resources:
            **sweeps.resources(),
        params:
            python=sweeps.python,
        shell:
            # exec makes Snakemake the job's parent, whose end the job then notices.
            # Descriptor 3 is for the progress bar, which does not belong in the log.
            "exec {params.python:q} -Pm scalesweep.pipeline.steps measure {input.spec:q} {output:q}"
            " 3>&2 2> >(tee {log:q} >&2)"
