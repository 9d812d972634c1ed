"""An upgrade reruns points only if the method's version is raised, so that must be a decision."""

import ast

from scalesweep.identity.sources import PACKAGE, syntax_tree
from scalesweep.model.points import METHOD_VERSION
from scalesweep.store.digests import digest

TIMING_CODE = [
    *(f"engine/heats/{name}.py" for name in ("disturbance", "series", "turns")),
    *(f"worker/function/{name}.py" for name in ("arguments", "round", "timing", "waiting")),
    *("stats/samples.py", "stats/timelines.py", "worker/command/*.py"),
    *("worker/function/checks/*.py", "worker/function/runtimes/*.py"),
]
DECIDED = (3, "692cbf8cfadd")


def test_the_timing_code_changes_only_with_a_decision_about_the_version():
    files = sorted(path for pattern in TIMING_CODE for path in PACKAGE.glob(pattern))
    # Python's versions differ in the quotes that they write.
    code = [ast.unparse(syntax_tree(path)).replace('"', "'") for path in files]
    assert (METHOD_VERSION, digest(code)[:12]) == DECIDED, (
        "The timing code has changed. If stored times or errors are no longer what a round would "
        "give, raise METHOD_VERSION. Either way, put the new pair into DECIDED."
    )
