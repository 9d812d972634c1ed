# The whole workflow, to include or to use as a module. docs/architecture.md explains the stages.
from scalesweep.pipeline.workflow import WorkflowRun

sweeps = WorkflowRun(workflow, config, checkpoints)


include: "rules/inputs.smk"
include: "rules/runtime.smk"
include: "rules/measure.smk"
include: "rules/datasets.smk"
include: "rules/tables.smk"
include: "rules/report.smk"


rule results:
    input:
        sweeps.results / "report.html",
        sweeps.verdict,
    localrule: True
