"""Strong and weak scaling as tables for a paper or a proposal."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from scalesweep.analysis.columns import CORES, TIME_COLUMN, Column
from scalesweep.analysis.forecast import Prediction, predictions
from scalesweep.analysis.results import PointResult, values_of
from scalesweep.analysis.table import SweepTable
from scalesweep.core.points import Parameters
from scalesweep.core.wording import label, number
from scalesweep.present.files import csv_text
from scalesweep.present.findings.forecasts import with_interval
from scalesweep.present.markup import latex_table, markdown_table
from scalesweep.present.words import basis, percent, roughly
from scalesweep.stats.forecasts.forecaster import Estimate
from scalesweep.stats.forecasts.outlook import Outlook
from scalesweep.stats.ratios import Ratio

_MEASURES = {
    "seconds": "time",
    "speedup": "speed-up",
    "efficiency": "efficiency",
    "core_hours": "core-hours",
}


@dataclass(frozen=True)
class _Measured:
    result: PointResult
    count: int
    speedup: Ratio | None = None
    efficiency: Ratio | None = None
    basis = "measured"

    def parameter(self, name: str) -> object:
        return self.result[name]

    @property
    def core_hours(self) -> float:
        return self.result.cores * self.result.seconds / 3600

    def shown(self, asked: list[Column]) -> list[str]:
        gain, share, ratios = self.speedup, self.efficiency, ["", ""]
        if gain and share and not gain.has_interval:
            ratios = [f"about {roughly(gain.value)}, {basis(gain)}", f"about {share.value:.0%}"]
        elif gain and share and gain.low != gain.high:
            interval = f"({number(gain.low)} to {number(gain.high)})"
            ratios = [f"{number(gain.value)} {interval}", percent(share)]
        elif gain and share:
            ratios = [number(gain.value), f"{share.value:.0%}"]
        values = [*(each.of(self.result) for each in asked), self.result.seconds]
        return [*map(number, values), *ratios, number(self.core_hours)]

    def values(self, asked: list[Column]) -> list[float | None]:
        row = [self.result.seconds, *(self.result.interval() or (None, None))]
        for ratio in (self.speedup, self.efficiency):
            row += [ratio.value, ratio.low, ratio.high] if ratio else [None] * 3
        return [*row, self.core_hours, *(each.of(self.result) for each in asked)]


@dataclass(frozen=True)
class _Forecast:
    parameters: Parameters
    count: int
    seconds: Estimate
    speedup: float = math.nan
    efficiency: float = math.nan
    basis = "forecast"

    def parameter(self, name: str) -> object:
        return label(self.parameters.get(name, ""))

    def key(self, table: SweepTable) -> str:
        counted = (table.roles.threads, table.roles.ranks)
        return repr([self.count, *map(self.parameter, table.others(*filter(None, counted)))])

    @property
    def core_hours(self) -> Estimate:
        return self.seconds.times(self.count / 3600)

    def shown(self, asked: list[Column]) -> list[str]:
        ratios = [f"about {roughly(self.speedup)}", f"about {self.efficiency:.0%}"]
        return [
            *[""] * len(asked),
            with_interval(self.seconds, ""),
            *(ratios if self.speedup > 0 else ["", ""]),
            with_interval(self.core_hours, ""),
        ]

    def values(self, asked: list[Column]) -> list[float | None]:
        ratios = [self.speedup, None, None, self.efficiency, None, None]
        return [*self.seconds, *ratios, self.core_hours.value, *[None] * len(asked)]


_Line = _Measured | _Forecast


@dataclass(frozen=True)
class ScalingTable:
    kind: str
    headings: list[str]
    rows: list[list[str]]
    csv: str

    @property
    def title(self) -> str:
        return "the forecast" if self.kind == "forecast" else f"{self.kind} scaling"

    def files(self) -> dict[str, str]:
        return {
            "csv": self.csv,
            "md": markdown_table(self.headings, self.rows) + "\n",
            "tex": latex_table(self.headings, self.rows) + "\n",
        }


def scaling_tables(table: SweepTable, labels: Mapping[str, str]) -> Iterator[ScalingTable]:
    asked = [each for each in table.objectives if each.name not in (*_MEASURES, CORES)]
    for (kind, unit), lines in _lines_by_kind(table).items():
        # A lone count of ranks or threads would only repeat the cores.
        names = [
            name
            for name in table.varying
            if any(line.parameter(name) not in (line.count, "") for line in lines)
        ]
        headings = [labels.get(name, name) for name in (*names, unit)]
        for each in [*asked, TIME_COLUMN]:
            headings.append(labels.get(each.name, each.noun) + (each.unit and f" ({each.unit})"))
        headings += [labels.get(name, usual) for name, usual in list(_MEASURES.items())[1:]]
        is_marked = any(isinstance(line, _Forecast) for line in lines)
        rows = [
            [*(str(line.parameter(n)) for n in names), str(line.count), *line.shown(asked)]
            + [line.basis] * is_marked
            for line in lines
        ]
        name, csv = kind if unit == CORES else f"{kind}-gpu", _csv(lines, names, unit, asked)
        columns = zip(headings + ["basis"] * is_marked, *rows, strict=True)
        headings, *rows = map(list, zip(*(each for each in columns if any(each[1:])), strict=True))
        yield ScalingTable(name, headings, rows, csv)


def _lines_by_kind(table: SweepTable) -> dict[tuple[str, str], list[_Line]]:
    """Forecasts end the table that they continue. Otherwise they get one of their own."""
    kinds: dict[tuple[str, str], list[_Line]] = {}
    places = {result: place for place, result in enumerate(table.results)}
    in_order = sorted(table.series, key=lambda series: places.get(series.line[0], 0))
    for series in () if table.sweep.explores else in_order:
        key = "weak" if series.power else "strong", "GPUs" if series.resource.is_of_gpus else CORES
        steps = zip(series.line, series.counts, series.gains, strict=True)
        kinds.setdefault(key, []).extend(
            _Measured(r, n, g.speedup, g.efficiency) for r, n, g in steps
        )
    for prediction in predictions(table):
        if isinstance(outlook := prediction.outlook, Outlook):
            key = "weak" if outlook.time.is_weak else "strong", CORES
            if not outlook.time.cores or key not in kinds:
                lines = kinds.setdefault(key := ("forecast", CORES), [])
                listed = {line.result.point.id for line in lines if isinstance(line, _Measured)}
                lines += [
                    _Measured(r, r.cores) for r in prediction.results if r.point.id not in listed
                ]
            shown = {line.key(table) for line in kinds[key] if isinstance(line, _Forecast)}
            kinds[key] += [
                f for f in _forecasts(prediction, outlook, table) if f.key(table) not in shown
            ]
    return kinds


def _forecasts(prediction: Prediction, outlook: Outlook, table: SweepTable) -> Iterator[_Forecast]:
    """The target, after the doublings of the cores that lead to it."""
    if not outlook.by_cores:
        held = values_of(prediction.results[-1], table.varying)
        yield _Forecast(held | prediction.asked, round(prediction.cores), outlook.seconds)
        return
    fewest, most = min(outlook.by_cores), max(result.cores for result in prediction.results)
    on_the_way = [] if outlook.time.is_weak else [c for c in outlook.by_cores if most < c]
    counted = (table.roles.threads, table.roles.ranks)
    for count in [*(each for each in on_the_way if each < prediction.cores), prediction.cores]:
        given = {
            n: v
            for n, v in prediction.asked.items()
            if n not in counted or count == prediction.cores
        }
        share, seconds = (
            outlook.efficiency(count),
            outlook.time.at({**outlook.target, CORES: count}),
        )
        yield _Forecast(given, round(count), seconds, share * count / fewest, share)


def _csv(lines: list[_Line], names: Sequence[str], unit: str, asked: list[Column]) -> str:
    ends = ("", "_low", "_high")
    measures = [name + end for name in ("seconds", "speedup", "efficiency") for end in ends]
    rows: list[list[object]] = [
        [*names, unit.lower(), *measures, "core_hours", *(each.name for each in asked)],
        *([*map(line.parameter, names), line.count, *line.values(asked)] for line in lines),
    ]
    if any(isinstance(line, _Forecast) for line in lines):
        for row, basis_of_it in zip(rows, ["basis", *(line.basis for line in lines)], strict=True):
            row.append(basis_of_it)
    return csv_text(rows)
