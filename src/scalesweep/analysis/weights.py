"""How much a finding matters to someone who must choose a setting. Only the order counts."""

import math

from scalesweep.analysis.explored import Coverage
from scalesweep.analysis.findings import Finding
from scalesweep.findings import causes, ceilings, costs, growth, overview, scaling
from scalesweep.findings import pareto as accuracy
from scalesweep.findings.hotspots import Hotspots, NoProfile
from scalesweep.findings.influence import Influence
from scalesweep.strategies.revisions.findings import Difference, Trend

OF_A_STUDY = 3.0
"""What a study says of its own results."""
WORTH_SHOWING = 1.0
_BY_KIND: dict[type, float] = {
    overview.InferredSettings: 9,
    overview.NotRanked: 9,
    scaling.ScalingWithheld: 8,
    Hotspots: 7.5,
    NoProfile: 7.5,
    Coverage: 7,
    scaling.WeakScaling: 6,
    Difference: 5,
    Trend: 4,
    scaling.BestSplit: 4,
    growth.SizeLaw: 2.5,
    Influence: 1.2,
    costs.EarlyReturn: 0.8,
    costs.CompileCost: 0.5,
    growth.Prediction: 0.5,
}


def weight(finding: Finding) -> float:
    match finding:
        case causes.Cause():
            return _of_a_cause(finding)
        case costs.SlowLayout(ratio=ratio):
            return 1.5 + math.log2(ratio.value)
        case scaling.StrongScaling(counts=counts):
            return 6 if len(counts) > 2 else 2 if finding.gains or finding.loses else 0.5
        case scaling.ThreadThreshold(helps_from=helps_from):
            return 3.5 if helps_from and helps_from is not finding.pairs[0] else 0.9
        case ceilings.ClosestToCeiling(best=best):
            return 0.7 + 2 * best.share
        case accuracy.TradeOff():
            return 2.8 if len(finding.front) > 1 else 0
    return _BY_KIND.get(type(finding), 0)


def _of_a_cause(cause: causes.Cause) -> float:
    """What limits the best matters, and otherwise a cause matters by the time that it costs."""
    standing = cause.symptoms.result.standing
    is_best = standing is None or standing.verdict == "best"
    is_slower = standing is not None and standing.verdict == "slower"
    return max(2.6 if is_best else 0, (1.5 if is_slower else 0.4) + math.log2(cause.factor))
