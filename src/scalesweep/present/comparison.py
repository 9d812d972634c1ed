"""A comparison, for the terminal, as a page and as Markdown."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from scalesweep.analysis.change import Change, Kind
from scalesweep.analysis.columns import TIME_COLUMN
from scalesweep.analysis.decision import Decision
from scalesweep.analysis.matching import Comparison, used_no_changed_file
from scalesweep.analysis.profiles import explanations_of
from scalesweep.analysis.results import PointResult, Values, values_of
from scalesweep.analysis.table import SweepTable
from scalesweep.analysis.warnings import signs_of
from scalesweep.core.goals import ENOUGH_ROUNDS
from scalesweep.core.rounds import BY_THE_MEAN
from scalesweep.core.sweeps import Sweep, point_title
from scalesweep.core.wording import aligned, counted, gist, listing, number, remedies
from scalesweep.present.cells import PageTable, TableCell, cell
from scalesweep.present.changes import (
    in_full,
    new_over_old,
    notes_on,
    tally,
    tone_of,
    verdict_on,
    worst_first,
)
from scalesweep.present.flames import ProfileView, view_of
from scalesweep.present.hotspots import opening, reasons
from scalesweep.present.markup import for_markdown, markdown_table, markdown_with_code, render
from scalesweep.present.method import method_of_a_comparison
from scalesweep.present.reasons import disagreement, sign_in_words
from scalesweep.present.sections import provenance
from scalesweep.present.words import times_alone
from scalesweep.stats.samples import PAUSE_SHARE

HEADINGS = ["point", "verdict", "old", "new", "new / old", "interval", "notes"]

MOST_MARKDOWN_ROWS = 200
"""A comment on a pull request holds about 65,000 characters."""
MOST_UNCHANGED_ROWS = 25
"""On a terminal. More would push the changes off the screen."""
MOST_EXPLAINED = 10
Rows = list[list[str]]

BUSY_MACHINE = "The machine stayed busy with other work, which may hide a verdict or fake one."

ONLY_ONE_ROUND = "One round cannot show how processes differ: set measure.rounds to 5 in both runs."

TOO_WIDE = "The interval is too wide to tell: raise measure.rounds in both runs."

STILL_NOISY = "Times scatter too much between rounds for some verdicts. A wider --margin helps."

ONCE = "With measure.once there is one round, which shows only a factor of more than 3."

NO_BASE = "Where the old side did not run, nothing was compared. --require-verdict fails on that."

SAME_CODE = (
    "A ratio of exactly 1 with no interval means the same code on both sides, measured once."
)

EARLY_TIE = "A benchmark whose first two rounds both lie within half the margin gets no interval."

FIRST_LOOK = "A first look decides only large changes. Run it again without --quick."

NOT_STARTED = (
    "The old revision cannot run the working tree's suite there. Import new names inside the "
    "benchmarks that use them, and give a new name to a benchmark that needs new code."
)

NOTHING_CHANGED = (
    "No changed file was used: both sides ran the same code, so this says nothing about the change."
)


def title_among(sweeps: Collection[Sweep], sweep: Sweep, values: Values) -> str:
    """The name of a suite that is the only sweep would say nothing."""
    is_alone = sweep.benchmarks and all(other.name == sweep.name for other in sweeps)
    return point_title("" if is_alone else sweep.name, values, sweep.study.added)


def title_of(change: Change, sweep: Sweep, others: Collection[Sweep] = ()) -> str:
    """In a pair of revisions, the last axis is theirs."""
    values = values_of(change.result, sweep.swept if change.is_apart else sweep.swept[:-1])
    return title_among(others, sweep, values)


def change_grid(changes: Comparison) -> PageTable:
    """What is wrong comes first, and then what is slower."""
    rows, sweeps = [], {sweep.name: sweep for sweep in changes.values()}.values()
    for change in worst_first(changes):
        column, ratio = (
            change.main.column if change.main else TIME_COLUMN,
            new_over_old(change.main),
        )
        values = [column.of(side) if side else math.nan for side in (change.old, change.new)]
        has_interval = ratio is not None and ratio.has_interval
        rows.append(
            [
                TableCell(title_of(change, changes[change], sweeps)),
                TableCell(verdict_on(change), tone=tone_of(change).replace("good", "")),
                *(
                    cell(v, "s") if column.is_time else TableCell(in_full(column, v), v)
                    for v in values
                ),
                cell(
                    1
                    if change.runs_the_same_code and not change.is_unreached
                    else ratio and ratio.value
                ),
                TableCell(
                    f"{number(ratio.low)} to {number(ratio.high)}" if ratio and has_interval else ""
                ),
                TableCell(" ".join([*notes_on(change), *_of_its_time(change)])),
            ]
        )
    return PageTable(HEADINGS, rows, parameters=HEADINGS[:1], aliases={"new": "time"})


def _of_its_time(change: Change) -> Iterator[str]:
    main, ratio, new = change.main, change.ratio, change.result
    if not (main and ratio and main.column.is_time):
        return
    if not ratio.has_interval and main.outcome != "same":
        yield f"It is {times_alone(ratio)}."
    yield from filter(None, [disagreement(ratio)])
    is_skewed = abs(new.times.seconds / new.median_seconds - 1) > PAUSE_SHARE
    for sign in signs_of(new, Decision([[new]], new.rules)):
        if is_skewed or sign.flag not in BY_THE_MEAN:
            yield f"Warning: {sign_in_words(sign, new)}"


def remarks_on(change: Change) -> Iterator[str]:
    """Notes that many points may share, and that are given once."""
    old, new, ratio = change.old, change.new, change.ratio
    if not (old and new):
        return
    for side in (old, new):
        if not (side.rounds or side.message.partition("\n")[0] in gist(side.message)):
            yield side.message.partition("\n")[0]  # The table has cut it short.
        yield from remedies(side.message)
    before, after = old.point.parameters, new.point.parameters
    for name in sorted(before.keys() & after.keys()) if change.is_apart else ():
        if repr(before[name]) != repr(after[name]):
            yield f"The default of {name} was {before[name]}, and is {after[name]}."
    if new.is_timed and not old.is_timed:
        yield NOT_STARTED if change.lacks_its_base else NO_BASE
    if change.runs_the_same_code and not change.is_unreached:
        yield SAME_CODE
    if not (change.main and ratio and change.main.column.is_time):
        return
    if change.main.outcome == "same" and not ratio.has_interval:
        yield EARLY_TIE
    if change.main.outcome == "inconclusive" and change.is_apart:
        yield ONLY_ONE_ROUND if ratio.rounds == 1 else TOO_WIDE
    elif change.main.outcome == "inconclusive" and new.rules.rounds == 1:
        yield FIRST_LOOK if new.rules.is_quick else ONCE
    elif change.main.outcome == "inconclusive" and ratio.rounds >= ENOUGH_ROUNDS:
        yield STILL_NOISY
    if change.is_apart and (was := _machines(old)) != (now := _machines(new)):
        yield f"The machines differ. Old: {was}. New: {now}."


def _machines(result: PointResult) -> str:
    names = {
        f"{r.machine.hardware} ({r.identity.machine}, {r.machine.host})" for r in result.rounds
    }
    return listing(sorted(names), 2, " and ")


def _remarks(changes: Comparison) -> list[str]:
    remarks = list(dict.fromkeys(remark for change in changes for remark in remarks_on(change)))
    if count := sum(change.is_unreached for change in changes):
        untimed = counted(count, "benchmark")
        remarks.append(f"The change cannot reach {untimed}, which only --all would time.")
    return remarks


@dataclass(frozen=True, kw_only=True)
class Occasion:
    """What was compared, when and where."""

    old: str = ""
    new: str = ""
    margin: float = 0.1
    side_by_side: bool = False
    measured: str = ""
    """A sentence with the date and the machine."""
    suites_changes: Sequence[str] = ()
    """The changed files that count as the suite's."""
    unfinished: int = 0
    """The points that a stop has left without any round."""
    was_stopped: bool = False

    @property
    def sentences(self) -> str:
        taken = f"Both ran the working tree's {listing(self.suites_changes, 4)}."
        parts = [
            f"From {self.old} to {self.new}.",
            taken * bool(self.suites_changes),
            self.measured,
        ]
        return " ".join(filter(None, parts))


