"""A sweep as a whole, and its undeclared parameters."""

from scalesweep.analysis.overview import InferredSettings, NotRanked, Overview
from scalesweep.analysis.table import Table
from scalesweep.model.rounds import BUSY
from scalesweep.report.phrases.statement import Statement, named, word
from scalesweep.wording import duration, listing


def _key(names: list[str]) -> str:
    return f"`settings: [{', '.join(names)}]`"


@word.register
def _inferred(found: InferredSettings, table: Table) -> Statement:
    text = (
        f"The answers agree across {listing(found.names)}, so that is ranked as a setting. Add "
        f"{_key(found.names)} to the sweep to confirm it, or `settings: []` to rule it out."
    )
    return Statement("settings", text, {"inferred": found.names})


@word.register
def _not_ranked(found: NotRanked, table: Table) -> Statement:
    text = (
        f"The values of {listing(found.names)} are not ranked, because their answers are not seen "
        f"to agree. If they are ways to run one problem, add {_key(found.names)} to the sweep."
    )
    return Statement("settings", text, {"not_ranked": found.names}, supported=False)


@word.register
def _overview(found: Overview, table: Table) -> Statement:
    problems, winners = f"{found.problems:,} problems", found.winners
    if not winners:
        return Statement("fastest", f"No setting is recommended in any of the {problems}.")
    if table.setting_names and any(winner.settings_tried > 1 for winner in winners):
        sentences = [_winners(found, table)]
    else:
        times = [winner.best.seconds for winner in winners]
        span = " to ".join(dict.fromkeys(map(duration, [min(times), max(times)])))
        sentences = [f"Each of the {problems} has one setting, which takes {span}."]
    if without := found.problems - len(winners):
        sentences.append(f"In {without:,} of them, no setting is recommended.")
    if any(BUSY in winner.best.flags for winner in winners):
        sentences.append("The machine was busy with other work.")
    return Statement("fastest", " ".join(sentences))


def _winners(found: Overview, table: Table) -> str:
    kind = "correct" if all(winner.best.is_checked for winner in found.winners) else "(unchecked)"
    opening = f"Of the {found.problems:,} problems, the fastest {kind} setting is"
    if found.always_good and found.wins[1:]:
        setting = named(found.always_good, table.setting_names)
        text = f"{opening} {setting}, or tied with it, in {len(found.winners):,}."
    else:
        counts = (f"{named(best, table.setting_names)} in {wins:,}" for best, wins in found.wins)
        text = f"{opening} {listing(counts, 3, '; ')}."
    if undecided := sum(bool(winner.undecided) for winner in found.winners):
        text += f" In {undecided:,}, a close rival is undecided."
    return text
