"""On the path of a revision's round, it notes from where Python imports certain packages.

It runs in whichever Python the round starts, and in the timed region. So it imports nothing
that is not there already, unless the package comes from elsewhere.
"""

import os
import sys

_WATCHED = os.environ.get("SCALESWEEP_WATCHED_PACKAGES", "").split()
_OWN = os.environ.get("SCALESWEEP_OWN", "")


class _Watch:
    @classmethod
    def find_spec(cls, name: str, path: object, target: object = None) -> object:
        if name not in _WATCHED:
            return None
        for finder in sys.meta_path[sys.meta_path.index(cls) + 1 :]:  # type: ignore
            if spec := finder.find_spec(name, path, target):  # type: ignore
                if spec.has_location and not spec.origin.startswith(_OWN):  # type: ignore
                    _note(name, os.path.realpath(spec.origin))  # type: ignore
                return spec
        return None


def _note(name: str, file: str) -> None:
    import json

    with open(os.environ["SCALESWEEP_TRACE"], "a") as log:  # noqa: PTH123
        log.write(json.dumps(["package", file, name]) + "\n")


if __name__ == "sitecustomize":
    sys.path.remove(__file__.rpartition("/")[0])
    sys.meta_path.insert(0, _Watch)  # type: ignore
    _this = sys.modules.pop(__name__)
    try:
        __import__(__name__)  # That of the interpreter itself.
    except ImportError:
        sys.modules[__name__] = _this
