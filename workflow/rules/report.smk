rule html_report:
    """Work out the findings and draw the page."""
    input:
        sweeps.results / "summary.csv",
        sweeps.report_sources,
    output:
        report(sweeps.results / "report.html", category="Results"),
        sweeps.results / "findings.json",
    log:
        sweeps.state / "report.log",
    localrule: True
    threads: sweeps.local_cores
    params:
        python=sweeps.python,
        results=sweeps.results,
    shell:
        "{params.python:q} -Pm scalesweep.pipeline.steps report {params.results:q}"
        " 2>&1 | tee {log:q} >&2"


rule strict:
    """Fail, once the report is written, if a point is neither ok nor skipped."""
    input:
        sweeps.results / "report.html",
    output:
        sweeps.state / "strict.passed",
    log:
        sweeps.state / "strict.log",
    localrule: True
    params:
        python=sweeps.python,
        results=sweeps.results,
    shell:
        "{params.python:q} -Pm scalesweep.pipeline.steps strict {params.results:q} {output:q}"
        " 2>&1 | tee {log:q} >&2"
