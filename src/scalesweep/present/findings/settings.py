"""What became of a sweep's undeclared parameters."""

from collections.abc import Iterator

from scalesweep.analysis.settings import open_axes
from scalesweep.analysis.sizes import size_name
from scalesweep.core.wording import listing
from scalesweep.present.findings.base import Analysis, Basis, Finding
from scalesweep.present.findings.fastest import winners


class Undeclared(Finding, kind="settings"):
    needs, qualifies = Basis.RANKING, True

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table, study = analysis.table, analysis.table.sweep.study
        if table.sweep.explores and not winners(analysis):
            return
        if inferred := [name for name in study.undeclared if name in study.settings]:
            text = (
                f"The answers agree across {listing(inferred)}, so that is ranked as a setting. "
                f"Add {_key(inferred)} to the sweep to confirm it, or `settings: []` to rule it "
                "out."
            )
            yield cls(text, {"inferred": inferred}, weight=9)
        swept = (name for axis in open_axes(table.sweep) for name in axis if name in table.varying)
        if (left := [name for name in swept if name != size_name(table)]) and len(table.ok) > 1:
            text = (
                f"The values of {listing(left)} are not ranked, because their answers are not seen "
                f"to agree. If they are ways to run one problem, add {_key(left)} to the sweep."
            )
            yield cls(text, {"not_ranked": left}, weight=9, supported=False)


def _key(names: list[str]) -> str:
    return f"`settings: [{', '.join(names)}]`"