def whence(folder: str, tables: Sequence[SweepTable]) -> str:
    """A results folder, with the commit, the days and the hardware of its rounds."""
    rounds = [each for table in tables for result in table.results for each in result.rounds]
    commits = {f"{r.commit[:10]}{' with edits' * bool(r.dirty)}" for r in rounds if r.commit}
    hardware = listing(sorted({each.machine.hardware for each in rounds} - {""}), 2, " and ")
    days = provenance(list(tables)).days
    facts = [
        f"commit {listing(sorted(commits), 3, ' and ')}" * bool(commits),
        days and f"measured {days}",
        hardware and f"on {hardware}",
    ]
    return f"{folder} ({said})" if (said := ", ".join(filter(None, facts))) else folder


def _headline(changes: Comparison, occasion: Occasion) -> str:
    sides = (side for each in changes if each.ratio for side in (each.old, each.new) if side)
    was_busy = any(s.times.is_busy for s in sides) or any(e.ratio and e.ratio.busy for e in changes)
    is_whole = not any(change.is_unmeasured for change in changes)
    opening = [NOTHING_CHANGED] * (is_whole and used_no_changed_file(changes))
    if occasion.was_stopped:
        rest = f", with {counted(occasion.unfinished, 'point')} not begun" * bool(
            occasion.unfinished
        )
        opening = [f"Stopped early{rest}. The same command goes on from here."]
    moved = Counter(
        f"{'worse' if each.is_worse else 'better'} in {each.column.name}"
        for change in changes
        for each in change.movements
        if each.is_clear and not each.counts
    )
    counts = "; ".join([tally(changes), *(f"{count:,} {words}" for words, count in moved.items())])
    return " ".join([*opening, *[f"{counts}."] * bool(counts), *[BUSY_MACHINE] * was_busy])


