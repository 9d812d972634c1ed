"""What the profiles show."""

from scalesweep.findings.hotspots import Hotspots, NoProfile
from scalesweep.report.phrases.statement import Statement, named, sentence, word
from scalesweep.tables.table import SweepTable
from scalesweep.wording import duration, listing


def _roughly(seconds: float) -> str:
    return "about " + duration(float(f"{seconds:.2g}")) if seconds else "nothing"


@word.register
def _hotspots(found: Hotspots, table: SweepTable) -> Statement:
    best, *plain = found.profiles
    functions = found.functions.items()
    if not functions:
        text = "in the profile, no single function stands out."
    elif plain:
        before, after = (named(result, table.setting_names) for result in (*plain, best))
        parts = (
            f"{name}, from {_roughly(slow)} to {_roughly(fast)}" for name, (fast, slow) in functions
        )
        changes = "; ".join(parts)
        text = f"from {before} to {after}, the profile changes most in {changes}."
    else:
        parts = (f"{name} ({seconds / best.seconds:.0%})" for name, (seconds,) in functions)
        whose = named(best, table.setting_names)
        text = f"the profile{f' of {whose}' if whose else ''} puts the time in {listing(parts)}."
    data = {"ids": [result.id for result in found.profiles], "functions": found.functions}
    return Statement("profile", sentence(best, table.problem_names, text), data)


@word.register
def _no_profile(found: NoProfile, table: SweepTable) -> Statement:
    again = f" Delete {found.path} to try again." if found.path else ""
    return Statement("profile", f"There is no profile: {found.reason}{again}", supported=False)
