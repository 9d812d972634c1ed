"""Starts a module's `main` in any Python: start.py MODULE ARGUMENT...

The package is loaded from beside this file. So it need not be installed in that interpreter, and
nothing that is installed beside it gets onto the path.
"""

import sys

if sys.path[0] == __file__.rpartition("/")[0]:  # This folder's modules must hide no others.
    del sys.path[0]

from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location

_spec = spec_from_file_location("scalesweep", __file__.rsplit("/", 2)[0] + "/__init__.py")
assert _spec is not None and _spec.loader is not None
sys.modules["scalesweep"] = module_from_spec(_spec)
_spec.loader.exec_module(sys.modules["scalesweep"])
import_module("scalesweep.worker.importing").prefer_what_was_built()

if __name__ == "__main__":  # A process that a study spawns runs all but this.
    import_module(sys.argv.pop(1)).main()
