"""The rules that are named after the sweeps, so that a dry run says what will be measured."""

import re
from collections.abc import Iterable

from scalesweep.engine.runs import RUNS
from scalesweep.engine.specs import JobSpec, sweeps_of
from scalesweep.store.format import WORK

_CALIBRATING, _BUILDING = "machine_ceilings", "stale_builds"


class RuleNames:
    def __init__(self, sweeps: Iterable[str]) -> None:
        self._words: dict[str, str] = {}
        for sweep in sweeps:
            word = re.sub(r"\W", "_", sweep, flags=re.ASCII)
            while word in self._words.values():
                word += "_"
            self._words[sweep] = word
        self.datasets = {f"dataset_{word}": sweep for sweep, word in self._words.items()}
        self.measuring = [*(f"measure_{w}" for w in self._words.values()), _CALIBRATING, _BUILDING]

    def of_the_job(self, spec: JobSpec) -> str:
        """A job for several sweeps, which share points, is named after the first."""
        if spec.only_builds:
            return _BUILDING
        sweeps = sweeps_of(spec.contests)
        return f"measure_{self._words[sweeps[0]]}" if sweeps else _CALIBRATING


def rules_with_a_spec() -> list[str]:
    """For a cluster's node, where the config is not read, since it may have changed by then."""
    return sorted({path.name.partition(".")[0] for path in WORK.glob(f"of/*/{RUNS}/*/*.*.spec")})
