"""`scalesweep compare`: what it prints, writes and exits with, and its form for two folders."""

import sys
from dataclasses import dataclass
from pathlib import Path

from scalesweep.analysis.columns import MEASURED, OF_A_SERIES, Column, column_of_a_metric
from scalesweep.analysis.matching import (
    Comparison,
    compare,
    used_no_changed_file,
)
from scalesweep.analysis.table import SweepTable, read_tables
from scalesweep.config.errors import ConfigError
from scalesweep.core.wording import suggestion
from scalesweep.present.comparison import (
    Occasion,
    comparison_markdown,
    comparison_page,
    comparison_text,
    profiles_of,
    whence,
)
from scalesweep.store.format import StoreError
from scalesweep.store.masked import for_showing
from scalesweep.store.written import foreign_page, refuse_to_replace, write_page

_PAGE = Path("comparison.html")


def page_to_write(asked_for: Path | None) -> Path:
    if not asked_for:
        refuse_to_replace(foreign_page(_PAGE), "name the page with --html")
    return asked_for or _PAGE


@dataclass(frozen=True, kw_only=True)
class Compared:
    changes: Comparison
    occasion: Occasion
    stop_code: int = 0
    """The exit code of a run that a signal has stopped."""

    def publish(self, html: Path | None, markdown: Path | None) -> None:
        shown = self.changes, self.occasion, profiles_of(self.changes)
        print(comparison_text(*shown))
        if not (self.stop_code or any(change.old and change.new for change in self.changes)):
            raise StoreError(
                "The two have no point with the same study and parameters, threads included."
            )
        write_page(page := page_to_write(html), comparison_page(*shown))
        if markdown:  # It may be /dev/stdout, or a file that a CI service holds open.
            markdown.parent.mkdir(parents=True, exist_ok=True)
            markdown.write_text(comparison_markdown(*shown), encoding="utf-8")
        print(f"Page: {page}")

    def exit_code(self, require_verdict: bool) -> int:
        if self.stop_code:
            return self.stop_code
        if any(change.is_regression for change in self.changes):
            return 1
        if self.occasion.side_by_side and not any(change.was_timed for change in self.changes):
            raise StoreError("No point ran on either side, so nothing was compared.")
        for code, applies, reason in (
            (
                1,
                require_verdict and used_no_changed_file(self.changes),
                "--require-verdict: no changed file was used",
            ),
            (
                1,
                require_verdict and not all(each.has_verdict for each in self.changes),
                "--require-verdict: a point is inconclusive",
            ),
            (
                2,
                any(each.is_unmeasured for each in self.changes),
                "It does not pass: a point could not be measured or compared",
            ),
            (
                2,
                any(each.looks_worse for each in self.changes),
                "It does not pass: a point looks worse, and its rounds do not decide that",
            ),
        ):
            if applies:
                print(f"{reason}.", file=sys.stderr)
                return code
        return 0


def of_folders(old: Path, new: Path, margin: float, also: list[str]) -> Compared:
    sides = read_tables(old), read_tables(new)
    require_columns(also, [*sides[0], *sides[1]])
    changes = compare(*sides, margin, also)
    before, after = (
        whence(for_showing(str(at)), s) for at, s in zip((old, new), sides, strict=True)
    )
    occasion = Occasion(old=before, new=after, margin=margin)
    return Compared(changes=changes, occasion=occasion)


def require_columns(also: list[str], tables: list[SweepTable]) -> None:
    """A name with a typo would make a check that cannot fail."""
    timed = [result for table in tables for result in table.timed]
    for name in also:
        if name in OF_A_SERIES:
            raise ConfigError(f"--also {name}: that compares two points. Put it under `limits`.")
        if timed and all(not result.has(Column(name)) for result in timed):
            known = dict.fromkeys(
                [*MEASURED, *(column_of_a_metric(n, r.values) for r in timed for n in r.metrics)]
            )
            hint = "" if name in known else suggestion(name, known)
            raise ConfigError(f"--also {name}: no point has a number in that column. {hint}")
