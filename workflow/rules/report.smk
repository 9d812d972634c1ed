rule html_report:
    """Work out the findings and draw the page."""
    input:
        "results/summary.csv",
        sweeps.report_sources,
    output:
        report("results/report.html", category="Results"),
        "results/findings.json",
    log:
        "results/logs/report.log",
    localrule: True
    threads: sweeps.local_cores
    params:
        python=sweeps.python,
    shell:
        "{params.python:q} -Pm scalesweep.pipeline.steps report 2>&1 | tee {log:q} >&2"


rule strict:
    """Fail, once the report is written, if a point is neither ok nor skipped."""
    input:
        "results/report.html",
    output:
        ".scalesweep/strict.passed",
    log:
        "results/logs/strict.log",
    localrule: True
    params:
        python=sweeps.python,
    shell:
        "{params.python:q} -Pm scalesweep.pipeline.steps strict {output:q} 2>&1 | tee {log:q} >&2"
