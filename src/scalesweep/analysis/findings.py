"""Every analysis of one sweep, in the order in which the report gives them."""

from scalesweep.analysis import accuracy, costs, growth, ranking, scaling
from scalesweep.analysis.ceilings import Ceilings, ceiling_findings
from scalesweep.analysis.evidence import Finding
from scalesweep.analysis.table import Table


def analyse(table: Table, machines: list[Ceilings]) -> list[Finding]:
    return [
        *ranking.fastest(table),
        *costs.slow_layouts(table),
        *scaling.thread_threshold(table),
        *scaling.weak_scaling(table),
        *scaling.strong_scaling(table),
        *accuracy.pareto_fronts(table),
        *ceiling_findings(table, machines),
        *growth.size_laws(table),
        *costs.early_returns(table),
        *costs.compile_costs(table),
    ]
