"""The benchmarks of an asv suite, as asv's own runner finds and prepares them."""

import inspect
import itertools
import os
import sys
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from scalesweep.worker.function.loading import import_from
from scalesweep.worker.importing import borrow
from scalesweep.worker.suite.questions import Benchmark, Suite, in_words

_RUNNER = "asv_runner"
TIMED = ("TimeBenchmark", "TimerawBenchmark")


class AsvSuite:
    def __init__(self, suite: Suite) -> None:
        self._root, self.module = Path(suite.root).absolute(), suite.name_of(suite.file)
        borrow(suite.lent)
        self._discovery = _runner(suite.lent[_RUNNER])
        os.environ.update(suite.variables)
        import_from([str(Path.cwd())])
        # The working directory may have the name of the very package that is measured.
        self._package = "benchmarks" if self._root == Path.cwd() else self._root.name
        if self._root != Path.cwd() and (self._root / "__init__.py").exists():
            self._discovery.update_sys_path(str(self._root))
        elif list(getattr(sys.modules.get(self._package), "__path__", ())) != [str(self._root)]:
            sys.modules[self._package] = ModuleType(self._package)
            sys.modules[self._package].__path__ = [str(self._root)]

    def candidates(self) -> Iterator[tuple[str, Any, Any, Any]]:
        """The arguments from which the runner makes a benchmark, or finds that they are none."""
        module = import_module(f"{self._package}.{self.module}".rstrip("."))
        for name, value in list(vars(module).items()):
            if name.startswith("_"):
                continue
            if inspect.isfunction(value):
                yield name, module, None, value
            elif inspect.isclass(value) and not inspect.isabstract(value):
                for method, member in inspect.getmembers(value, inspect.isroutine):
                    if inspect.isfunction(member) or inspect.ismethod(member):
                        yield method, module, value, member

    def variants(self, candidate: tuple[str, Any, Any, Any]) -> Iterator[tuple[str, Any, int]]:
        """The runner's benchmark for each combination of parameters, with its name and place."""
        found = self._discovery._get_benchmark(*candidate)
        if found is None and candidate[0].startswith("mem_"):
            import_module("pympler")  # Without it, the runner would pass over these in silence.
        for place, values in enumerate(itertools.product(*found.params) if found else ()):
            yield found.name + (f"({', '.join(values)})" if values else ""), found, place

    def find(self, name: str) -> Any:
        """Making one runs its class's constructor, so only those of that name are made."""
        for candidate in self.candidates():
            if name.startswith(_name(self.module, *candidate)):
                for own, found, place in self.variants(candidate):
                    if own == name:
                        found.set_param_idx(place)
                        return found
        raise LookupError(f"There is no {name} this time. Its parameters may differ by chance.")


def _name(of_the_module: str, attribute: str, _: Any, kind: Any, function: Any) -> str:
    own = [kind.__name__, attribute] if kind else [function.__name__]
    return getattr(function, "benchmark_name", ".".join(filter(None, [of_the_module, *own])))


@cache
def _runner(folder: str) -> Any:
    """Always scalesweep's. Its search for plugins would take longer than most rounds."""
    spec = PathFinder.find_spec(_RUNNER, [folder])
    assert spec is not None and spec.loader is not None
    spec.loader.exec_module(sys.modules.setdefault(_RUNNER, module_from_spec(spec)))
    real = sys.modules.get("importlib.metadata")
    sys.modules["importlib.metadata"] = SimpleNamespace(distributions=list)  # type: ignore
    try:
        return import_module(f"{_RUNNER}.discovery")
    finally:
        del sys.modules["importlib.metadata"]
        sys.modules.update({"importlib.metadata": real} if real else {})


def benchmarks(asked: Suite) -> Iterator[Benchmark]:
    suite = AsvSuite(asked)
    for candidate in suite.candidates():
        try:
            for name, found, _ in suite.variants(candidate):
                yield Benchmark(name=name, file=asked.file, is_timed=type(found).__name__ in TIMED)
        except Exception as error:
            yield asked.failed(in_words(error), _name(suite.module, *candidate))
