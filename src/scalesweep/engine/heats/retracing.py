"""When a traced round is only good for its trace, and must be run again without."""

import errno
import os

from scalesweep.core.report import Status
from scalesweep.core.rounds import Measurement
from scalesweep.engine.heats.rival import Rival
from scalesweep.identity.places import is_below
from scalesweep.identity.traces import read_trace
from scalesweep.worker.protocol import LONG_RUN
from scalesweep.worker.tracing.log import SETUID, seconds_lost_in

SLOWED = "slowed by tracing"
_TOLERATED_ONCE, _TOLD_ONCE, _TOLD_SECONDS = 0.01, 0.02, 0.005
_SHARE_OF_A_TIMEOUT = 0.1


def is_to_be_timed_again(rival: Rival, found: Measurement) -> bool:
    """Under `once` a long run is not, nor one that has left a file, which the next would find."""
    if found.status != Status.OK or not rival.is_slowed:
        return False
    if not rival.case.identity.once:
        return True
    if rival.slowed_share <= _TOLERATED_ONCE or rival.series.wall_seconds >= LONG_RUN:
        return False
    ours = str(rival.scratch.parent)
    written = (path for path in read_trace(rival.scratch).written if not is_below(path, ours))
    return not any(map(os.path.isfile, written))


def warnings_of_a_kept_round(rival: Rival) -> dict[str, str]:
    share = rival.slowed_share
    if share < _TOLD_ONCE or share * rival.series.wall_seconds < _TOLD_SECONDS:
        return {}
    words = f"About {min(share, 1):.0%} of its one run went on tracing the files that it uses."
    return {SLOWED: f"{words} Without `once`, no timed run is traced."}


def why_it_may_pass_untraced(rival: Rival, found: Measurement) -> str:
    """Nothing, unless tracing could have made it fail."""
    if found.status == Status.OK:
        return ""
    if (reason := read_trace(rival.scratch).unseen).endswith(SETUID):
        return reason
    if found.status == Status.TIMEOUT:
        is_slowed = seconds_lost_in(rival.scratch) > _SHARE_OF_A_TIMEOUT * rival.wall_seconds
        return "it ran out of time while it was traced" if is_slowed else ""
    was_interrupted = os.strerror(errno.EINTR) in rival.log + found.message
    return "its signals interrupt traced calls" if was_interrupted else ""