def profiles_of(changes: Comparison) -> list[ProfileView]:
    """Of the worst changes that their profiles explain."""
    views, sweeps = list[ProfileView](), {sweep.name: sweep for sweep in changes.values()}.values()
    for each in explanations_of(change for change in changes if changes[change].profile):
        if each.change and (why := reasons(each)) and len(views) < MOST_EXPLAINED:
            sides = ["new", "old"] if each.gap.slow is each.change.new else ["old", "new"]
            title = title_of(each.change, changes[each.change], sweeps)
            text = f"{title}: {opening(each, *(f'the {side} code' for side in sides))} {why}"
            views.append(view_of(each, text, sides))
    return views


def comparison_page(
    changes: Comparison, occasion: Occasion, profiles: Sequence[ProfileView] = ()
) -> str:
    return render(
        "comparison.html",
        occasion=occasion,
        grid=change_grid(changes),
        tally=_headline(changes, occasion),
        remarks=_remarks(changes),
        profiles=profiles,
        method=method_of_a_comparison(changes, occasion.margin, occasion.side_by_side),
    )


def _changed_and_not(changes: Comparison) -> tuple[Rows, Rows]:
    changed, unchanged = Rows(), Rows()
    for change, row in zip(worst_first(changes), change_grid(changes).rows, strict=True):
        (unchanged if change.kind is Kind.SAME else changed).append([entry.text for entry in row])
    return changed, unchanged


def comparison_text(
    changes: Comparison, occasion: Occasion, profiles: Sequence[ProfileView] = ()
) -> str:
    rows, unchanged = _changed_and_not(changes)
    remarks = _remarks(changes)
    if len(unchanged) > MOST_UNCHANGED_ROWS:
        remarks.insert(0, f"The page lists the {len(unchanged):,} that are the same.")
    else:
        rows += unchanged
    remarks += [occasion.sentences] * occasion.side_by_side
    table = aligned([HEADINGS, *rows]) if rows else ""
    why = "\n".join(view.sentence for view in profiles)
    return "\n\n".join(filter(None, [_headline(changes, occasion), table, why, "\n".join(remarks)]))


def comparison_markdown(
    changes: Comparison, occasion: Occasion, profiles: Sequence[ProfileView] = ()
) -> str:
    changed, unchanged = _changed_and_not(changes)
    margin = f"Times within {occasion.margin:.0%} count as the same."
    paragraphs = [
        f"### scalesweep: {_headline(changes, occasion)}",
        for_markdown(f"{occasion.sentences} {margin}"),
        *([markdown_table(HEADINGS, changed[:MOST_MARKDOWN_ROWS])] if changed else []),
        *(markdown_with_code(view.sentence) for view in profiles),
        *map(for_markdown, _remarks(changes)),
    ]
    if folded := unchanged[: max(0, MOST_MARKDOWN_ROWS - len(changed))]:
        opening = f"<details><summary>{len(unchanged):,} unchanged</summary>"
        paragraphs += [opening, markdown_table(HEADINGS, folded), "</details>"]
    if (left_out := len(changes) - MOST_MARKDOWN_ROWS) > 0:
        paragraphs.append(f"The page has {left_out:,} more points.")
    return "\n\n".join(paragraphs) + "\n"
