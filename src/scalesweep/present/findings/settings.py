"""The line of config that would declare a sweep's other parameters."""

from collections.abc import Iterator

from scalesweep.core.wording import listing
from scalesweep.present.findings.base import Analysis, Basis, Finding


class Undeclared(Finding, kind="settings"):
    needs, qualifies = Basis.RANKING, True

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table = analysis.table
        if (names := [n for n in table.sweep.undeclared if n in table.problem_names]) and table.ok:
            line = f"`settings: [{', '.join(names)}]`"
            text = (
                f"The values of {listing(names)} are separate problems. To rank them, add {line}."
            )
            yield cls(text, {"not_ranked": names}, weight=9, supported=False)
