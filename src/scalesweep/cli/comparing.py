"""`scalesweep compare`: of two folders, or of a revision and the working tree."""

import os
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import yaml

from scalesweep.analysis.columns import MEASURED, OF_A_SERIES, Column, column_of_a_metric
from scalesweep.analysis.matching import (
    Comparison,
    compare,
    compare_revisions,
    used_no_changed_file,
)
from scalesweep.analysis.table import SweepTable, build_tables, read_tables
from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import Config, validate
from scalesweep.config.loading import config_from
from scalesweep.config.reading import DEFAULT_CONFIG
from scalesweep.core.wording import suggestion
from scalesweep.engine.heats.processes import end_on_signals
from scalesweep.engine.runs import Run
from scalesweep.present.comparison import comparison_markdown, comparison_page, comparison_text
from scalesweep.store.format import StoreError
from scalesweep.store.index import StoreIndex
from scalesweep.store.locking import mark_as_live
from scalesweep.store.masked import for_showing
from scalesweep.store.measured import as_measured, with_later_points
from scalesweep.store.written import foreign_page, refuse_to_replace, write_page
from scalesweep.strategies.revisions.against import two_sided, why_left_out
from scalesweep.targets.suite.assumed import assumed_config

_PAGE = Path("comparison.html")


def page_to_write(asked_for: Path | None) -> Path:
    if not asked_for:
        refuse_to_replace(foreign_page(_PAGE), "name the page with --html")
    return asked_for or _PAGE


@dataclass(frozen=True, kw_only=True)
class Compared:
    old: str
    new: str
    changes: Comparison
    margin: float
    side_by_side: bool = False

    def publish(self, html: Path | None, markdown: Path | None) -> None:
        print(comparison_text(self.changes))
        if not any(change.old and change.new for change in self.changes):
            raise StoreError(
                "The two have no point with the same study and parameters, threads included."
            )
        sides = self.old, self.new, self.changes, self.margin
        write_page(page := page_to_write(html), comparison_page(*sides, self.side_by_side))
        if markdown:  # It may be /dev/stdout, or a file that a CI service holds open.
            markdown.parent.mkdir(parents=True, exist_ok=True)
            markdown.write_text(comparison_markdown(*sides), encoding="utf-8")
        print(f"Page: {page}")

    def exit_code(self, require_verdict: bool) -> int:
        if any(change.is_regression for change in self.changes):
            return 1
        if self.side_by_side and not any(change.was_timed for change in self.changes):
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
    _require_columns(also, [*sides[0], *sides[1]])
    changes = compare(*sides, margin, also)
    return Compared(
        old=for_showing(str(old)), new=for_showing(str(new)), changes=changes, margin=margin
    )


def _require_columns(also: list[str], tables: list[SweepTable]) -> None:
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


def config_or_assumed(files: list[Path] | None) -> Config:
    if files or DEFAULT_CONFIG.exists():
        return config_from(files, Path())
    if (assumed := assumed_config()) is None:
        raise ConfigError(
            f"There is no {DEFAULT_CONFIG}, and no suite of asv or pytest-benchmark below this "
            "folder. Name the config with --configfile."
        )
    text = textwrap.indent(
        yaml.safe_dump(assumed, default_flow_style=None, sort_keys=False), "    "
    )
    print(
        f"Going by this config. To change it, save it as {DEFAULT_CONFIG}.\n\n{text}",
        file=sys.stderr,
    )
    return validate(assumed)


def against(revision: str, config: Config, cores: int, margin: float, also: list[str]) -> Compared:
    """It adds stores, and leaves the tables and the report as they are."""
    for name, sweep in config.sweeps.items():
        if reason := why_left_out(sweep):
            print(f"The sweep '{name}' is left out, since {reason}.", file=sys.stderr)
    _require_columns(also, [])
    end_on_signals()
    with os.fdopen(mark_as_live()):
        run = Run.once_built(two_sided(config, revision, margin, also), cores)
        unstored, stores = run.measure(), StoreIndex(run.results)
    explored = with_later_points(run.manifest, run.folder.name, stores, unstored)
    tables = build_tables(as_measured(explored, stores, unstored), run.results)
    _require_columns(also, tables)
    changes = compare_revisions(tables)
    new = "the working tree"
    return Compared(old=revision, new=new, changes=changes, margin=margin, side_by_side=True)
