"""Growth with size, and predictions from it."""

from scalesweep.findings.growth import GrowthUnknown, Prediction, SizeLaw
from scalesweep.report.phrases.statement import Statement, sentence, word
from scalesweep.tables.table import SweepTable, values_of
from scalesweep.wording import duration, number


@word.register
def _size_law(found: SizeLaw, table: SweepTable) -> Statement:
    law, unit = found.law, found.unit
    low, high = law.exponent - law.doubt, law.exponent + law.doubt
    text = (
        f"time grows as {unit} to the power {law.exponent:.2f} (95% interval {low:.2f} to "
        f"{high:.2f}), for {unit} from {number(found.sizes[0])} to {number(found.sizes[-1])}."
    )
    if law.overhead > 0.05 * found.times[0]:
        text += f" That is on top of a fixed {duration(law.overhead)}."
    held = values_of(found.example, found.held)
    data = {"held": held, "exponent": law.exponent, "low": low, "high": high}
    data["overhead"] = law.overhead
    return Statement("size_exponent", sentence(found.example, found.held, text), data)


@word.register
def _prediction(found: Prediction, table: SweepTable) -> Statement:
    law, miss = found.basis, found.held_out_error
    tested = (
        f"Held out, the largest measured size was predicted {abs(miss):.0%} too "
        f"{'high' if miss > 0 else 'low'}"
    )
    data = {"held": values_of(law.example, law.held), "held_out_error": miss}
    if found.is_trusted:
        data |= {"size": found.size, "seconds": found.seconds}
        text = (
            f"predicted, not measured: {duration(found.seconds)} with {law.unit} at "
            f"{number(found.size)}. {tested}."
        )
    else:
        text = f"no prediction is made. {tested}, so the law has not settled: sweep larger sizes."
    return Statement("prediction", sentence(law.example, law.held, text), data, found.is_trusted)


@word.register
def _unknown(found: GrowthUnknown, table: SweepTable) -> Statement:
    text = (
        f"Growth with size is unknown: put five or more values of "
        f"{found.size or 'a size parameter'}, spanning a factor of ten, in this sweep's grid."
    )
    if not found.size and table.problem_names:
        text += " If it has one already, name that with the sweep's key `size`."
    return Statement("size_exponent", text, supported=False)
