"""What the best setting's compilation costs, and when it is repaid."""

import math
from collections.abc import Iterator

from scalesweep.core.wording import counted, duration, number
from scalesweep.present.findings.base import Analysis, Basis, Finding
from scalesweep.present.findings.fastest import winners
from scalesweep.present.words import named, sentence

WORTH_MENTIONING_SECONDS = 0.05


class Compilation(Finding, kind="compile"):
    needs = Basis.RANKING

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table = analysis.table
        for winner in winners(analysis):
            best, plain, calls = winner.best, winner.plain, None
            if not best.compile_seconds >= WORTH_MENTIONING_SECONDS:
                continue
            name = named(best, table.setting_names) or "the kernel"
            text = f"{name} compiles in {duration(best.compile_seconds)}"
            extra = best.compile_seconds - plain.compile_seconds
            if extra > 0 and best.seconds < plain.seconds and table.by_time.is_faster(best, plain):
                calls = max(1, math.ceil(extra / (plain.seconds - best.seconds)))
                rival = named(plain, table.setting_names)
                text += f", repaid after {counted(calls, 'call')} against {rival}."
            else:
                text += f", the time of {number(best.compile_seconds / best.seconds)} calls."
            data = {"id": best.id, "compile_seconds": best.compile_seconds, "calls_to_repay": calls}
            yield cls(sentence(best, table.problem_names, text), data, weight=0.5)
