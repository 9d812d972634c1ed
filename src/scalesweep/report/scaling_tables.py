"""Strong and weak scaling as tables for a paper or a proposal."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from scalesweep.findings.phrases import basis, percent, roughly
from scalesweep.report.quoting import latex_table, markdown_table
from scalesweep.stats.ratios import Ratio
from scalesweep.tables.export import csv_text
from scalesweep.tables.results import PointResult
from scalesweep.tables.scaling import ScalingSeries, strong_scaling, weak_scaling
from scalesweep.tables.table import SweepTable
from scalesweep.wording import number

_MEASURES = {
    "seconds": "time",
    "speedup": "speed-up",
    "efficiency": "efficiency",
    "core_hours": "core-hours",
}


@dataclass(frozen=True)
class _Line:
    result: PointResult
    count: int
    speedup: Ratio
    efficiency: Ratio

    @property
    def core_hours(self) -> float:
        return self.result.cores * self.result.seconds / 3600


@dataclass(frozen=True)
class ScalingTable:
    kind: str
    headings: list[str]
    rows: list[list[str]]
    csv: str

    def files(self) -> dict[str, str]:
        return {
            "csv": self.csv,
            "md": markdown_table(self.headings, self.rows) + "\n",
            "tex": latex_table(self.headings, self.rows) + "\n",
        }


def scaling_tables(table: SweepTable, labels: Mapping[str, str]) -> Iterator[ScalingTable]:
    if table.sweep.explores:
        return
    kinds: dict[tuple[str, str], list[_Line]] = {}
    for found in (*strong_scaling(table), *weak_scaling(table)):
        kind, unit = "weak" if found.power else "strong", "GPUs" if found.noun == "GPU" else "cores"
        kinds.setdefault((kind, unit), []).extend(_lines(found))
    for (kind, unit), lines in kinds.items():
        # A lone count of ranks or threads would only repeat the cores.
        names = [n for n in table.varying if any(e.result[n] != e.count for e in lines)]
        headings = [labels.get(name, name) for name in (*names, unit)]
        headings += [labels.get(name, usual) for name, usual in _MEASURES.items()]
        headings[len(names) + 1] += " (s)"
        rows = [[*(str(line.result[n]) for n in names), *_shown(line)] for line in lines]
        name = kind if unit == "cores" else f"{kind}-gpu"
        yield ScalingTable(name, headings, rows, _csv(lines, names, unit.lower()))


def _lines(found: ScalingSeries) -> Iterator[_Line]:
    for result, count, ratio in zip(found.results, found.counts, found.ratios, strict=True):
        growth = count / found.counts[0]
        if found.power:
            yield _Line(result, count, ratio.times(growth), ratio)
        else:
            yield _Line(result, count, ratio, ratio.times(1 / growth))


def _shown(line: _Line) -> list[str]:
    gain, share = line.speedup, line.efficiency
    speedup, efficiency = number(gain.value), f"{share.value:.0%}"
    if not gain.has_interval:
        speedup, efficiency = f"about {roughly(gain.value)}, {basis(gain)}", f"about {efficiency}"
    elif gain.low != gain.high:
        speedup += f" ({number(gain.low)} to {number(gain.high)})"
        efficiency = percent(share)
    times = number(line.result.seconds)
    return [str(line.count), times, speedup, efficiency, number(line.core_hours)]


def _csv(lines: list[_Line], names: Sequence[str], unit: str) -> str:
    ends = ("", "_low", "_high")
    measures = [name + end for name in ("seconds", "speedup", "efficiency") for end in ends]
    rows: list[list[object]] = [[*names, unit, *measures, "core_hours"]]
    for line in lines:
        result = line.result
        row = [*(result[name] for name in names), line.count]
        row += [result.seconds, *(result.interval or (None, None))]
        for ratio in (line.speedup, line.efficiency):
            row += [ratio.value, ratio.low, ratio.high]
        rows.append([*row, line.core_hours])
    return csv_text(rows)
