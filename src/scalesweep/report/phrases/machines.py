"""Which of several machines is the faster."""

from scalesweep.report.phrases.statement import Statement, named, sentence, times, word
from scalesweep.tables.machines import FasterMachine
from scalesweep.tables.table import SweepTable, values_of
from scalesweep.wording import duration


@word.register
def _faster_machine(found: FasterMachine, table: SweepTable) -> Statement:
    (axis,) = table.sweep.axes[0]
    fast, slow, ratio = found.fast, found.slow, found.ratio
    held = [name for name in table.problem_names if name != axis]
    opening = {
        "slower": f"the fastest machine is {fast[axis]}",
        "same": f"the machines {fast[axis]} and {slow[axis]} are tied",
    }.get(ratio.outcome(table.sweep.precision), "no machine is shown to be the fastest")
    settings = [
        f" with {text}" if (text := named(r, table.setting_names)) else "" for r in (fast, slow)
    ]
    text = (
        f"{opening}. On {fast[axis]} it takes {duration(fast.seconds)}{settings[0]}, and on "
        f"{slow[axis]}{settings[1]} {times(ratio)} as long."
    )
    if not (fast.is_checked and slow.is_checked):
        text += " The answers are unchecked."
    data = {
        "problem": values_of(fast, held),
        "machines": [fast[axis], slow[axis]],
        "ratio": ratio.value,
        "low": ratio.low,
        "high": ratio.high,
    }
    return Statement("machines", sentence(fast, held, text), data)
