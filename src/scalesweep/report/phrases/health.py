"""What to know before trusting a run's numbers."""

from scalesweep.findings.health import Concern, MixedHardware
from scalesweep.model.rounds import NOT_GUARANTEED
from scalesweep.report.phrases.statement import Statement
from scalesweep.wording import counted, listing

_TEXTS = {
    "failed": "failed. The messages are in each sweep's section, the logs in results/logs.",
    "inaccurate": "wrong answers, never recommended.",
    "explored": "wrong answers, which that sweep sets out to explore.",
    "unchecked": "unchecked, for want of an expected value or a command's `require` or `agree`.",
    "busy": "the machine stayed busy with other work, or a CPU quota held the job back. These "
    "times are too long, and nothing is claimed from them about scaling. Once it is quiet, "
    "`--config retry=true` measures them again.",
    "pauses": "pauses now and then lift the mean time far above the median. These are ranked by "
    "their mean, which is in the column mean_seconds.",
    "slow_first_call": "a first call far slower than the rest, with nothing compiled. If `run` "
    "changes its input, `reset` may be missing.",
    "compiled_while_timed": "the time includes compilation, which went on in the timed calls.",
    "undecided": "neither shown to be slower than the best nor tied with it. A larger number in "
    "measure.rounds narrows the intervals.",
    "apart": "not measured in turns with the best, so a change in the machine's speed can pass "
    "for a difference. Their intervals are wider for it.",
    "unreserved": f"run by another executor. {NOT_GUARANTEED}",
    "siblings": "some of their cores are hyperthreads of one physical core, which lowers their "
    "efficiency. Let --cores, or node_cores, count physical cores.",
    "noisy": "noisy or drifting times. Turns cancel most of that in a ratio, but not in a time.",
    "one_round": "one round each, so the interval of the time hides how processes differ. Set "
    "measure.rounds to 5 before publishing.",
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
