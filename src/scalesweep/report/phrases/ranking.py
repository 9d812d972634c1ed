"""Which setting to use, and what trades error for time."""

from scalesweep.analysis.accuracy import TradeOff
from scalesweep.analysis.ranking import Fastest, NoneRecommended
from scalesweep.analysis.table import Table, values_of
from scalesweep.report.phrases.statement import Statement, named, sentence, word
from scalesweep.wording import counted, duration, listing, number


@word.register
def _fastest(found: Fastest, table: Table) -> Statement:
    best, plain, setting = found.best, found.plain, table.setting_names
    if found.settings_tried == 1:
        text = f"the only setting takes {duration(best.seconds)}"
    else:
        kind = "correct" if best.is_checked else "(unchecked)"
        text = f"the fastest {kind} setting is {named(best, setting)}, at {duration(best.seconds)}"
    if plain is not best:
        text += f", {number(found.gain)}x the speed of {named(plain, setting)}"
    text += f"; {counted(len(found.tied), 'other')} tied within noise." if found.tied else "."
    if not best.is_checked:
        text += " Its answer is unchecked."
    if found.too_coarse:
        coarse = listing((named(result, setting) for result in found.too_coarse), 3, "; ")
        text += f" Faster but too coarse ({_limits(found.limits)}): {coarse}."
    data = {
        "problem": values_of(best, table.problem_names),
        "id": best.id,
        "setting": values_of(best, setting),
        "seconds": best.seconds,
        "checked": best.is_checked,
        "settings_tried": found.settings_tried,
        "plain": {"id": plain.id, "setting": values_of(plain, setting), "seconds": plain.seconds},
        "gain": found.gain,
        "tied": [values_of(result, setting) for result in found.tied],
    }
    return Statement("fastest", sentence(best, table.problem_names, text), data)


@word.register
def _none_recommended(found: NoneRecommended, table: Table) -> Statement:
    first, reason = found.problem[0], why_none(found, table)
    data = {"problem": values_of(first, table.problem_names), "reason": sentence(first, [], reason)}
    return Statement("fastest", sentence(first, table.problem_names, reason), data, supported=False)


def why_none(found: NoneRecommended, table: Table) -> str:
    if any(result.status == "ok" for result in found.problem):
        finer = listing(name for name in table.sweep.study.approximations if name in table.varying)
        return (
            f"no setting is shown to be accurate enough ({_limits(found.limits)}). Sweep finer "
            f"values of {finer}."
        )
    statuses = listing(dict.fromkeys(result.status for result in found.problem))
    return f"no setting gave a correct answer ({statuses}), so none is recommended."


def _limits(limits: dict[str, float]) -> str:
    return "limits: " + ", ".join(f"{name} ≤ {most:g}" for name, most in limits.items())


@word.register
def _trade_off(found: TradeOff, table: Table) -> Statement:
    front, steps = found.front, []
    for result in front:
        wrong = "" if result.status == "ok" else ", inaccurate"
        costs = f"{duration(result.seconds)}, {found.errors[result]:.2g}{wrong}"
        steps.append(f"{named(result, found.varied)} ({costs})")
    text = f"nothing beats these on both time and {found.measure}: {listing(steps, 6, '; ')}."
    data = {
        "held": values_of(front[0], found.held),
        "error": found.measure,
        "front": [result.id for result in front],
    }
    return Statement("pareto", sentence(front[0], found.held, text), data)
