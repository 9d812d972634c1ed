"""What to know before trusting a run's numbers."""

from scalesweep.analysis.health import Concern, MixedHardware
from scalesweep.report.phrases.statement import Statement
from scalesweep.wording import counted, listing

_TEXTS = {
    "failed": "failed. The messages are in each sweep's section, the logs in results/logs.",
    "inaccurate": "wrong answers, never recommended.",
    "explored": "wrong answers, which that sweep sets out to explore.",
    "unchecked": "unchecked, because the study gives no expected value.",
    "noisy": "noisy or drifting times. Use a quieter machine, or raise measure.seconds.",
    "one_round": "one round each, which hides how processes differ; gaps under 10% count as ties. "
    "Set measure.rounds to 5 before publishing.",
}


def word_health(found: Concern | MixedHardware) -> Statement:
    if isinstance(found, MixedHardware):
        kinds = listing(found.kinds)
        text = f"Mixed hardware: {kinds}. The column ran_on says which point ran where."
        return Statement("mixed_hardware", text, {"hardware": found.kinds})
    where = f"{counted(len(found.results), 'point')} in {listing(found.sweeps, 4)}"
    data = {"ids": [result.id for result in found.results]}
    return Statement(found.kind, f"{where}: {_text(found)}", data)


def _text(concern: Concern) -> str:
    if concern.kind == "skipped":
        reasons = dict.fromkeys(result.message for result in concern.results)
        return f"skipped. {listing(reasons, 2, ' ')}"
    if concern.kind == "simulated":
        most = max((result.allocation for result in concern.results), key=lambda a: a.devices)
        sharing = f"{most.devices} devices on {counted(most.threads, 'core')}"
        return f"simulated devices. {sharing} show overhead, not scaling."
    return _TEXTS[concern.kind]
