"""Where the wall time of a run from nothing goes, by stage and by sweep.

    envs/run python benchmarks/stages.py [config/full.yaml]

The run is that of `scalesweep.run`, so it lacks Snakemake's own start.
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pandas as pd

import scalesweep
from scalesweep.engine.heats import heat
from scalesweep.engine.heats.rival import Rival
from scalesweep.engine.job import Job
from scalesweep.engine.runs import Run
from scalesweep.pipeline import local

TOUR = Path(__file__).parents[1] / "config/config.yaml"
TURNS, HEAD_STARTS = "turns", "head starts, side by side"


class Stopwatch:
    """Each second counts once, for the innermost stage."""

    def __init__(self) -> None:
        self.seconds = Counter[tuple[str, str]]()
        self._stages, self._since = [("the rest", "")], time.perf_counter()

    def count(self) -> None:
        now = time.perf_counter()
        self.seconds[self._stages[-1]] += now - self._since
        self._since = now

    def around(self, owner: Any, name: str, stage_of: Callable[..., tuple[str, str]]) -> Any:
        function = getattr(owner, name)

        def timed(*arguments: Any, **named: Any) -> Any:
            self.count()
            is_whole = self._stages[-1][0] in (TURNS, HEAD_STARTS)
            self._stages.append(self._stages[-1] if is_whole else stage_of(*arguments))
            try:
                return function(*arguments, **named)
            finally:
                self.count()
                self._stages.pop()

        return patch.object(owner, name, timed)


def of_a_rival(stage: str | None) -> Callable[..., tuple[str, str]]:
    """Without a stage, it is the worker's own phase."""

    def stage_of(rival: Rival, *_: Any) -> tuple[str, str]:
        phase = "first call and warm-up" if rival._phase == "timing" else rival._phase
        return stage or phase, rival.case.title.split()[0]

    return stage_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", nargs="?", type=Path, default=TOUR)
    config, watch = parser.parse_args().config.absolute(), Stopwatch()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as patches:
        for owner, name, stage_of in [
            (Run, "once_built", lambda *_: ("planning", "")),
            (Job, "run", lambda *_: ("supervising", "")),
            (Rival, "_receive", of_a_rival(None)),
            (heat, "run_ahead", lambda *_: (HEAD_STARTS, "")),
            (Rival, "take_turn", of_a_rival(TURNS)),
            (local, "write_tables", lambda *_: ("tables", "")),
            (local, "write_the_report", lambda *_: ("report", "")),
        ]:
            patches.enter_context(watch.around(owner, name, stage_of))
        rounds = scalesweep.run(config, folder)["measured_rounds"].sum()
    watch.count()
    table = pd.Series(watch.seconds).unstack(fill_value=0)
    total = table.sum(axis=1).sort_values(ascending=False)
    table = table.drop(columns="").assign(all=total, percent=100 * total / total.sum())
    print(table.loc[total.index].round(1).to_string())
    print(f"{rounds} rounds in {total.sum():.0f} s, {total[TURNS] / total.sum():.0%} in turns")


if __name__ == "__main__":
    main()
