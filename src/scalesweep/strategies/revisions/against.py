"""The config by which `compare --against` measures a revision beside the working tree."""

from collections.abc import Sequence

from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import Config, SweepConfig
from scalesweep.core.goals import SECONDS
from scalesweep.core.terms import WORKING
from scalesweep.strategies.revisions.strategy import Revisions

_LEAST_MARGIN = 1e-3


def why_left_out(sweep: SweepConfig) -> str:
    if sweep.target.built_in_name(sweep):
        return "its study is built in"
    chooses = sweep.strategy.adapts and sweep.strategy is not Revisions
    return "it chooses its own points" if chooses else ""


def two_sided(config: Config, revision: str, margin: float, also: Sequence[str] = ()) -> Config:
    """Time comes first. The sweep's own objectives and the further columns are raced too."""
    if ".." in revision or revision == WORKING:
        raise ConfigError(f"--against {revision}: expected one commit, such as main or HEAD.")
    racing = {"rounds": "auto", "precision": max(margin, _LEAST_MARGIN), "profile": False}
    sweeps = {
        name: sweep.watching(also).model_copy(
            update={
                "revisions": [revision, WORKING],
                "predict": [],
                "minimize": [SECONDS, *sweep.minimize],
                "measure": sweep.measure.model_copy(update=racing),
            }
        )
        for name, sweep in config.sweeps.items()
        if not why_left_out(sweep)
    }
    if not sweeps:
        raise ConfigError("--against needs a plain sweep of your own study or command.")
    return config.model_copy(update={"sweeps": sweeps, "calibrate": False})
