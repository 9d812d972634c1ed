"""The benchmarks of pytest-benchmark and of CodSpeed, as pytest itself finds them."""

import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from scalesweep.worker.function.loading import import_from
from scalesweep.worker.importing import borrow, prefer_sources
from scalesweep.worker.suite.questions import Benchmark, Suite
from scalesweep.worker.tracing.inside import searching

FIXTURE = "benchmark"
FIXTURES = frozenset({FIXTURE, "codspeed_benchmark"})
"""They are also the names of the markers."""
_ASKED_FOR_LATE = re.compile(r"getfixturevalue\(.((?:codspeed_)?benchmark).\)")


class Plugin:
    """It stands in for both tools."""

    def __init__(self, suite: Suite, fixture: object = None) -> None:
        self._suite, self._fixture = suite, fixture
        self._fixtures = ModuleType("scalesweep_fixtures")
        self._failure: BaseException | None = None
        self.items: dict[str, Any] = {}
        self.deselected: set[str] = set()
        self.why_skipped = ""
        """Set if the whole file is."""

    def run(self, *options: str) -> None:
        """Raises what kept the file from being collected."""
        suite = self._suite
        borrow(suite.lent)
        prefer_sources(suite.own)
        import_from([str(Path.cwd())])
        import pytest  # Only now can it be borrowed.

        from scalesweep.worker.suite.pytest_config import Settling, arguments, around

        hooks, fixture = ModuleType("scalesweep_hooks"), self._fixture
        for name in FIXTURES:
            vars(self._fixtures)[name] = pytest.fixture(name=name)(lambda: fixture)
        for hook in self._wrappers():
            vars(hooks)[hook.__name__] = around(hook)
        line = arguments(suite.file, [*suite.options, *options])
        code = pytest.main(line, [self, hooks, Settling(suite.file)])
        if self._failure:
            raise self._failure
        if code in (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.INTERNAL_ERROR):
            raise SystemExit(1)  # It has given its reason, which the log then ends with.

    def _wrappers(self) -> list[Callable[..., Iterator[None]]]:
        def pytest_cmdline_parse() -> Iterator[None]:
            """pytest would only print why a conftest or a plugin has failed."""
            outcome: Any = yield
            if outcome.excinfo:
                self._failure = outcome.excinfo[1].__cause__ or outcome.excinfo[1]

        def pytest_make_collect_report(collector: Any) -> Iterator[None]:
            """On the way to its one file pytest lists every folder, which is only a search."""
            with searching(collector.path.is_dir()):
                yield

        def pytest_collection_modifyitems(items: list[Any]) -> Iterator[None]:
            """A config that leaves out all of a file's benchmarks is meant for other runs."""
            collected = list(items)
            yield
            self.items = {self._name_of(item): item for item in filter(_is_a_benchmark, collected)}
            if self.items.keys() & (kept := set(map(self._name_of, items))):
                self.deselected = self.items.keys() - kept

        return [pytest_cmdline_parse, pytest_make_collect_report, pytest_collection_modifyitems]

    def pytest_configure(self, config: Any) -> None:
        config.pluginmanager.register(self._fixtures)  # After any plugin with the same fixture.
        for name in FIXTURES:
            config.addinivalue_line("markers", f"{name}: a benchmark")

    def pytest_plugin_registered(self, plugin: Any) -> None:
        """A conftest may implement pytest-benchmark's hooks, which nobody has declared here."""
        for name in dir(plugin):
            if name.startswith("pytest_benchmark_"):
                for hook in getattr(self._manager.hook, name).get_hookimpls():
                    hook.optionalhook = True

    def pytest_addhooks(self, pluginmanager: Any) -> None:
        self._manager = pluginmanager

    def pytest_exception_interact(self, call: Any) -> None:
        if call.when == "collect":
            error = call.excinfo.value
            self._failure = error.__cause__ or error

    def pytest_collectreport(self, report: Any) -> None:
        if report.skipped:
            self.why_skipped = str(report.longrepr[-1])

    def _name_of(self, item: Any) -> str:
        return f"{self._suite.name_of(self._suite.file)}::{item.nodeid.partition('::')[2]}"


@cache
def _asked_for_in(test: Callable[..., Any]) -> list[str]:
    """Its source is read once, however many parameters it has."""
    return _ASKED_FOR_LATE.findall(inspect.getsource(test))


def _is_a_benchmark(item: Any) -> bool:
    if not hasattr(item, "fixturenames"):
        return False
    with suppress(AttributeError, OSError, TypeError):
        item.fixturenames += _asked_for_in(item.function)
    return any(name in item.fixturenames or item.get_closest_marker(name) for name in FIXTURES)


def benchmarks(suite: Suite) -> Iterator[Benchmark]:
    (plugin := Plugin(suite)).run("--collect-only")
    if plugin.why_skipped:
        yield replace(suite.failed(plugin.why_skipped), is_skipped=True)
    for name in plugin.items:
        reason = "The project's pytest config deselects it." if name in plugin.deselected else ""
        yield Benchmark(name=name, file=suite.file, failure=reason, is_skipped=bool(reason))
