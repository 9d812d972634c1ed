"""An upgrade reruns points only if the method's version is raised, so that must be a decision."""

import ast

from scalesweep.model.points import METHOD_VERSION
from scalesweep.sources import PACKAGE, digest, syntax_tree

TIMING_CODE = [
    *(f"measure/{name}.py" for name in ("command_worker", "series", "timing", "turns", "waiting")),
    *("analysis/samples.py", "analysis/timelines.py", "runners/command.py", "runners/shell.py"),
    *("measure/disturbance.py", "measure/worker.py", "measure/checks/*.py"),
    *("runtimes/*.py", "runners/python.py"),
]
DECIDED = (2, "7380c1c21689")


def test_the_timing_code_changes_only_with_a_decision_about_the_version():
    files = sorted(path for pattern in TIMING_CODE for path in PACKAGE.glob(pattern))
    # Python's versions differ in the quotes that they write.
    code = [ast.unparse(syntax_tree(path)).replace('"', "'") for path in files]
    assert (METHOD_VERSION, digest(code)[:12]) == DECIDED, (
        "The timing code has changed. If stored times or errors are no longer what a round would "
        "give, raise METHOD_VERSION. Either way, put the new pair into DECIDED."
    )
