"""A call that returns long before its work ends."""

from collections.abc import Iterator

from scalesweep.core.wording import duration
from scalesweep.present.findings.base import Analysis, Finding
from scalesweep.present.words import sentence


class EarlyReturn(Finding, kind="early_return"):
    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table = analysis.table
        early = [r for r in table.ok if 0 < r.return_seconds < min(r.seconds, r.median_seconds) / 2]
        if ratios := {result: result.seconds / result.return_seconds for result in early}:
            result = max(early, key=lambda result: ratios[result])
            text = (
                f"the call returns after {duration(result.return_seconds)}, but its work ends "
                f"after {duration(result.seconds)}. A clock that did not wait would miss that."
            )
            data = {"id": result.id, "ratio": ratios[result]}
            yield cls(sentence(result, table.varying, text), data, weight=0.8)
