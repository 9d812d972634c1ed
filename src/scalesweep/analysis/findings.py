"""Every analysis of one sweep, in the order in which the report gives them."""

from scalesweep.analysis import explored
from scalesweep.findings import (
    causes,
    ceilings,
    costs,
    growth,
    hotspots,
    influence,
    overview,
    scaling,
)
from scalesweep.findings import fastest as ranking
from scalesweep.findings import pareto as accuracy
from scalesweep.strategies.revisions import findings as histories
from scalesweep.tables.table import SweepTable

Finding = (
    ranking.Fastest
    | ranking.NoneRecommended
    | explored.Coverage
    | explored.Found
    | histories.Difference
    | histories.Trend
    | overview.InferredSettings
    | overview.NotRanked
    | influence.Influence
    | causes.Cause
    | hotspots.Hotspots
    | hotspots.NoProfile
    | costs.SlowLayout
    | scaling.ThreadThreshold
    | scaling.WeakScaling
    | scaling.StrongScaling
    | scaling.BestSplit
    | scaling.ScalingUnknown
    | scaling.ScalingWithheld
    | accuracy.TradeOff
    | ceilings.ClosestToCeiling
    | ceilings.AboveCeiling
    | ceilings.CeilingUnknown
    | growth.SizeLaw
    | growth.Prediction
    | growth.GrowthUnknown
    | costs.EarlyReturn
    | costs.CompileCost
)


def analyse(table: SweepTable, machines: list[ceilings.Ceilings]) -> list[Finding]:
    """A search or a find leaves gaps in every series, so it shows no law of scaling or growth."""
    if table.pending and not any(result.rounds for result in table.results):
        return []
    if table.sweep.revisions:
        return list(histories.differences(table, table.sweep.revisions))
    if table.sweep.find:
        return list(explored.found_values(table, table.sweep.find))
    ranked = list(ranking.fastest(table))
    winners = [found for found in ranked if isinstance(found, ranking.Fastest)]
    layouts = list(costs.slow_layouts(table))
    reasons: list[Finding] = [
        *causes.causes(table, ceilings.shares(table, machines), layouts),
        *hotspots.hotspots(table, winners),
    ]
    if table.sweep.search:
        return [
            *ranked,
            *explored.coverage(table),
            *reasons,
            *(overview.undeclared_parameters(table) if winners else ()),
            *ceilings.ceiling_findings(table, machines),
            *costs.compile_costs(table, winners),
        ]
    return [
        *ranked,
        *overview.undeclared_parameters(table),
        *influence.influences(table),
        *reasons,
        *layouts,
        *scaling.thread_threshold(table),
        *scaling.weak_scaling(table),
        *scaling.strong_scaling(table),
        *scaling.best_splits(table),
        *accuracy.trade_offs(table),
        *ceilings.ceiling_findings(table, machines),
        *growth.size_laws(table),
        *costs.early_returns(table),
        *costs.compile_costs(table, winners),
    ]
